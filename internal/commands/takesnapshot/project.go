package takesnapshot

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// refreshProject saves each Supervisor, with the namespaces that Applications deliver to, and then Argo CD.
// inGit is the repository without what Argo CD tells.
func (r Request) refreshProject(ctx context.Context, inGit repo.Tree) (result Result, err error) {
	project := r.Router.Project
	argo, err := r.readArgoCD(ctx)
	if err != nil {
		result.Faults = append(result.Faults, err)
	}
	tree := inGit
	if argo.state != nil {
		scope := r.Scope
		scope.Project = project.WithRunning(argo.state)
		if tree, err = repo.CollectProject(ctx, scope); err != nil {
			return result, err
		}
		r.addWhatGitGives(tree)
	}

	var published []*manifest.Object
	for _, entry := range project.Supervisors {
		saved, err := r.refresh(ctx, entry, tree)
		result.save(ctx, project.Path(entry.SnapshotPath()), saved, resourceVersions, err)
		published = append(published, saved...)
	}
	if argo.reading != nil {
		// A parameter that has become a VM class or a pool's name is as plain as those.
		r.Keep.AddRepository(published)
		saved, err := r.exportArgoCD(argo)
		// Live Clusters are compared with the synced commit, so it must not be older than a Supervisor's snapshot.
		churn := revisions
		if len(result.Written) > 0 {
			churn = nil
		}
		result.save(ctx, project.Path(project.ArgoCD.SnapshotPath()), saved, churn, err)
	}
	return result, nil
}

// save takes the fault that has kept the objects from being read, or nil.
func (r *Result) save(ctx context.Context, path string, objects []*manifest.Object, churn []manifest.Path, fault error) {
	isWritten := false
	if fault == nil {
		isWritten, fault = save(ctx, path, objects, churn)
	}
	switch {
	case fault != nil:
		r.Faults = append(r.Faults, fault)
	case isWritten:
		r.Written = append(r.Written, path)
	default:
		r.Unchanged = append(r.Unchanged, path)
	}
}

// addWhatGitGives makes known the files that live Applications read, and what one renders that has no hidden value of its own.
func (r *Request) addWhatGitGives(tree repo.Tree) {
	isAdded := map[string]bool{}
	for _, d := range tree.Deliveries {
		for _, file := range d.Reads {
			if isAdded[file.Key()] || !slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(file.Name())) {
				continue
			}
			isAdded[file.Key()] = true
			// A template is no YAML, and has nothing to add.
			if parsed, err := file.Parse(nil); err == nil {
				for _, document := range parsed.Documents {
					r.Keep.AddDocument(document.Value)
				}
			}
		}
	}
	for _, node := range tree.Nodes {
		if masked, _ := r.Keep.OfArgoCD(node.Object); !cluster.HasMarker(masked.Get(cluster.Spec)) {
			r.Keep.AddRepository(repo.Tree{Deliveries: node.Deliveries}.Objects())
		}
	}
}

func (r Request) refresh(ctx context.Context, entry config.SupervisorConfig, tree repo.Tree) ([]*manifest.Object, error) {
	project := r.Router.Project
	lacksContext := entry.Context == "" && len(project.Supervisors) > 1
	if lacksContext {
		return nil, fmt.Errorf("%s: the Supervisor %s needs a context", project.Path(config.FileName), entry.Destination)
	}
	path := project.Path(entry.SnapshotPath())
	if !project.IsInside(entry.SnapshotPath()) {
		return nil, fmt.Errorf("%s: leads out of the repository", path)
	}
	namespaces, err := namespacesOf(project, entry, tree)
	if err != nil {
		return nil, fmt.Errorf("%s stays as it is, since its namespaces cannot be told: %w", path, err)
	}
	return r.take(ctx, entry.Context, namespaces, path)
}

// namespacesOf lists those of a Supervisor in which Git declares a Cluster, or Argo CD has one.
func namespacesOf(project config.Project, entry config.SupervisorConfig, tree repo.Tree) ([]string, error) {
	// What could not be read may deliver to a namespace of its own, which the new snapshot would lack.
	for _, gap := range tree.Gaps.Of(repo.Broken, repo.Absent, repo.Unread) {
		isToldByArgoCD := gap.Node != nil && gap.Node.Live != nil
		goesElsewhere := gap.Node != nil && !gap.Node.IsSet() && isAnotherSupervisor(project, gap.Node.App.Server(), entry)
		if !goesElsewhere && !isToldByArgoCD {
			return nil, gap.Cause
		}
	}
	namespaces := delivery.Namespaces(slices.DeleteFunc(slices.Clone(tree.Deliveries), func(d delivery.Delivery) bool {
		return project.SupervisorFor(d.Server()) != entry
	}))
	if tree.Running != nil {
		install := argocd.Install{Spellings: project.Spellings(tree.Running.Destinations)}
		for _, app := range tree.Running.Applications {
			if own, _ := project.Supervisor(argocd.Application{Object: app.Object, Install: install}.Server()); own == entry {
				namespaces = append(namespaces, app.NamespacesOfClusters()...)
			}
		}
	}
	slices.Sort(namespaces)
	return slices.DeleteFunc(slices.Compact(namespaces), func(name string) bool { return name == "" }), nil
}

func isAnotherSupervisor(project config.Project, destination string, entry config.SupervisorConfig) bool {
	other, isListed := project.Supervisor(destination)
	return isListed && other != entry
}
