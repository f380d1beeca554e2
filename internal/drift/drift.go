// Package drift says why an Application is OutOfSync, what it hides while Synced, and
// the narrowest cure for each.
package drift

import (
	"cmp"
	"errors"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/apply"
	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/delivery"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/snapshot"
)

// Cause is why a field differs.
type Cause string

// The causes, which are also the words of `drift -o json`.
const (
	Supervisor Cause = "supervisor"
	Git        Cause = "git"
	Live       Cause = "live"
	Hidden     Cause = "hidden"
)

// Result is also the output of `drift -o json`.
type Result struct {
	Objects []Object `json:"objects"`
	// Approximated is set where a server-side diff was computed without a Supervisor's dry run.
	Approximated bool `json:"approximated"`
	// Skipped counts the objects outside Cluster API, which are not compared.
	Skipped int `json:"skipped"`
}

// Object is the drift of one object.
type Object struct {
	Application string `json:"application"`
	Object      string `json:"object"`
	// Status is Synced, OutOfSync or Unknown, as Argo CD would show it.
	Status      string       `json:"status"`
	Differences []Difference `json:"differences"`
	Notes       []string     `json:"notes,omitempty"`
	// GitChange is the YAML that follows a rebased class.
	GitChange string `json:"gitChange,omitempty"`
}

// Difference is one field.
type Difference struct {
	Field string `json:"field"`
	Cause Cause  `json:"cause"`
	Live  string `json:"live"`
	Git   string `json:"git"`
	// Why says who wrote the field, or what hides it.
	Why  string `json:"why"`
	Cure string `json:"cure"`
	// Rule is set where a proven ignore rule is the cure.
	Rule *Rule `json:"rule,omitempty"`
}

// Request is what to compare.
type Request struct {
	Deliveries []delivery.Delivery
	State      *snapshot.Snapshot
	// Get and DryRun ask a live Supervisor. Both are nil for a snapshot. Get returns nil for an absent object.
	Get    func(declared *manifest.Object) (*manifest.Object, error)
	DryRun argocd.DryRun
}

// comparer is the comparing of one object.
type comparer struct {
	Request
	delivery.Delivery
	live, declared *manifest.Object
	owners         apply.Owners
	lists          snapshot.Lists
	// synced is live after a server-side sync and the webhooks, with no rule in the way.
	synced *manifest.Object
}

// Run compares each Cluster API object of the deliveries that have an Application.
func Run(request Request) (Result, error) {
	result := Result{Objects: []Object{}}
	for _, d := range request.Deliveries {
		for _, o := range d.Objects {
			if d.App == nil || argocd.IsApplication(o) || argocd.IsApplicationSet(o) {
				continue
			}
			if !cluster.IsClusterAPI(o) {
				result.Skipped++
				continue
			}
			c := &comparer{Request: request, Delivery: d, declared: d.Placed(o)}
			object, err := c.compare()
			if err != nil {
				return Result{}, c.declared.Errorf(nil, "cannot be compared: %s", cluster.Scrub(err.Error(), c.live, c.declared))
			}
			result.Objects = append(result.Objects, object)
			result.Approximated = result.Approximated || d.App.DiffsOnServer() && c.DryRun == nil
		}
	}
	return result, nil
}

func (c *comparer) compare() (object Object, err error) {
	object = Object{Application: c.App.GetName(), Object: c.declared.Title(), Status: "Synced", Differences: []Difference{}}
	if err := c.findLive(); err != nil {
		return object, err
	}
	if c.live == nil {
		object.Status, object.Notes = "Unknown", []string{"the snapshot lacks it; use --live"}
		if c.Get != nil || c.declared.GetKind() == "Cluster" && c.State.CoversClusters(c.declared.GetNamespace()) {
			object.Status, object.Notes = "OutOfSync", []string{"it does not exist yet; a sync creates it"}
		}
		return object, nil
	}
	if hidden := apply.MaskSecrets(c.live, c.declared); len(hidden) > 0 && !apply.SameDigest(c.live, c.declared) {
		object.Notes = append(object.Notes, hidden[0].String()+" is not compared: the snapshot hides its value")
	}
	if c.owners, err = apply.OwnersOf(c.live); err != nil {
		return object, err
	}
	if len(c.owners) == 0 {
		object.Notes = append(object.Notes, "without managedFields, removals and live edits cannot be told; export with --show-managed-fields")
	}
	c.synced, err = c.dryRun(c.declared)
	denied := errors.As(err, new(*delivery.Denial))
	if denied {
		object.Notes = append(object.Notes, "a sync would fail: "+cluster.Scrub(err.Error(), c.live))
		c.DryRun = nil
		c.synced, err = c.approximate(c.declared)
	}
	if err != nil {
		return object, err
	}
	visible, outOfSync, err := c.diff(*c.App)
	switch {
	case err != nil:
		return object, err
	case denied && c.App.DiffsOnServer():
		// Argo CD's comparison fails with the dry run.
		object.Status = "Unknown"
	case outOfSync:
		object.Status = "OutOfSync"
	}
	object.Differences, err = c.explain(visible)
	object.GitChange = c.rebaseChange()
	return object, err
}

