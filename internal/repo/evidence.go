package repo

import (
	"bytes"
	"compress/gzip"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

var (
	clusterKind = regexp.MustCompile(
		`(?m)^[\s{,-]*["']?kind["']?:?\s+["']?(Cluster|TanzuKubernetesCluster)\b|"kind":\s*"(Cluster|TanzuKubernetesCluster)"`,
	)
	applicationKind = regexp.MustCompile(`["']?kind["']?:?\s+["']?Application(Set)?\b`)
	vksWords        = regexp.MustCompile(`(?i)vmclass|tanzu|builtin-generic|\bvks\b|vmware`)
	templateSyntax  = regexp.MustCompile(`\{\{|\$\{|\{%|#@|<[A-Za-z][\w -]*>`)
	examplePath     = regexp.MustCompile(`(?i)(^|/|[._-])(examples?|samples?|templates?|docs?)($|/|[._-])`)
	remoteReference = regexp.MustCompile(`(?m)^[^#\n]*(://|git@|github\.com/).*$`)
	// repositoryAddress ends where a remote base names a directory in the repository.
	repositoryAddress = regexp.MustCompile(`(\w+://|git@|github\.com/)([^\s"'/]|/[^\s"'/])*`)
	clusterAPIVersion = regexp.MustCompile(`cluster\.x-k8s\.io/v\d|group["']?:\s*["']?cluster\.x-k8s\.io`)
	topologyField     = regexp.MustCompile(`\btopology\b|run\.tanzu`)
	clusterWord       = regexp.MustCompile(`(?i)\bclusters?\b([^-_]|$)`)
	v1beta2Question   = regexp.MustCompile(`APIVersions\.Has\s+"cluster\.x-k8s\.io/v1beta2`)
)

// evidence is what the text of a source shows, without rendering it.
type evidence struct {
	// mayHoldClusters is set where it may make a Cluster, a TKC or an Application, and showsCluster where it spells a VKS Cluster or
	// a TKC.
	mayHoldClusters, showsCluster bool
	// showsApplication is set where it spells an Application or an ApplicationSet.
	showsApplication bool
	// remote is set where rendering it downloads something.
	remote bool
	// asksForV1Beta2 is set where a chart renders by whether that version of Cluster API is served.
	asksForV1Beta2 bool
	seen           pathSet
	files          []filetree.Path
}

func (e *evidence) onlyDownloads() bool { return e.remote && !e.mayHoldClusters }

func evidenceOf(path filetree.Path) *evidence {
	e := &evidence{seen: pathSet{}}
	e.add(path)
	return e
}

func (e *evidence) add(found filetree.Path) {
	if e.seen[found.Key()] {
		return
	}
	e.seen.addKeys(found)
	below := listing{all: []filetree.Path{found}}
	if found.IsDir() {
		below, _ = list(found)
	}
	for _, file := range below.all {
		// A link or an import may lead anywhere.
		isOpaque := file.IsLink() || file.Kind() == filetree.Unavailable
		e.mayHoldClusters = e.mayHoldClusters || isOpaque || strings.HasSuffix(file.Base(), ".jsonnet")
		if file.Exists() {
			e.files = append(e.files, file)
			e.read(file.Base(), readIfText(file))
		}
	}
	for _, dir := range below.packages {
		for _, base := range render.Bases(nil, dir) {
			if base.Err() == nil {
				e.add(base)
			}
		}
	}
}

// readIfText passes over a large file that is neither a manifest nor a packed chart.
func readIfText(file filetree.Path) []byte {
	limit := int64(1 << 20)
	if manifestFile.MatchString(file.Base()) || strings.HasSuffix(file.Base(), ".tgz") {
		limit = manifest.MaxManifestBytes
	}
	data, _ := file.Read(limit)
	return data
}

func (e *evidence) read(name string, data []byte) {
	if packed, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		data, _ = io.ReadAll(io.LimitReader(packed, manifest.MaxManifestBytes))
	}
	text := manifest.Decode(data)
	speaksOfVKS := speaksOfVKS(text)
	showsAnyCluster := clusterKind.MatchString(text) && topologyField.MatchString(text)
	isAnotherProviders := !speaksOfVKS && strings.Contains(text, "infrastructure")
	showsVKSCluster := showsAnyCluster && !isAnotherProviders
	showsApplication := strings.Contains(text, "Application") && applicationKind.MatchString(text)

	e.showsCluster = e.showsCluster || showsVKSCluster
	e.showsApplication = e.showsApplication || showsApplication
	e.asksForV1Beta2 = e.asksForV1Beta2 || v1beta2Question.MatchString(text)
	if showsAnyCluster || showsApplication || speaksOfVKS || clusterAPIVersion.MatchString(text) {
		e.mayHoldClusters = true
	}
	for _, line := range downloadsIn(name, text) {
		e.remote = true
		namesClusters := clusterWord.MatchString(repositoryAddress.ReplaceAllString(line, ""))
		e.mayHoldClusters = e.mayHoldClusters || namesClusters || strings.Contains(line, "file://")
	}
}

