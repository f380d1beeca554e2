// Package delivery is what the commands that judge a change take in: objects as
// they would be applied, and the Application that would apply them.
package delivery

import (
	"cmp"
	"context"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/approval"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
)

// Edits are contents to read in the place of the files with these keys.
type Edits = map[string][]byte

// Delivery is the objects of one source or file. Nothing changes one once it is collected.
type Delivery struct {
	// Source is the directory or file, spelled as in the work tree. Path is the same in its own revision.
	Source string
	Path   filetree.Path
	// IsPackage is set for a chart or a kustomization that no Application renders.
	IsPackage bool
	// Objects are as applied, and Written as they are before the plugin's changes.
	Objects, Written []*manifest.Object
	// Namespace is that of objects which name none, if known.
	Namespace string
	// App is nil for a file or directory that no Application was seen to render.
	App *argocd.Application
	// Owner is App as written: the Application itself, or its ApplicationSet.
	Owner  *manifest.Object
	Plugin bool
	// Seal is nil unless the plugin renders the source with that parameter.
	Seal *Seal
	// IsOnlyLive is set where Owner is taken from Argo CD's snapshot, and has no file.
	IsOnlyLive bool
	// SyncStatus is what that snapshot says of App, or "".
	SyncStatus string
	// Synced is set on the first delivery of an Application that could be rendered as Argo CD has last synced it.
	Synced *Synced
	// Supervisor is set, where App is nil, if a snapshot tells the destination.
	Supervisor string
	// Redact says what a report may show of the objects' values.
	Redact redact.Policy
	// AppPartlyRead is set where App has another source that could not be read.
	AppPartlyRead bool
	// HasUnresolvedValues is set where the objects depend on a live generator. Only App's settings can be judged then.
	HasUnresolvedValues bool
	// OptsOut is set where App says that it holds no VKS Cluster, and was rendered all the same.
	OptsOut bool
	// UnnamedClusters has the titles of the Clusters and TKCs that the user's paths leave out, by naming only some files of the source.
	UnnamedClusters map[string]bool
	// Revision is the source's targetRevision where that does not follow the work tree, and otherwise "".
	Revision string
	// Reads are the files that may hold a value of Written, the nearest to the objects last.
	Reads []filetree.Path
	// Render gives Written as it is with edits.
	Render func(context.Context, Edits) ([]*manifest.Object, error)
}

// Seal tells what the plugin says to a sealed source. Each function reads the approvals when it is first called.
type Seal struct {
	// Now is at the revision that Argo CD renders.
	Now func() []approval.Verdict
	// InWorkTree is the same for the files that `approve` can seal. Those are others where the source is pinned, and none in a checkout.
	InWorkTree func() []approval.Verdict
	// FollowsWorkTree is set where the two are the same.
	FollowsWorkTree bool
}

// Synced is what vks-cmp renders of a live Application at a commit that Argo CD reports as Synced.
type Synced struct {
	Commit   string
	Clusters []*cluster.Cluster
	// Unrendered names what only Argo CD lists, and Unlisted what only vks-cmp renders.
	Unrendered, Unlisted []string
}

// ID tells one delivery of a tree from the others.
type ID struct {
	source string
	app    *argocd.Application
	first  *manifest.Object
}

// ID is the same for every copy of the delivery. One Application may render a directory twice, so its objects count too.
func (d Delivery) ID() ID {
	id := ID{source: d.Source, app: d.App}
	if len(d.Written) > 0 {
		id.first = d.Written[0]
	}
	return id
}

// Clusters returns copies of the VKS Clusters, each with the namespace it would get.
func (d Delivery) Clusters() []*cluster.Cluster {
	return cluster.Select(d.Select(cluster.IsVKSCluster))
}

// Select returns copies of the wanted objects, each with the namespace it would get.
func (d Delivery) Select(wanted func(*manifest.Object) bool) []*manifest.Object {
	var selected []*manifest.Object
	for _, o := range d.Objects {
		if wanted(o) {
			placed := o.Copy()
			if !o.Is("", "Namespace") {
				placed.SetNamespace(cmp.Or(o.GetNamespace(), d.Namespace))
			}
			selected = append(selected, placed)
		}
	}
	return selected
}

// StandsInFiles reports whether each object is written in a file just as it is rendered.
func (d Delivery) StandsInFiles() bool {
	return !slices.ContainsFunc(d.Written, func(o *manifest.Object) bool { return !o.InFile() })
}

// ReadsChart reports whether Helm has a part in the rendering.
func (d Delivery) ReadsChart() bool {
	return slices.ContainsFunc(d.Reads, func(file filetree.Path) bool { return file.Base() == "Chart.yaml" })
}

// FileOf is the file in which one of the objects is written, or else the source.
func (d Delivery) FileOf(o *manifest.Object) filetree.Path {
	name, _ := o.Place(nil)
	if at := slices.IndexFunc(d.Reads, func(file filetree.Path) bool { return file.String() == name }); at >= 0 {
		return d.Reads[at]
	}
	return d.Path
}

// IsAskedFor reports whether a command is to report on, or edit, an object that Select has returned.
func (d Delivery) IsAskedFor(o *manifest.Object) bool { return !d.UnnamedClusters[o.Title()] }

// ClientSide reports whether the Application is known to apply the object client-side.
func (d Delivery) ClientSide(o *manifest.Object) bool {
	return d.App != nil && !d.App.AppliesOnServer(o)
}

// Select is Delivery.Select for each.
func Select(deliveries []Delivery, wanted func(*manifest.Object) bool) []*manifest.Object {
	var selected []*manifest.Object
	for _, d := range deliveries {
		selected = append(selected, d.Select(wanted)...)
	}
	return selected
}

// Namespaces are those in which the deliveries have, or may have had, an object of a Supervisor.
func Namespaces(deliveries []Delivery) []string {
	var namespaces []string
	for _, d := range deliveries {
		for _, o := range d.Objects {
			if cluster.IsClusterAPI(o) || cluster.IsTKC(o) {
				namespaces = append(namespaces, cmp.Or(o.GetNamespace(), d.Namespace))
			}
		}
		if d.App != nil && len(d.Objects) == 0 {
			namespaces = append(namespaces, d.Namespace)
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}
