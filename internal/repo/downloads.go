package repo

import (
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

var (
	remoteReference = regexp.MustCompile(`(?m)^[^#\n]*(://|git@|github\.com/).*$`)
	// repositoryAddress ends where a remote base names a directory in the repository.
	repositoryAddress = regexp.MustCompile(`(\w+://|git@|github\.com/)([^\s"'/]|/[^\s"'/])*`)
	clusterDirectory  = regexp.MustCompile(`(?i)\b(clusters?|vks)\b([^-_]|$)`)
)

// downloadsIn returns the lines of a kustomization or a Chart.yaml that name something to fetch.
func downloadsIn(name, text string) []string {
	switch {
	case render.IsKustomization(name):
		return remoteReference.FindAllString(text, -1)
	case strings.EqualFold(name, "Chart.yaml"):
		isNoDependency := func(line string) bool { return !strings.Contains(line, "repository") }
		return slices.DeleteFunc(remoteReference.FindAllString(text, -1), isNoDependency)
	}
	return nil
}

// mayDownloadClusters reports whether such a line is worth following. A repository may be called anything, so only the directory counts.
func mayDownloadClusters(line string) bool {
	return clusterDirectory.MatchString(repositoryAddress.ReplaceAllString(line, "")) || strings.Contains(line, "file://")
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
			canNameDownload := render.IsKustomization(entry.Base()) || strings.EqualFold(entry.Base(), "Chart.yaml")
			if canNameDownload && len(downloadsIn(entry.Base(), textOf(entry.Path).Text)) > 0 {
				return true
			}
		}
		queue = append(queue, render.Bases(store, queue[0])...)
	}
	return false
}