// speaksOfVKS leaves addresses out: a repository may be called anything.
func speaksOfVKS(text string) bool {
	return vksWords.MatchString(text) && vksWords.MatchString(repositoryAddress.ReplaceAllString(text, ""))
}

// downloadsIn returns the lines of a kustomization or a Chart.yaml that name something to fetch.
func downloadsIn(name, text string) []string {
	switch {
	case render.IsKustomization(name):
		return remoteReference.FindAllString(text, -1)
	case strings.EqualFold(path.Base(name), "Chart.yaml"):
		isNoDependency := func(line string) bool { return !strings.Contains(line, "repository") }
		return slices.DeleteFunc(remoteReference.FindAllString(text, -1), isNoDependency)
	}
	return nil
}

// mayDownload is a quick test of a package, which reads only the files that can name a download.
func mayDownload(store *manifest.Store, dir filetree.Path) bool {
	seen := pathSet{}
	for queue := []filetree.Path{dir}; len(queue) > 0; queue = queue[1:] {
		if seen[queue[0].Key()] || !render.IsPackage(queue[0]) {
			continue
		}
		seen.addKeys(queue[0])
		entries, _ := queue[0].List()
		for _, entry := range entries {
			if canNameDownload.MatchString(entry.Base()) && len(downloadsIn(entry.Base(), manifest.Decode(readIfText(entry.Path)))) > 0 {
				return true
			}
		}
		queue = append(queue, render.Bases(store, queue[0])...)
	}
	return false
}

var canNameDownload = regexp.MustCompile(`(?i)^(kustomization|chart\.yaml$)`)

// showsOurs reports whether a file's text spells a Cluster or an Application.
func showsOurs(name string, data []byte) bool {
	e := &evidence{}
	e.read(name, data)
	isProgram := slices.Contains([]string{".jsonnet", ".libsonnet", ".cue", ".k", ".nix", ".star", ".tf"}, path.Ext(name))
	mayMakeClusters := isProgram && e.mayHoldClusters
	return e.showsCluster || e.showsApplication || mayMakeClusters
}

// evidence is what a source's options, files and values files show.
func (r *Rendered) evidence() *evidence {
	if r.shown != nil {
		return r.shown
	}
	r.shown = &evidence{seen: pathSet{}}
	if !r.Dir.IsZero() && r.Dir.Err() == nil {
		r.shown.add(r.Dir)
	} else {
		r.shown.mayHoldClusters = true
	}
	for _, name := range r.valuesFiles() {
		r.shown.add(name)
	}
	if r.Source.UsesPlugin() || speaksOfVKS(manifest.Compact(r.Source.Content())) {
		r.shown.mayHoldClusters = true
	}
	return r.shown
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
		matches, _ := from.Join(reference).Glob()
		files = append(files, matches...)
	}
	return files
}

// onlyQuotes reports whether a file is YAML of another sort, such as a workflow, which has a manifest in its text at most.
func onlyQuotes(name string, data []byte) bool {
	file, err := manifest.Parse(name, data)
	return err == nil && len(data) > 0 && !slices.ContainsFunc(file.Documents, func(document manifest.Document) bool {
		_, isMapping := document.Value.(map[string]any)
		fields := manifest.New(document.Value, name)
		return !isMapping || fields.Has(manifest.At("kind")) || fields.Has(manifest.At("apiVersion")) || fields.Has(cluster.Spec)
	})
}