func (c *comparer) findLive() (err error) {
	if c.Get != nil {
		c.live, err = c.Get(c.declared)
	} else {
		c.live, err = c.State.Find(c.declared.Group(), c.declared.GetKind(), c.declared.GetNamespace(), c.declared.GetName())
	}
	if c.live == nil {
		return err
	}
	c.live = c.live.Copy()
	cluster.Strip(c.declared, cluster.Server)
	c.declared.SetNamespace(cmp.Or(c.declared.GetNamespace(), c.live.GetNamespace()))
	if live, declared, ok := c.clusters(); ok {
		c.live, c.lists = apply.Align(live, declared).Object, c.State.Lists(live)
	}
	c.live.SetAPIVersion(c.declared.GetAPIVersion())
	// The API server converts the claims too; the paths that matter are the same in every version.
	for _, entry := range c.live.List(apply.ManagedFields) {
		manifest.New(entry, "").Set(manifest.At("apiVersion"), c.declared.GetAPIVersion())
	}
	for _, path := range delivery.TrackingPaths {
		if c.live.Has(path) {
			c.declared.Set(path, c.live.Get(path))
		}
	}
	return nil
}

func (c *comparer) clusters() (live, declared *cluster.Cluster, ok bool) {
	live, liveIs := cluster.From(c.live)
	declared, declaredIs := cluster.From(c.declared)
	return live, declared, liveIs && declaredIs
}

// diff lists the fields that Argo CD shows under an Application's settings.
func (c *comparer) diff(app argocd.Application) (changes []manifest.Change, outOfSync bool, err error) {
	parser, err := apply.Parser(c.declared.GroupVersionKind(), c.lists)
	if err != nil {
		return nil, false, err
	}
	comparison, err := app.Diff(c.live, c.declared, parser, c.dryRun)
	if err != nil {
		return nil, false, err
	}
	all := manifest.Diff(comparison.Live.Object, comparison.Predicted.Object)
	changes = slices.DeleteFunc(slices.Clone(all), func(change manifest.Change) bool { return cluster.Describe(change.Path).Writer == cluster.Server })
	if len(all) > 0 && len(changes) == 0 {
		// A controller wrote the status between the read and the dry run.
		return nil, false, nil
	}
	if meant := slices.DeleteFunc(slices.Clone(changes), apply.IsNoise); len(meant) > 0 {
		changes = meant
	}
	return changes, comparison.OutOfSync, nil
}

func (c *comparer) dryRun(declared *manifest.Object) (*manifest.Object, error) {
	if c.DryRun != nil {
		return c.DryRun(declared)
	}
	return c.approximate(declared)
}

// approximate is a dry run with the webhooks' known writes: they put back what they wrote.
func (c *comparer) approximate(declared *manifest.Object) (*manifest.Object, error) {
	applied, err := apply.ServerSide(c.live, declared, c.lists, false)
	if live, _, ok := c.clusters(); ok && err == nil {
		applied = apply.Admit(c.State, live, &cluster.Cluster{Object: applied}).Object
	}
	return applied, err
}

// Drifts reports whether anything differs or could not be compared, now or once the derived rules are added.
func (r Result) Drifts(withRules bool) bool {
	return slices.ContainsFunc(r.Objects, func(o Object) bool {
		return o.Status == "Unknown" || o.Status == "OutOfSync" && len(o.Differences) == 0 ||
			slices.ContainsFunc(o.Differences, func(d Difference) bool { return d.Rule == nil || !withRules })
	})
}
