// Package initialize writes a repository's first project file, from what its Applications and Argo CD show.
package initialize

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/livestate"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/base/safefile"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
	"github.com/vks-cmp/vks-cmp/internal/predict/kubeclient"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Request is one run of `vks-cmp init`.
type Request struct {
	// Root is the repository, or "" outside any.
	Root  string
	Scope repo.Scope
	// Contexts are the kubeconfig's.
	Contexts []kubeclient.Context
	// ArgoCDContext is given to ReadArgoCD, unless it is "".
	ArgoCDContext string
	ReadArgoCD    func(ctx context.Context, contextName string) (livestate.Reading, error)
}

// Run writes a repository's project file, and returns its path and what to do next.
func Run(ctx context.Context, request Request) (path, steps string, err error) {
	p := config.Project{Root: request.Root}
	path = p.Path(config.FileName)
	if request.Root == "" {
		return "", "", errors.New("run this in a Git repository")
	} else if config.Exists(request.Root) {
		return "", "", fmt.Errorf("%s exists already; edit it, or remove it first", path)
	}
	if p, err = request.withArgoCD(ctx, p); err != nil {
		return "", "", err
	}
	request.Scope.Project = p
	tree, err := repo.CollectProject(ctx, request.Scope)
	if err != nil {
		return "", "", err
	}
	p.Repositories = tree.OwnAddresses(p.Repositories)
	for _, server := range destinationsOfClusters(tree) {
		if _, isListed := p.Supervisor(server); !isListed && server != "" && !manifest.Placeholder.MatchString(server) {
			p.Supervisors = append(p.Supervisors, request.entryFor(p, server, tree.Running))
		}
	}
	var fields manifest.Value
	if err := manifest.Convert(p, &fields); err != nil {
		return "", "", err
	}
	text := "# The keys are in docs/project.md of vks-cmp.\n"
	if request.ArgoCDContext == "" {
		text += "# argocd: {version: \"" + argoversion.Default.String() + "\"}\n"
	}
	if !manifest.IsEmpty(fields) {
		text += yamlsplice.Snippet(fields)
	}
	return path, nextSteps(p), safefile.Write(ctx, safefile.Change{Path: path, New: []byte(text)})
}

// withArgoCD adds what Argo CD tells. Its version is left to the snapshot, which follows an upgrade.
func (r Request) withArgoCD(ctx context.Context, p config.Project) (config.Project, error) {
	if r.ArgoCDContext == "" {
		return p, nil
	}
	reading, err := r.ReadArgoCD(ctx, r.ArgoCDContext)
	if err != nil {
		return p, err
	}
	running, err := reading.State(p.Path(p.ArgoCD.SnapshotPath()))
	if err != nil {
		return p, err
	}
	p.ArgoCD = config.ArgoCD{Context: r.ArgoCDContext, Snapshot: p.ArgoCD.SnapshotPath()}
	p.Repositories = repo.AddressesInArgoCD(ctx, r.Root, running)
	return p.WithRunning(running), nil
}

// destinationsOfClusters are those of the Clusters that the repository declares, or that one of its Applications has in Argo CD.
func destinationsOfClusters(tree repo.Tree) (destinations []string) {
	for _, one := range delivery.UniqueObjects(tree.Deliveries, nil, cluster.HoldsNodes) {
		destinations = append(destinations, one.Delivery.Server())
	}
	for _, node := range tree.Nodes {
		isAnotherTeams := node.IsOnlyLive && len(node.Gaps.Of(repo.Foreign)) > 0
		if !isAnotherTeams && node.Live != nil && len(node.Live.NamespacesOfClusters()) > 0 {
			destinations = append(destinations, node.App.Server())
		}
	}
	return destinations
}

// entryFor names a snapshot only if it exists, since one that is named and missing is an error. running may be nil.
func (r Request) entryFor(p config.Project, destination string, running *livestate.State) config.SupervisorConfig {
	entry := config.SupervisorConfig{Destination: destination, Context: contextFor(destination, r.Contexts)}
	registered, _ := running.KnownDestinations()
	for _, one := range registered {
		if one.Name == destination {
			entry.Context = cmp.Or(contextFor(argocd.ServerName(one.Server), r.Contexts), entry.Context)
		}
	}
	if argocd.IsInCluster(destination) {
		entry.Context = cmp.Or(r.ArgoCDContext, entry.Context)
	}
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
	complete := "Read the file."
	switch {
	case p.ArgoCD.Context == "":
		complete = "In the file, set argocd.version. Add any Supervisor whose Clusters come from a live generator."
	case !p.Version().IsGiven():
		complete = "In the file, set argocd.version, which could not be read."
	}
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
