package repo

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/globs"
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
	seen, files    map[string]bool
}

func (e *evidence) onlyDownloads() bool { return e.remote && !e.mayHoldClusters }

func evidenceOf(path string) *evidence {
	e := &evidence{seen: map[string]bool{}, files: map[string]bool{}}
	e.add(path)
	return e
}

func (e *evidence) add(path string) {
	if e.seen[RealPath(path)] {
		return
	}
	e.seen[RealPath(path)] = true
	tree, _ := Walk(path)
	if !IsDir(path) {
		tree = Listing{All: []string{path}}
	}
	for _, name := range tree.All {
		// A link or an import may lead anywhere.
		info, err := os.Lstat(name)
		isLink := err == nil && !info.Mode().IsRegular()
		e.mayHoldClusters = e.mayHoldClusters || isLink || strings.HasSuffix(name, ".jsonnet")
		if err != nil || isLink || filepath.Base(name) == ".git" {
			continue
		}
		data, _ := manifest.ReadFile(name, manifest.MaxManifestBytes)
		e.files[name] = true
		e.read(name, data)
	}
	for _, dir := range tree.Packages {
		for _, base := range render.Bases(nil, dir) {
			if _, err := render.Confine(boundaryOf(path), base); err == nil {
				e.add(base)
			}
		}
	}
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
	case strings.EqualFold(filepath.Base(name), "Chart.yaml"):
		isNoDependency := func(line string) bool { return !strings.Contains(line, "repository") }
		return slices.DeleteFunc(remoteReference.FindAllString(text, -1), isNoDependency)
	}
	return nil
}

// mayDownload is a quick test of a package, which reads only the files that can name a download.
func mayDownload(dir string) bool {
	seen := map[string]bool{}
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] || !render.IsPackage(queue[0]) {
			continue
		}
		seen[queue[0]] = true
		entries, _ := os.ReadDir(queue[0])
		for _, entry := range entries {
			name := filepath.Join(queue[0], entry.Name())
			if canNameDownload.MatchString(entry.Name()) && len(downloadsIn(name, readInside(boundaryOf(dir), name).Text)) > 0 {
				return true
			}
		}
		queue = append(queue, render.Bases(nil, queue[0])...)
	}
	return false
}

var canNameDownload = regexp.MustCompile(`(?i)^(kustomization|chart\.yaml$)`)

// showsOurs reports whether a file's text spells a Cluster or an Application.
func showsOurs(name string, data []byte) bool {
	e := &evidence{}
	e.read(name, data)
	isProgram := slices.Contains([]string{".jsonnet", ".libsonnet", ".cue", ".k", ".nix", ".star", ".tf"}, filepath.Ext(name))
	mayMakeClusters := isProgram && e.mayHoldClusters
	return e.showsCluster || e.showsApplication || mayMakeClusters
}

// evidence is what a source's options, files and values files show.
func (r *Rendered) evidence() *evidence {
	if r.shown != nil {
		return r.shown
	}
	r.shown = &evidence{seen: map[string]bool{}, files: map[string]bool{}}
	if _, err := render.Confine(r.from.Root, r.Dir); r.Dir != "" && err == nil {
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
func (r *Rendered) valuesFiles() (files []string) {
	for _, reference := range r.Source.ValuesReferences() {
		root, from := r.from.Root, r.Dir
		switch ref, rest := render.SplitBorrowed(reference); {
		case ref != "" && r.lenders[ref].Repo != nil:
			root, from, reference = r.lenders[ref].Root, r.lenders[ref].Root, rest
		case ref != "" || r.Dir == "":
			continue
		case strings.HasPrefix(reference, "/"):
			from = root
		}
		if globs.Check(reference) != nil {
			continue
		}
		matches, _ := doublestar.FilepathGlob(filepath.Join(from, filepath.FromSlash(reference)), doublestar.WithNoFollow())
		for _, name := range matches {
			if _, err := render.Confine(root, name); err == nil {
				files = append(files, name)
			}
		}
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
