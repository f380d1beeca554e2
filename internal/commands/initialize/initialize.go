// Package initialize writes a repository's first project file, from what its Applications show.
package initialize

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/base/safefile"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
	"github.com/vks-cmp/vks-cmp/internal/predict/kubeclient"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Run writes a repository's project file, and returns its path and what to do next. contexts are the kubeconfig's.
func Run(ctx context.Context, root string, contexts []kubeclient.Context) (path, steps string, err error) {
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
	p.Repositories = ownAddresses(tree)
	for _, one := range delivery.UniqueObjects(tree.Deliveries, nil, cluster.HoldsNodes) {
		server := one.Delivery.Server()
		if _, isListed := p.Supervisor(server); !isListed && server != "" && !manifest.Placeholder.MatchString(server) {
			p.Supervisors = append(p.Supervisors, entryFor(p, server, contexts))
		}
	}
	var fields manifest.Value
	if err := manifest.Convert(p, &fields); err != nil {
		return "", "", err
	}
	text := "# The keys are in docs/project.md of vks-cmp.\n"
	text += "# argocd: {version: \"" + argoversion.Default.String() + "\"}\n"
	if !manifest.IsEmpty(fields) {
		text += yamlsplice.Snippet(fields)
	}
	return path, nextSteps(p), safefile.Write(ctx, safefile.Change{Path: path, New: []byte(text)})
}

// ownAddresses are those by which the Applications name the work tree, without any login.
func ownAddresses(tree repo.Tree) (addresses []string) {
	for _, node := range tree.Nodes {
		if node.IsSet() || node.IsPartlyRead() {
			continue
		}
		for _, source := range node.App.Sources() {
			address := source.RepoURL()
			if strings.HasPrefix(address, "http") {
				address = cluster.WithoutLogin(address)
			}
			if address != "" && !manifest.Placeholder.MatchString(address) && !slices.Contains(addresses, address) {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses
}

// entryFor names a snapshot only if it exists, since one that is named and missing is an error.
func entryFor(p config.Project, destination string, contexts []kubeclient.Context) config.SupervisorConfig {
	entry := config.SupervisorConfig{Destination: destination, Context: contextFor(destination, contexts)}
	if p.Has(entry.SnapshotPath()) {
		entry.Snapshot = entry.SnapshotPath()
	}
	return entry
}

// contextFor is one that has the destination's address, or else its name. It is "" if there is none.
func contextFor(destination string, contexts []kubeclient.Context) string {
	for _, one := range contexts {
		if argocd.ServerName(one.Server) == destination && destination != argocd.InCluster {
			return one.Name
		}
	}
	if slices.ContainsFunc(contexts, func(one kubeclient.Context) bool { return one.Name == destination }) {
		return destination
	}
	return ""
}

func nextSteps(p config.Project) string {
	var lacking []string
	for _, entry := range p.Supervisors {
		if entry.Context == "" {
			lacking = append(lacking, report.Line(entry.Destination))
		}
	}
	complete := "In the file, set argocd.version. Add any Supervisor whose Clusters come from a live generator."
	if len(lacking) > 0 {
		complete += "\n     Give a context of your kubeconfig to: " + strings.Join(lacking, ", ")
	}
	return fmt.Sprintf("It lists %s. Next:\n", report.Plural(len(p.Supervisors), "Supervisor")) +
		"  1. " + complete + "\n" +
		"  2. Save the Supervisors' state:            vks-cmp snapshot\n" +
		"  3. Give the Applications their settings:   vks-cmp patch --write\n" +
		"  4. Protect the Clusters against deletion:  vks-cmp fix --write\n" +
		"  5. See what is left, and commit:           vks-cmp check\n" +
		"  6. Make this a required check:             vks-cmp gate --base origin/main\n"
}
