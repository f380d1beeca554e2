package render

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/process"
)

// Cache is what the renderings of one run share. Nothing in it belongs to a revision: an output
// is found by the hashes of all that its program could read, and holds no name of a file.
type Cache struct {
	Store *manifest.Store

	scratch process.Scratch
	// outputs maps a key to the values of the objects that a program has printed.
	outputs sync.Map
	// evaluations maps a Jsonnet program's key to its latest evaluation.
	evaluations sync.Map
	// dirs maps a chart's digest, or a remote base's address, to a *sharedDir.
	dirs     sync.Map
	isClosed atomic.Bool
}

// NewCache returns one that must be closed.
func NewCache() *Cache { return &Cache{Store: &manifest.Store{}} }

// Close removes its files. Later renderings share only the Store.
func (c *Cache) Close() {
	c.isClosed.Store(true)
	c.scratch.Remove()
}

// forOneJob returns the cache itself while it is open, and else one that done closes. c may be nil.
func (c *Cache) forOneJob() (cache *Cache, done func()) {
	if c != nil && !c.isClosed.Load() {
		return c, func() {}
	}
	own := &Cache{}
	if c != nil {
		own.Store = c.Store
	}
	return own, own.Close
}

type sharedDir struct {
	turn sync.Mutex
	path string
}

// dir returns a directory that fill has filled for this key, and that nothing may change afterwards. A failure is not kept.
func (c *Cache) dir(key string, fill func(dir string) error) (string, error) {
	entry, _ := c.dirs.LoadOrStore(key, &sharedDir{})
	shared := entry.(*sharedDir)
	shared.turn.Lock()
	defer shared.turn.Unlock()
	if shared.path != "" {
		return shared.path, nil
	}
	dir, err := c.scratch.NewDir()
	if err == nil {
		err = fill(dir)
	}
	if err != nil {
		return "", err
	}
	shared.path = dir
	return dir, nil
}

// renderer is Helm or Kustomize.
type renderer struct{ name, path string }

// takeOutput makes a program's output the rendering's objects. run is skipped if it has been run with all the same inputs.
func (j *job) takeOutput(ctx context.Context, program renderer, inputs []any, run func() (string, error)) error {
	digest := sha256.Sum256([]byte(manifest.Compact(inputs)))
	key := program.path + string(digest[:])
	values, isKnown := j.Cache.outputs.Load(key)
	if !isKnown {
		output, err := j.runOrRecall(ctx, program, digest[:], run)
		if err != nil {
			return err
		}
		// Argo CD drops one final line break, and its reader ends the last line again.
		output = strings.TrimSuffix(strings.TrimSuffix(output, "\n"), "\n") + "\n"
		if values, err = parseOutput(program.name, j.Dir.String(), output); err != nil {
			return err
		}
		j.Cache.outputs.Store(key, values)
	}
	for _, value := range values.([]manifest.Value) {
		o := manifest.New(value, j.Dir.String())
		o.RenderedFrom(j.written)
		j.Objects = append(j.Objects, o)
	}
	return nil
}

// runOrRecall takes the output from an earlier run of vks-cmp if it can. Every check of the inputs has been made by then.
func (j *job) runOrRecall(ctx context.Context, program renderer, digest []byte, run func() (string, error)) (string, error) {
	if j.Outputs == nil || j.isUnrepeatable {
		return run()
	}
	version := j.versionOf(ctx, program)
	if version == "" {
		return run()
	}
	key := fmt.Appendf(nil, "%s %q %q %x", program.name, version, fingerprintOf(program.path), digest)
	if output, isKnown := j.Outputs.Get(key); isKnown {
		return output, nil
	}
	output, err := run()
	// Helm tells only now whether it has to download a dependency.
	if err == nil && !j.isUnrepeatable {
		j.Outputs.Put(key, output)
	}
	return output, err
}

// versions maps a program's path to what it says of its version, since asking takes as long as a rendering.
var versions sync.Map

// versionOf is "" where the program does not tell it.
func (j *job) versionOf(ctx context.Context, program renderer) string {
	ask, _ := versions.LoadOrStore(program.path, sync.OnceValue(func() (version string) {
		if program.name == "helm" {
			version, _ = j.runHelm(ctx, program.path, "", "version", "--short")
		} else {
			version, _ = j.run(ctx, invocation{title: "kustomize version", program: program.path, args: []string{"version"}})
		}
		return version
	}))
	version := ask.(func() string)()
	if version == "" {
		versions.Delete(program.path)
	}
	return version
}
