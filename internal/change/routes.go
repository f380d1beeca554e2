package change

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict/merge"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
)

// Route is a way by which Argo CD may apply something to Clusters, and of which a link could not be read.
type Route struct {
	// Subject is the Cluster, the Application or the source at which the trace ends.
	Subject Subject
	// Clusters are those that are known to depend on it. There may be none.
	Clusters []*Cluster
	// Why says what is missing, and Cure what would supply it.
	Why, Cure string
	// MayReadAnything is set where it may lead to any file of this repository.
	MayReadAnything bool

	// unseenInputs are the names of files that it is known to read, and whose effect no rendering shows.
	unseenInputs map[string]bool
	// isUnrendered is set for a source of this repository that Argo CD may render, though vks-cmp cannot.
	isUnrendered bool
}

// mayReadToo reports whether the route may read a file for which something else speaks: a chart's own, or plain text.
func (r *Route) mayReadToo(file filetree.Path) bool {
	if !r.isUnrendered {
		return false
	}
	isDefaults := file.Base() == "values.yaml" && file.Dir().Join("Chart.yaml").Exists()
	return isDefaults || path.Ext(file.Name()) == ".txt" || !repo.ChartOf(file).IsZero()
}

// CureOfMissingApplication says how to make an Application known.
const CureOfMissingApplication = "commit its Application, or " + repo.SnapshotArgoCD

func (c *Change) findUntraced() (routes []*Route) {
	for _, one := range c.WithoutApplication() {
		why := "Argo CD manages it, and no source in this repository gives it"
		if one.TrackedBy != "" {
			why = "its Application " + one.TrackedBy + " is not in this repository"
		}
		routes = append(routes, &Route{
			Subject: one.Subject, Clusters: []*Cluster{one}, Why: why, Cure: CureOfMissingApplication, MayReadAnything: true,
		})
	}
	for _, one := range c.Clusters {
		if one.IsOnlyLive() && one.Tracker != nil && !one.Tracker.IsPartlyRead() {
			routes = append(routes, &Route{
				Subject:         one.Subject,
				Clusters:        []*Cluster{one},
				Why:             one.Tracker.Label() + " tracks it, and does not give it when it is rendered here",
				Cure:            "put it back into Git or delete it, and run `vks-cmp snapshot`",
				MayReadAnything: true,
				unseenInputs:    ignoredInputsOf(one.Tracker),
			})
		}
	}
	routes = slices.Concat(routes, c.routesThatDisagree(), c.routesOfLoosePackages())
	for _, gap := range c.After.Gaps {
		if gap.Kind != repo.Absent && !gap.IsSettled && c.MayHide(gap) {
			routes = append(routes, c.routeOfGap(gap))
		}
	}
	if len(c.Clusters)+len(routes) == 0 {
		routes = append(routes, &Route{
			Subject:         Subject{Name: "this repository"},
			Why:             "no Cluster was found in it or in a snapshot",
			Cure:            "run `vks-cmp init` and `vks-cmp snapshot`, and commit what they write",
			MayReadAnything: true,
		})
	}
	return routes
}

// ignoredInputsOf are the files that an Application's sources have read and found no object in, on a side where it gives none.
// A plugin that finds such a source by discovery would make something of them.
func ignoredInputsOf(node *repo.Node) map[string]bool {
	names := map[string]bool{}
	if !slices.ContainsFunc(node.Deliveries, func(d delivery.Delivery) bool { return len(d.Objects) > 0 }) {
		for _, file := range node.Inputs() {
			names[file.Name()] = true
		}
	}
	return names
}

// WithoutApplication returns the Clusters for which IsWithoutApplication holds.
func (c *Change) WithoutApplication() []*Cluster {
	return slices.DeleteFunc(slices.Clone(c.Clusters), func(one *Cluster) bool { return !one.IsWithoutApplication() })
}

// OfUnknownApplications returns those, and also each Cluster that Git has a source for while another Application tracks it.
func (c *Change) OfUnknownApplications() []*Cluster {
	return slices.DeleteFunc(slices.Clone(c.Clusters), func(one *Cluster) bool {
		hasLostItsApplication := one.TrackedBy != "" && one.Tracker == nil
		return !hasLostItsApplication && !one.IsWithoutApplication()
	})
}

// LeftBehindBy returns the Clusters below the live Applications that a node has made, and that Git no longer gives it.
func (c *Change) LeftBehindBy(owner *repo.Node) (clusters []*Cluster) {
	for _, node := range c.Before.Nodes {
		if node.IsOnlyLive && node.Live.Owner == owner.Label() {
			clusters = append(clusters, c.Below(node)...)
		}
	}
	return clusters
}

