// Package initialize writes a repository's first project file, from what its Applications show.
package initialize

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/base/safefile"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

var notInFileName = regexp.MustCompile(`^\w+://|[^\w.-]+`)

// Run writes a repository's project file, and returns its path and what to do next.
func Run(ctx context.Context, root string) (path, steps string, err error) {
	p := config.Project{Root: root}
	path = p.Path(config.FileName)
	if root == "" {
		return "", "", errors.New("run this in a Git repository")
	} else if config.Exists(root) {
		return "", "", fmt.Errorf("%s exists already; edit it, or remove it first", path)
	}
	tree, err := repo.Collect(ctx, repo.Query{Paths: []string{root}})
	if err != nil {
		return "", "", err
	}
	for _, one := range delivery.UniqueObjects(tree.Deliveries, nil,
		func(o *manifest.Object) bool { return cluster.IsVKSCluster(o) || cluster.IsTKC(o) }) {
		server := one.Delivery.Server()
		if _, isListed := p.Supervisor(server); isListed || server == "" || manifest.Placeholder.MatchString(server) {
			continue
		}
		name := strings.Trim(notInFileName.ReplaceAllString(cluster.RedactText(server), "-"), "-.")
		p.Supervisors = append(p.Supervisors, config.SupervisorConfig{Destination: server, Snapshot: "snapshots/" + name + ".snapshot"})
	}
	var fields manifest.Value
	if err := manifest.Convert(p, &fields); err != nil {
		return "", "", err
	}
	text := "# The keys are in docs/project.md of vks-cmp.\n# argocd: {version: \"" + argoversion.Default.String() +
		"\"}\n" + yamlsplice.Snippet(
		fields,
	)
	steps = fmt.Sprintf("It lists %s. Next:\n", report.Plural(len(p.Supervisors), "Supervisor")) +
		"  1. Set argocd.version, and give each Supervisor the context of your kubeconfig that reaches it.\n" +
		"  2. Add any Supervisor whose Clusters come from another repository, or from a live generator.\n" +
		"  3. Run `vks-cmp snapshot`, and commit what it writes.\n" +
		"  4. Run `vks-cmp check`, then `vks-cmp patch . --write`.\n"
	return path, steps, safefile.Write(ctx, safefile.Change{Path: path, New: []byte(text)})
}
