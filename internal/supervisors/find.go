package supervisors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict/kubeclient"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// OpenFor opens the one Supervisor of the Cluster with this name, or of all Clusters for "". It never guesses
// among several: another Supervisor can have a Cluster of the same name.
func (r *Router) OpenFor(ctx context.Context, name string) (State, error) {
	if err := r.RequireState(); err != nil {
		return State{}, err
	}
	entry, err := r.find(ctx, name)
	if err != nil {
		return State{}, err
	}
	state, err := r.open(ctx, entry, nil)
	if err == nil && state.Snapshot == nil {
		key := map[bool]string{true: "context", false: "snapshot"}[r.Live]
		err = fmt.Errorf("%s: the Supervisor %s has no %s; add one", r.Project.Path(config.FileName), entry.Destination, key)
	}
	return state, err
}

func (r *Router) find(ctx context.Context, name string) (entry config.SupervisorConfig, err error) {
	switch {
	case r.Supervisor != "":
		entry, isListed := r.Project.Supervisor(r.Supervisor)
		if !isListed {
			return entry, fmt.Errorf("--supervisor: %s lists no Supervisor %s", config.FileName, r.Supervisor)
		}
		return entry, nil
	case !r.UsesProject():
		return entry, nil
	case len(r.Project.Supervisors) == 1:
		return r.Project.Supervisors[0], nil
	}
	homes, err := r.homesOf(ctx, name)
	if err != nil {
		return entry, err
	}
	if len(homes) == 1 {
		return homes[0], nil
	}
	cause := "several Supervisors have a Cluster " + manifest.JoinName(r.Namespace, name)
	if len(homes) == 0 {
		homes = r.Project.Supervisors
		cause = config.FileName + " lists several Supervisors, and neither Git nor a snapshot tells which one is meant"
	}
	var choices []string
	for _, home := range homes {
		choices = append(choices, report.Command("--supervisor", home.Destination))
	}
	return entry, fmt.Errorf("%s; give %s", cause, strings.Join(choices, " or "))
}

// homesOf lists the Supervisors on which Git or a snapshot shows a Cluster or a TKC of this name.
func (r *Router) homesOf(ctx context.Context, name string) (homes []config.SupervisorConfig, err error) {
	if name == "" {
		return nil, nil
	}
	tree, err := repo.CollectProject(ctx, repo.Scope{Project: r.Project})
	if err != nil {
		return nil, err
	}
	isIt := func(o *manifest.Object) bool {
		inNamespace := r.Namespace == "" || cmp.Or(o.GetNamespace(), r.Namespace) == r.Namespace
		return o.GetName() == name && inNamespace
	}
	inGit := delivery.UniqueObjects(tree.Deliveries, nil, cluster.HoldsNodes)
	for _, entry := range r.Project.Supervisors {
		var objects []*manifest.Object
		for _, declared := range inGit {
			if r.Project.SupervisorFor(declared.Delivery.Server()) == entry {
				objects = append(objects, declared.Object)
			}
		}
		state, err := r.SnapshotOf(entry.Destination)
		if err != nil {
			return nil, err
		}
		for _, live := range state.Clusters() {
			objects = append(objects, live.Object)
		}
		if slices.ContainsFunc(append(objects, state.TKCs()...), isIt) {
			homes = append(homes, entry)
		}
	}
	return homes, nil
}

// ConnectToArgoCD returns a client of the cluster that runs Argo CD. For a write it refuses the
// current context where the project shows that the user works with several clusters.
func (r *Router) ConnectToArgoCD(ctx context.Context, writes bool) (*kubeclient.Client, error) {
	contextName := cmp.Or(r.Context, r.Project.ArgoCD.Context)
	switch supervisors := r.Project.Supervisors; {
	case contextName != "":
	case len(supervisors) == 1 && supervisors[0].Destination == argocd.InCluster:
		contextName = supervisors[0].Context
	case writes && len(supervisors) > 1:
		return nil, errors.New(
			config.FileName + " lists several Supervisors; say where Argo CD runs with --context, or with argocd.context there",
		)
	}
	return r.Connect(ctx, contextName)
}

// Place gives each loose file or package the Supervisor of its Clusters, if the project has several, and one snapshot alone has them.
func (r *Router) Place(deliveries []delivery.Delivery) error {
	if !r.UsesProject() || len(r.Project.Supervisors) < 2 {
		return nil
	}
	for i, d := range deliveries {
		if d.App != nil {
			continue
		}
		homes := map[string]bool{}
		for _, o := range d.Select(cluster.HoldsNodes) {
			for _, entry := range r.Project.Supervisors {
				state, err := r.SnapshotOf(entry.Destination)
				if err != nil {
					return err
				}
				// A name that is in several namespaces is there all the same.
				if live, ambiguous := state.Find(o.Group(), o.GetKind(), o.GetNamespace(), o.GetName()); live != nil || ambiguous != nil {
					homes[argocd.ServerName(entry.Destination)] = true
				}
			}
		}
		if only := slices.Collect(maps.Keys(homes)); len(only) == 1 {
			deliveries[i].Supervisor = only[0]
		}
	}
	return nil
}
