// Package drift says why an Application is OutOfSync, what it hides while Synced, and
// the narrowest cure for each.
package drift

import (
	"context"
	"errors"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/diff"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/predict/merge"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Cause is why a field differs.
type Cause string

// The causes, which are also the words of `drift -o json`.
const (
	CauseSupervisor Cause = "supervisor"
	CauseGit        Cause = "git"
	CauseLive       Cause = "live"
	CauseHidden     Cause = "hidden"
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
	// Stalled is set where Cluster API cannot carry out the live Cluster.
	Stalled bool `json:"stalled,omitempty"`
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

// comparer is the comparing of one object.
type comparer struct {
	delivery.Delivery
	predictor predict.Predictor
	// others are all the deliveries.
	others         []delivery.Delivery
	live, declared *manifest.Object
	pair           predict.Pair
	// outcome is that of syncing a VKS Cluster. It is nil for any other object.
	outcome *predict.Outcome
	// synced is live after a server-side sync and the webhooks, with no rule in the way.
	synced *manifest.Object
	dryRun diff.DryRun
}

// Add compares each Cluster API object of the deliveries, which all have an Application.
func (r *Result) Add(ctx context.Context, supervisor predict.Predictor, deliveries []delivery.Delivery) error {
	// Argo CD's diff sends its own dry runs.
	fleet, err := predict.Predictor{Snapshot: supervisor.Snapshot}.PredictFleet(ctx, deliveries)
	if err != nil {
		return err
	}
	outcomes := map[string]*predict.Outcome{}
	for _, o := range fleet.Outcomes {
		outcomes[o.Delivery().Source+o.Declared().Title()] = o
	}
	var comparers []*comparer
	for _, d := range deliveries {
		r.Skipped += len(d.Select(func(o *manifest.Object) bool { return !cluster.IsClusterAPI(o) && !argocd.MakesApplications(o) }))
		for _, declared := range d.Select(cluster.IsClusterAPI) {
			if !d.IsAskedFor(declared) {
				continue
			}
			comparers = append(comparers, &comparer{
				Delivery:  d,
				predictor: supervisor,
				others:    deliveries,
				declared:  declared,
				outcome:   outcomes[d.Source+declared.Title()],
			})
		}
	}
	objects, err := parallel.TryMap(comparers, func(c *comparer) (Object, error) {
		object, err := c.compare(ctx)
		if err != nil {
			err = c.declared.Errorf(nil, "cannot be compared: %s", c.Redact.Text(err.Error(), c.live, c.declared))
		}
		return object, err
	})
	if err != nil {
		return err
	}
	r.Objects = append(r.Objects, objects...)
	lacksDryRun := func(c *comparer) bool { return c.App.DiffsOnServer() && c.predictor.Server == nil }
	r.Approximated = r.Approximated || slices.ContainsFunc(comparers, lacksDryRun)
	for _, absent := range fleet.Absent {
		status, note := "OutOfSync", "Git no longer holds it; a sync that prunes deletes it"
		if absent.Delivery.AppPartlyRead {
			status, note = "Unknown", "it is in no source that could be read"
		}
		r.Objects = append(
			r.Objects,
			Object{
				Application: absent.Delivery.App.GetName(),
				Object:      absent.Title(),
				Status:      status,
				Differences: []Difference{},
				Notes:       []string{note},
			},
		)
	}
	return nil
}

func (c *comparer) compare(ctx context.Context) (object Object, err error) {
	object = Object{Application: c.App.GetName(), Object: c.declared.Title(), Status: "Synced", Differences: []Difference{}}
	if err := c.findLive(ctx); err != nil {
		return object, err
	}
	if c.live == nil {
		object.Status, object.Notes = "Unknown", []string{"the snapshot lacks it; use --live"}
		isKnownAbsent := c.declared.GetKind() == "Cluster" && c.predictor.CoversClusters(c.declared.GetNamespace())
		if c.predictor.Server != nil || isKnownAbsent {
			object.Status, object.Notes = "OutOfSync", []string{"it does not exist yet; a sync creates it"}
		}
		return object, nil
	}
	if hidden := c.pair.HiddenSecrets; len(hidden) > 0 {
		object.Notes = append(object.Notes, hidden[0].String()+" is not compared: the snapshot hides its value")
	}

	if len(c.pair.Owners) == 0 {
		object.Notes = append(
			object.Notes,
			"without managedFields, removals and live edits cannot be told; export with --show-managed-fields",
		)
	}
	if live, isCluster := c.liveCluster(); isCluster {
		c.Redact = c.Redact.ForClass(c.predictor.Class(live))
		if cause := c.predictor.Stall(live); cause != "" {
			object.Stalled = true
			object.Notes = append(
				object.Notes,
				"its upgrade or rollout has stalled, whatever Argo CD shows: "+cause+"; `vks-cmp check` gives the cure",
			)
		} else if progress := c.predictor.Progress(live); len(progress.UnderWay) > 0 {
			object.Notes = append(object.Notes, "it is upgrading: "+progress.Detail())
		} else if len(progress.NotReady) > 0 {
			object.Notes = append(object.Notes, "it is unhealthy: "+progress.Detail())
		}
	}
	c.dryRun = func(declared *manifest.Object) (*manifest.Object, error) {
		return c.predictor.DryRun(ctx, c.pair, declared)
	}
	c.synced, err = c.dryRun(c.declared)
	denied := errors.As(err, new(*predict.Denial))
	if denied {
		object.Notes = append(object.Notes, "a sync would fail: "+c.Redact.Text(err.Error(), c.live, c.declared))
		c.predictor.Server = nil
		c.synced, err = c.dryRun(c.declared)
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
	if object.GitChange, err = c.rebaseChange(); err != nil {
		object.Notes = append(object.Notes, "the Supervisor has rebased the class, and Git cannot follow: "+err.Error())
	}
	object.Differences, err = c.explain(visible)
	return object, err
}

// findLive leaves c.live nil if the object does not exist.
func (c *comparer) findLive(ctx context.Context) error {
	pair, err := c.predictor.FindPair(ctx, c.declared)
	if pair == nil {
		return err
	}
	c.pair, c.live, c.declared = *pair, pair.Live, pair.Sent
	// Argo CD adds its tracking to a manifest before it compares.
	for _, path := range append(argocd.Install{}.TrackingPaths(), c.App.Install.TrackingPaths()...) {
		if c.live.Has(path) {
			c.declared.Set(path, c.live.Get(path))
		}
	}
	return nil
}

// liveCluster is ok where both Git and the Supervisor have a Cluster.
func (c *comparer) liveCluster() (live *cluster.Cluster, ok bool) {
	live, liveIs := cluster.From(c.live)
	_, declaredIs := cluster.From(c.declared)
	return live, liveIs && declaredIs
}

// diff lists the fields that Argo CD shows under an Application's settings.
func (c *comparer) diff(app argocd.Application) (changes []manifest.Change, outOfSync bool, err error) {
	parser, err := merge.Parser(c.declared.GroupVersionKind(), c.pair.Lists)
	if err != nil {
		return nil, false, err
	}
	comparison, err := diff.Differ{Parser: parser, DryRun: c.dryRun}.Diff(app, c.live, c.declared)
	if err != nil {
		return nil, false, err
	}
	all := manifest.Diff(comparison.Live.Object, comparison.Predicted.Object)
	changes = slices.DeleteFunc(slices.Clone(all), func(change manifest.Change) bool {
		return cluster.Describe(change.Path).Writer == cluster.WrittenByServer
	})
	if len(all) > 0 && len(changes) == 0 {
		// A controller wrote the status between the read and the dry run.
		return nil, false, nil
	}
	if meant := slices.DeleteFunc(slices.Clone(changes), cluster.IsNoise); len(meant) > 0 {
		changes = meant
	}
	return changes, comparison.OutOfSync, nil
}

// Drifts reports whether anything differs or could not be compared, now or once the derived rules are added.
func (r Result) Drifts(withRules bool) bool {
	return slices.ContainsFunc(r.Objects, func(o Object) bool {
		isUnexplained := o.Status == "OutOfSync" && len(o.Differences) == 0
		return o.Status == "Unknown" || isUnexplained ||
			slices.ContainsFunc(o.Differences, func(d Difference) bool { return d.Rule == nil || !withRules })
	})
}
