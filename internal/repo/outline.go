package repo

import (
	"bytes"
	"compress/gzip"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// An object has to spell its API group and its kind, so the text of a source tells what it cannot make.
// That decides what is rendered or downloaded at all, and how loudly a fault is reported. It makes no change pass the gate.
var (
	clusterWords     = []string{cluster.APIGroup + "/v", "group: " + cluster.APIGroup, cluster.KindTKC}
	applicationWords = []string{"kind: Application", `"Application`, "'Application"}
	// variableWords are in the patches and values of a Cluster whose own manifest must be downloaded.
	variableWords = []string{"vmClass", "builtin-generic", "/spec/topology", "run.tanzu.vmware.com"}
)

// outline is the files of a source, and what their text mentions.
type outline struct {
	files []filetree.Path
	seen  pathSet

	mentionsClusters, mentionsVariables, mentionsApplications bool
	// isOpaque is set where a link, an import or a download may lead to anything.
	isOpaque bool
	// downloads is set where rendering it fetches something.
	downloads bool
}

// mayHoldOurs is false for a source that is known to make no Cluster, no TKC and no Application.
func (o *outline) mayHoldOurs() bool {
	return o.mentionsClusters || o.mentionsVariables || o.mentionsApplications || o.isOpaque
}

func outlineOf(found filetree.Path) *outline {
	o := &outline{seen: pathSet{}}
	o.add(found)
	return o
}

func (o *outline) add(found filetree.Path) {
	if o.seen[found.Key()] {
		return
	}
	o.seen.addKeys(found)
	below := listing{all: []filetree.Path{found}}
	if found.IsDir() {
		below, _ = list(found)
	}
	for _, file := range below.all {
		o.isOpaque = o.isOpaque || file.IsLink() || file.Kind() == filetree.Unavailable || IsJsonnet(file.Base())
		if file.Exists() {
			o.files = append(o.files, file)
			o.read(file.Base(), textOf(file))
		}
	}
	for _, dir := range below.packages {
		for _, base := range render.Bases(nil, dir) {
			if base.Err() == nil {
				o.add(base)
			}
		}
	}
}

// IsJsonnet reports whether Argo CD would run a file of this name, or import it.
func IsJsonnet(name string) bool {
	return path.Ext(name) == ".jsonnet" || path.Ext(name) == ".libsonnet"
}

// textOf unpacks a chart. It passes over a large file that is neither that nor a manifest.
func textOf(file filetree.Path) manifest.Content {
	limit := int64(1 << 20)
	if manifestFile.MatchString(file.Base()) || strings.HasSuffix(file.Base(), ".tgz") {
		limit = manifest.MaxManifestBytes
	}
	data, _ := file.Read(limit)
	if packed, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		data, _ = io.ReadAll(io.LimitReader(packed, manifest.MaxManifestBytes))
	}
	return manifest.NewContent(file.Base(), data)
}

func (o *outline) read(name string, text manifest.Content) {
	o.mentionsClusters = o.mentionsClusters || text.Mentions(clusterWords...)
	o.mentionsVariables = o.mentionsVariables || text.Mentions(variableWords...)
	o.mentionsApplications = o.mentionsApplications || text.Mentions(applicationWords...)
	for _, line := range downloadsIn(name, text.Text) {
		o.downloads = true
		o.isOpaque = o.isOpaque || mayDownloadClusters(line)
	}
}

// outline covers a source's directory, and the files that its options name.
func (r *Rendered) outline() *outline {
	if r.outlined != nil {
		return r.outlined
	}
	r.outlined = &outline{seen: pathSet{}, isOpaque: r.Source.UsesPlugin()}
	if !r.Dir.IsZero() && r.Dir.Err() == nil {
		r.outlined.add(r.Dir)
	} else {
		r.outlined.isOpaque = true
	}
	for _, file := range slices.Concat(r.valuesFiles(), r.pluginFiles()) {
		r.outlined.add(file)
	}
	r.outlined.read("", manifest.NewContent("", []byte(manifest.Compact(r.Source.Content()))))
	return r.outlined
}

// valuesFiles are those that the source names, and that stand in this repository.
func (r *Rendered) valuesFiles() (files []filetree.Path) {
	for _, reference := range r.Source.ValuesReferences() {
		from := r.Dir
		switch ref, rest := render.SplitBorrowed(reference); {
		case !r.lenders[ref].root.IsZero():
			from, reference = r.lenders[ref].root, rest
		case ref != "" || r.Dir.IsZero():
			continue
		case strings.HasPrefix(reference, "/"):
			from = from.Root()
		}
		matches, _ := from.Join(r.environment.Substitute(reference, r.Source, argoversion.Default)).Glob()
		files = append(files, matches...)
	}
	return files
}

// pluginFiles are those that a word in the options of another plugin names, from the source's directory or from the root.
func (r *Rendered) pluginFiles() (files []filetree.Path) {
	if r.Dir.IsZero() || r.Source.UsesPlugin() {
		return nil
	}
	isSeparator := func(character rune) bool { return strings.ContainsRune(` "\=,;:[]{}`, character) }
	for _, word := range strings.FieldsFunc(manifest.Compact(r.Source.Get(manifest.At("plugin"))), isSeparator) {
		for _, named := range []filetree.Path{r.Dir.Join(word), r.Dir.Root().Join(word)} {
			if named.Name() != "." && named.Err() == nil {
				files = append(files, named)
			}
		}
	}
	return files
}