// IsWithoutApplication reports whether Argo CD manages a live Cluster of which Git has neither a source nor the Application.
func (c *Cluster) IsWithoutApplication() bool {
	return c.IsOnlyLive() && c.Tracker == nil && c.isManaged()
}

func (c *Cluster) isManaged() bool {
	if !c.IsOnlyLive() || c.TrackedBy != "" {
		return true
	}
	// Ownership that cannot be read shows no manager.
	owners, _ := merge.OwnersOf(c.Live)
	return owners.HasArgo()
}

// routesOfLoosePackages has one for each chart or kustomization that can give a Cluster, and that no Application reads.
func (c *Change) routesOfLoosePackages() (routes []*Route) {
	byName := map[string]*Route{}
	for _, loose := range slices.Concat(c.After.LoosePackages, c.Before.LoosePackages) {
		name := loose.Path.Name()
		// A package that an Application reads on one side is traced there.
		if c.Before.Covers(loose.Path) || c.After.Covers(loose.Path) {
			continue
		}
		if byName[name] == nil {
			byName[name] = &Route{
				Subject:         Subject{Name: name},
				Why:             "no known Application reads " + name + ", so its values and options are not known",
				Cure:            CureOfMissingApplication + "; or list " + name + " under exclude in " + config.FileName,
				MayReadAnything: true,
				unseenInputs:    map[string]bool{},
			}
			routes = append(routes, byName[name])
		}
		for _, file := range loose.Files {
			byName[name].unseenInputs[file.Name()] = loose.LacksValues
		}
	}
	for _, one := range c.Clusters {
		if route := byName[one.Subject.Source]; route != nil {
			route.Clusters = append(route.Clusters, one)
		}
	}
	return routes
}

func (c *Change) routeOfGap(gap repo.Gap) *Route {
	facts, finding := c.factsOfGap(&gap, ""), gap.Findings()[0]
	route := &Route{Subject: facts.Subject, Clusters: facts.Clusters, Cure: finding.Fix}
	route.Why = strings.TrimPrefix(finding.Message, route.Subject.String()+": ")
	switch gap.Kind {
	case repo.Unread, repo.Guessed, repo.Hidden, repo.Template, repo.Unfetched:
		route.MayReadAnything, route.isUnrendered = true, gap.Kind == repo.Unread
	case repo.Broken:
		// Argo CD may build what fails here, such as a kustomization that needs build options.
		route.MayReadAnything, route.isUnrendered = gap.Node != nil, gap.Node != nil
	case repo.LiveGenerator:
		// A parameter may stand for any path.
		route.MayReadAnything = slices.ContainsFunc(gap.Node.Children, func(child *repo.Node) bool {
			return child.Instance.HasUnresolvedValues || child.Instance.Wildcard
		})
	}
	return route
}

// Coverage says how many Clusters have a route of which every link was read.
type Coverage struct {
	Traced   int        `json:"traced"`
	Untraced []Untraced `json:"untraced"`
	// clusters counts those of Untraced. The others are sources that may hold some.
	clusters int
}

// Untraced is a Cluster whose route could not be read whole, or a source that may hold one.
type Untraced struct {
	Object string `json:"object"`
	Why    string `json:"why"`
}

// Coverage counts the Clusters that either side renders, and those that a snapshot shows Argo CD managing.
func (c *Change) Coverage() Coverage {
	coverage := Coverage{Untraced: []Untraced{}}
	isUntraced := map[*Cluster]bool{}
	for _, route := range c.Untraced {
		why := route.Why + "; " + route.Cure
		if len(route.Clusters) == 0 {
			coverage.Untraced = append(coverage.Untraced, Untraced{route.Subject.String(), why})
		}
		for _, one := range route.Clusters {
			if !isUntraced[one] {
				isUntraced[one] = true
				coverage.Untraced = append(coverage.Untraced, Untraced{one.Subject.String(), why})
			}
		}
	}
	coverage.clusters = len(isUntraced)
	for _, one := range c.Clusters {
		if one.isManaged() && !isUntraced[one] {
			coverage.Traced++
		}
	}
	return coverage
}

// String is such as "58 of 60 Clusters traced".
func (c Coverage) String() string {
	text := fmt.Sprintf("%d of %s traced", c.Traced, report.Plural(c.Traced+c.clusters, "Cluster"))
	if sources := len(c.Untraced) - c.clusters; sources > 0 && c.Traced+c.clusters > 0 {
		text += ", and " + report.Plural(sources, "untraced source") + " may hold more"
	}
	return text
}
