// Package adopt turns a live Cluster into manifests for Git. The Supervisor converts
// a TanzuKubernetesCluster itself, so nothing here translates one.
package adopt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/normalize"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict/merge"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
	"github.com/vks-cmp/vks-cmp/internal/vks/schema"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// cleaned is a Cluster as Git should declare it.
type cleaned struct {
	*manifest.Object
	// withheld are the fields that are or may be secret. They must stay as they are live.
	withheld []manifest.Path
	notes    []string
}

// clean leaves out of a live Cluster what the Supervisor wrote, and what must not go into Git.
func (r Request) clean(state *snapshot.Snapshot, live *cluster.Cluster) (*cleaned, error) {
	if err := state.CheckLists(live); err != nil {
		return nil, live.Errorf(nil, "not adopted: %v; %s", err, snapshot.AtomicListsCure)
	}
	owners, err := merge.OwnersOf(live.Object)
	if err != nil {
		return nil, err
	}
	c := live.Copy()
	cluster.Strip(c.Object, func(field cluster.Field) bool { return field.Writer > cluster.WrittenByEither || field.Temporary })
	dropInjected(c, live, owners, state.Class(live))
	foreign := dropForeign(c, owners)
	withheld, notes, err := dropSecrets(c, owners, r.Keep, state.Class(live))
	if err != nil {
		return nil, err
	}
	for _, group := range c.Groups() {
		if group.Autoscaled() {
			c.Remove(group.ReplicasPath())
		}
		for _, path := range []manifest.Path{group.Overrides(), group.Path.Field("variables"), group.MetadataPath(), group.Path} {
			if manifest.IsEmpty(c.Get(path)) {
				c.Prune(path)
			}
		}
	}
	if !c.IsVKS() {
		c.Set(cluster.Annotations.Field(cluster.AnnotationManaged), "true")
	}
	normalized, err := normalize.Objects(
		[]*manifest.Object{c.Object},
		normalize.Options{Snapshot: state, Protection: r.Protection, ForFiles: true},
	)
	if err != nil {
		return nil, err
	}
	return &cleaned{normalized.Objects[0], withheld, slices.Concat(foreign, notes, normalized.Warnings)}, nil
}

func dropInjected(c, live *cluster.Cluster, owners merge.Owners, class *cluster.Class) {
	applied := cluster.LastApplied(live.Object)
	// A field that a person or Argo CD has applied is the user's, even if the Supervisor could have written it.
	isUsers := func(path manifest.Path) bool {
		wasLastApplied := applied != nil && applied.Has(path)
		return wasLastApplied ||
			slices.ContainsFunc(
				owners.On(path),
				func(claim merge.Claim) bool { return claim.Manager == argocd.Manager || claim.IsPerson() },
			)
	}
	for _, list := range c.VariableLists() {
		for _, name := range c.VariableNames(list) {
			path := list.Named(name)
			isDefault := len(owners) > 0 && len(owners.On(path)) == 0 && list.Within(cluster.Variables) && class != nil &&
				manifest.Equal(schema.Defaulted(class, name, nil), c.Get(path.Field("value")))
			isInjected := cluster.Describe(path).Writer == cluster.WrittenByEither && list.Within(cluster.Variables) && !isUsers(path)
			if live.IsSupervisorVariable(name) || isDefault || isInjected {
				c.Remove(path)
			}
		}
	}
	for _, path := range cluster.Injected(cluster.Current) {
		if variable := path[:len(cluster.Variables)+1]; len(owners.On(path)) == 0 && len(owners) > 0 && c.Remove(path) &&
			manifest.IsEmpty(c.Get(variable.Field("value"))) {
			c.Remove(variable)
		}
	}
}

// dropForeign leaves out what the table does not know and managedFields show to be a controller's.
func dropForeign(c *cluster.Cluster, owners merge.Owners) (notes []string) {
	var paths []manifest.Path
	for _, parent := range []manifest.Path{cluster.Annotations, cluster.Labels} {
		for _, key := range manifest.Keys(c.Get(parent)) {
			paths = append(paths, parent.Field(key))
		}
	}
	for _, name := range c.VariableNames(cluster.Variables) {
		paths = append(paths, cluster.Variables.Named(name))
	}
	for _, path := range paths {
		if owners.Writer(path) == cluster.WrittenBySupervisor {
			c.Prune(path)
			notes = append(
				notes,
				fmt.Sprintf("%s: %s is left out, since the controller %q wrote it", c.Title(), path, owners.On(path)[0].Manager),
			)
		}
	}
	return notes
}

// dropSecrets leaves out each text that is or may be secret, with as little around it as an apply merges by itself.
func dropSecrets(
	c *cluster.Cluster,
	owners merge.Owners,
	keep redact.Keep,
	class *cluster.Class,
) (dropped []manifest.Path, notes []string, err error) {
	for {
		masked, _ := keep.Object(c.Object, class)
		path := cluster.MarkerPath(masked.Object)
		if path == nil {
			return dropped, notes, nil
		}
		cause := "may hold a secret and is left out, unless you name it with --keep"
		if cluster.HasMarker(cluster.Redact(path, c.Get(path))) {
			cause = "holds a secret and is left out"
		}
		if _, inner, isVariable := cluster.SplitVariable(path); isVariable {
			path = mergedPart(path[:len(path)-len(inner)], inner, owners)
		}
		// The path comes from the redacted copy, so it leads nowhere if a list item's name was redacted.
		if !c.Has(path) {
			return nil, nil, c.Errorf(nil, "not adopted: %s holds a secret in its name; rename it", path)
		}
		c.Prune(path)
		if _, inner, isVariable := cluster.SplitVariable(path); isVariable && len(inner) > 0 && !c.Has(path[:len(path)-len(inner)]) {
			c.Prune(path[:len(path)-len(inner)-1])
		}
		dropped = append(dropped, path)
		notes = append(notes, fmt.Sprintf("%s: %s %s; its live value stays", c.Title(), path, cause))
	}
}

// mergedPart is the smallest part of a variable that holds inner and that Git can leave out. An apply replaces a list whole.
func mergedPart(value, inner manifest.Path, owners merge.Owners) manifest.Path {
	if list := slices.IndexFunc(inner, func(step manifest.Step) bool { return step.By != "" }); list >= 0 {
		inner = inner[:list]
	}
	if len(inner) == 0 || owners.OwnsWhole(value) {
		return value[:len(value)-1]
	}
	return slices.Concat(value, inner)
}

// Target says where Argo CD finds a Cluster's manifest and where it applies it.
type Target struct {
	Name, Namespace, Project string
	RepoURL, Revision, Path  string
	// Destination is the Supervisor's address, or its name in Argo CD.
	Destination string
}

// Application is a plain Application for the Cluster. It does not sync by itself.
func Application(c *manifest.Object, target Target) *manifest.Object {
	destination := "name"
	if strings.Contains(target.Destination, "://") {
		destination = "server"
	}
	return manifest.New(map[string]any{
		"apiVersion": "argoproj.io/v1alpha1",
		"kind":       "Application",
		"metadata":   map[string]any{"name": cmp.Or(target.Name, c.GetName()), "namespace": target.Namespace},
		"spec": map[string]any{
			"project":     target.Project,
			"source":      map[string]any{"repoURL": target.RepoURL, "targetRevision": target.Revision, "path": target.Path},
			"destination": map[string]any{destination: target.Destination, "namespace": c.GetNamespace()},
		},
	}, "")
}
