package gitrepo

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/base/bounded"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// objectReader reads objects through one `git cat-file --batch`. In a partial clone, git fetches what it lacks.
type objectReader struct {
	clone   *Clone
	environ []string

	turn sync.Mutex
	// batch is nil until the first request, and after a failure.
	batch *batch
	// small has the objects that are cheaper to keep than to read for each revision.
	small    map[string][]byte
	isClosed bool
}

type batch struct {
	requests io.Writer
	answers  *bufio.Reader
	stop     func()
}

var errNoObject = errors.New("the clone lacks this object")

// reader returns one that sees the clone's objects, those in its scratch space, and those in more directories.
func (c *Clone) reader(more ...string) (*objectReader, error) {
	environ, err := c.objectEnviron(more...)
	if err != nil {
		return nil, err
	}
	c.turn.Lock()
	defer c.turn.Unlock()
	key := strings.Join(more, "\n")
	if c.readers[key] == nil {
		c.readers[key] = &objectReader{clone: c, environ: environ, small: map[string][]byte{}}
	}
	return c.readers[key], nil
}

// objectEnviron makes git write new objects to scratch space, and read the clone's and those in more directories.
func (c *Clone) objectEnviron(more ...string) ([]string, error) {
	found, err := c.layout()
	if err != nil {
		return nil, err
	}
	scratch, err := c.scratch.Dir("objects")
	var quoted []string
	for _, dir := range append([]string{found.objects}, more...) {
		// In quotes, a path may hold the separator of the list.
		quoted = append(quoted, `"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(dir)+`"`)
	}
	alternates := strings.Join(quoted, string(filepath.ListSeparator))
	return []string{"GIT_OBJECT_DIRECTORY=" + scratch, "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + alternates}, err
}

func (r *objectReader) read(hash string, limit int64) (data []byte, err error) {
	const largestKept = 256 << 10
	r.turn.Lock()
	defer r.turn.Unlock()
	if data, isKept := r.small[hash]; isKept {
		return data, nil
	}
	if r.isClosed {
		return nil, errors.New("the clone is closed")
	}
	if r.batch == nil {
		if r.batch, err = r.start(); err != nil {
			return nil, err
		}
	}
	timeLimit := time.AfterFunc(bounded.ExecTimeout(), r.batch.stop)
	data, err = r.batch.request(hash, limit)
	if !timeLimit.Stop() {
		err = errTimeLimit()
	}
	switch {
	case err != nil:
		// The rest of an answer may still be in the pipe.
		r.batch.stop()
		r.batch = nil
	case len(data) <= largestKept:
		r.small[hash] = data
	}
	return data, err
}

func (r *objectReader) start() (*batch, error) {
	ctx, cancel := context.WithCancel(r.clone.ctx)
	args := []string{"-c", "gc.auto=0", "-c", "maintenance.auto=false", "cat-file", "--batch"}
	command := r.clone.command(ctx, call{args: args, environ: r.environ})
	requests, inErr := command.StdinPipe()
	answers, outErr := command.StdoutPipe()
	if err := cmp.Or(inErr, outErr, command.Start()); err != nil {
		cancel()
		return nil, err
	}
	stop := sync.OnceFunc(func() {
		cancel()
		_ = command.Wait()
	})
	return &batch{requests, bufio.NewReader(answers), stop}, nil
}

func (b *batch) request(hash string, limit int64) ([]byte, error) {
	var name, kind string
	var size int64
	_, writeErr := io.WriteString(b.requests, hash+"\n")
	header, readErr := b.answers.ReadString('\n')
	// git says "missing", or ends where it could not fetch the object.
	if _, err := fmt.Sscan(header, &name, &kind, &size); cmp.Or(writeErr, readErr, err) != nil {
		return nil, errNoObject
	}
	if size > limit {
		return nil, filetree.ErrTooLarge
	}
	data := make([]byte, size+1)
	_, err := io.ReadFull(b.answers, data)
	return data[:size:size], err
}

func (r *objectReader) close() {
	r.turn.Lock()
	defer r.turn.Unlock()
	if r.batch != nil {
		r.batch.stop()
	}
	r.batch, r.isClosed = nil, true
}

// header returns the values of a field of a commit, such as its tree or its parents.
func (r *objectReader) header(commit, field string) (values []string, err error) {
	data, err := r.read(commit, manifest.MaxManifestBytes)
	head, _, _ := strings.Cut(string(data), "\n\n")
	for line := range strings.SplitSeq(head, "\n") {
		if value, found := strings.CutPrefix(line, field+" "); found {
			values = append(values, value)
		}
	}
	return values, err
}

func (r *objectReader) treeOf(commit string) (string, error) {
	trees, err := r.header(commit, "tree")
	if len(trees) == 0 {
		return "", cmp.Or(err, errNoObject)
	}
	return trees[0], nil
}
