package plan

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// account reports, by name, each change that is neither planned nor known to be harmless.
func (c *comparison) account() {
	gaps := c.Head
	gaps.Foreign, gaps.Guesses = nil, nil
	c.Findings = gaps.Gaps()
	c.Findings.AddFault(
		report.Unknown,
		report.NotChecked,
		errors.Join(c.Base.Faults...),
		"plan against --snapshot or --live for what this held",
	)
	c.accountForSources()
	c.accountForGenerators()
	c.accountForObjects()
}

func (c *comparison) unknown(o *manifest.Object, message string) {
	c.Findings.Add(
		report.Unknown,
		report.NotChecked,
		o,
		nil,
		message,
		"read that change by hand, or plan with --live once it is pushed",
	)
}

func (c *comparison) accountForSources() {
	for _, sides := range [][2][]repo.ForeignSource{{c.Head.Foreign, c.Base.Foreign}, {c.Base.Foreign, c.Head.Foreign}} {
		for _, source := range sides[0] {
			isSame := func(other repo.ForeignSource) bool {
				return other.Application == source.Application && other.Held == source.Held
			}
			if !slices.ContainsFunc(sides[1], isSame) {
				c.unknown(c.inHead(source.Owner), "a source that cannot be read comes, goes or changes: "+source.Cause)
			}
		}
	}
	for _, app := range c.Base.Applications {
		if stays := c.successor(&app.Application); app.Unread && (stays == nil || !stays.Unread) {
			c.unknown(c.inHead(app.Owner), "its source in the base revision cannot be read")
		}
	}
}

// inHead prefers the head's copy of an Application or ApplicationSet, whose place the user can open.
func (c *comparison) inHead(owner *manifest.Object) *manifest.Object {
	for _, app := range c.Head.Applications {
		if app.Owner.Identity() == owner.Identity() {
			return app.Owner
		}
	}
	return manifest.New(owner.Object, filepath.Base(owner.File))
}

// accountForGenerators compares, for each ApplicationSet with a live generator, all that Git says of it.
func (c *comparison) accountForGenerators() {
	held, owners := [2]map[string]string{{}, {}}, map[string]*manifest.Object{}
	for i, side := range []repo.Collection{c.Base, c.Head} {
		for _, app := range side.Applications {
			if name := app.Owner.Identity(); (app.NeedsLiveGenerator || app.HasUnresolvedValues) && held[i][name] == "" {
				held[i][name] = manifest.Compact(app.Owner.Get(appset.GeneratorsPath))
			}
		}
		for _, d := range side.Deliveries {
			if d.App == nil || held[i][d.Owner.Identity()] == "" || !slices.ContainsFunc(d.Objects, isPlanned) {
				continue
			}
			owners[d.Owner.Identity()] = d.Owner
			if d.HasUnresolvedValues {
				held[i][d.Owner.Identity()] += d.Fingerprint
			}
		}
	}
	for name, owner := range owners {
		if held[0][name] != held[1][name] {
			c.unknown(c.inHead(owner), "it changes, and which Clusters it makes depends on a live generator")
		}
	}
}

// accountForObjects is for what is no Cluster, and can replace or delete one.
func (c *comparison) accountForObjects() {
	oldParts := delivery.Select(c.Base.Deliveries, isClassPart)
	c.noteClasses(delivery.Select(c.Head.Deliveries, isClassPart), func(o *manifest.Object) bool {
		namesakes := slices.DeleteFunc(
			slices.Clone(oldParts),
			func(old *manifest.Object) bool { return old.Identity() != o.Identity() },
		)
		return len(namesakes) > 0 &&
			!slices.ContainsFunc(
				namesakes,
				func(old *manifest.Object) bool { return manifest.Equal(old.Get(cluster.Spec), o.Get(cluster.Spec)) },
			)
	})
	namespaces := delivery.Namespaces(c.Base.Deliveries)
	matters := func(o *manifest.Object) bool {
		return cluster.IsClusterAPI(o) && !isPlanned(o) || o.Is("", "Namespace") && slices.Contains(namespaces, o.GetName())
	}
	current := map[string][]*manifest.Object{}
	for _, o := range delivery.Select(c.Head.Deliveries, matters) {
		current[o.Identity()] = append(current[o.Identity()], o)
	}
	for _, old := range delivery.Select(c.Base.Deliveries, matters) {
		isSame := func(o *manifest.Object) bool {
			return isClassPart(o) || manifest.Equal(o.Get(cluster.Spec), old.Get(cluster.Spec))
		}
		switch namesakes := current[old.Identity()]; {
		case len(namesakes) == 0:
			c.unknown(manifest.New(old.Object, filepath.Base(old.File)), "it leaves Git, and what that does to Clusters is not planned")
		case !slices.ContainsFunc(namesakes, isSame):
			c.unknown(namesakes[0], "it changes, and only Clusters with a topology are planned")
		}
	}
}
