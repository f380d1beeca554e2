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

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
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
)

// evidence is what the text of a source shows, without rendering it.
type evidence struct {
	// mayHoldClusters is set where it may make a Cluster, a TKC or an Application, and showsCluster where it spells a VKS Cluster or
	// a TKC.
	mayHoldClusters, showsCluster bool
	// showsApplication is set where it spells an Application or an ApplicationSet.
	showsApplication bool
	// remote is set where rendering it downloads something.
	remote      bool
	seen, files map[string]bool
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
		tree = Tree{All: []string{path}}
	}
	for _, name := range tree.All {
		// A link or an import may lead anywhere.
		if info, err := os.Lstat(name); err == nil && !info.Mode().IsRegular() || strings.HasSuffix(name, ".jsonnet") {
			e.mayHoldClusters = true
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
	showsCluster := clusterKind.MatchString(text) && (strings.Contains(text, "topology") || strings.Contains(text, "run.tanzu"))
	e.showsCluster = e.showsCluster || showsCluster && (vksWords.MatchString(text) || !strings.Contains(text, "infrastructure"))
	e.showsApplication = e.showsApplication || strings.Contains(text, "Application") && applicationKind.MatchString(text)
	e.mayHoldClusters = e.mayHoldClusters || showsCluster || strings.Contains(text, cluster.APIGroup) || e.showsApplication ||
		vksWords.MatchString(text)
	base := strings.ToLower(filepath.Base(name))
	if !strings.HasPrefix(base, "kustomization") && base != "chart.yaml" {
		return
	}
	for _, line := range remoteReference.FindAllString(text, -1) {
		isFetched := base != "chart.yaml" || strings.Contains(line, "repository")
		e.mayHoldClusters = e.mayHoldClusters || isFetched && (strings.Contains(line, "file://") || strings.Contains(line, "cluster"))
		e.remote = e.remote || isFetched
	}
}

// MayHoldClusters is false where nothing in the Application or in the files of its sources speaks of Clusters or Applications.
func (r *Repo) MayHoldClusters(app argocd.Application) bool {
	return slices.ContainsFunc(app.Sources(), func(source render.Source) bool { return r.evidenceFor(source).mayHoldClusters })
}

func (r *Repo) evidenceFor(source render.Source) *evidence {
	dir := filepath.Join(r.Root, filepath.FromSlash(source.Path()))
	if _, err := render.Confine(r.Root, dir); err != nil {
		return &evidence{mayHoldClusters: true}
	}
	e := evidenceOf(dir)
	e.mayHoldClusters = e.mayHoldClusters || source.UsesPlugin() || vksWords.MatchString(manifest.Compact(source.Content())) ||
		len(source.ValueFiles()) > 0 && !e.remote
	return e
}

// sortFault decides what it means that a file or package which no Application uses cannot be read.
func (c *collector) sortFault(one candidate) {
	if _, err := render.Confine(boundaryOf(one.Source), one.Source); one.named || err != nil {
		c.Faults = append(c.Faults, one.fault)
		return
	}
	data, _ := manifest.ReadFile(one.Source, manifest.MaxManifestBytes)
	relative, _ := filepath.Rel(boundaryOf(one.Source), one.Source)
	isSample := templateSyntax.Match(data) || examplePath.MatchString(filepath.ToSlash(relative)) || IsChart(one.Source)
	switch shown := evidenceOf(one.Source); {
	case onlyQuotes(one.Source, data):
	case shown.showsCluster && !isSample:
		c.Faults = append(c.Faults, one.fault)
	case shown.showsCluster || applicationKind.Match(data) || IsDir(one.Source) && shown.mayHoldClusters:
		c.Doubts = append(c.Doubts, one.fault)
	}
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
