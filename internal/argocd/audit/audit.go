// Package audit judges how an Application treats its Clusters. check reports its issues, and patch makes their edits.
package audit

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// RunPatch is the cure of an Issue that has an Edit.
const RunPatch = "run `vks-cmp patch --write` on the Application"

// Issue is one thing that is wrong with how Argo CD treats a Cluster. check reports it, and patch acts on it.
type Issue struct {
	// Rule and Severity are unset for a precaution: nothing is wrong yet, and patch still makes the Edit.
	Rule     report.Rule
	Severity report.Severity
	// About is the object that holds Path. It is nil for the Application.
	About        *manifest.Object
	Path         manifest.Path
	Message, Fix string
	// Cluster is the title of the one Cluster that the Application's issue concerns, or "".
	Cluster string
	// Edit cures it, and may be made twice. It is nil where only a person can.
	Edit func(argocd.Application) error
	// Edited tells the user of something that the Edit removes.
	Edited string
	// Unmasks is set where the Edit can release edits that were held back.
	Unmasks bool
	// Blocks is set where patch must leave the Application alone.
	Blocks bool
}

// Place returns the written object and field that the issue is about. owner is the Application or its ApplicationSet.
func (i Issue) Place(owner *manifest.Object) (*manifest.Object, manifest.Path) {
	if i.About != nil {
		return i.About, i.Path
	}
	return owner, appset.PathIn(owner, i.Path)
}

// Target is an object that an Application delivers, with the namespace that it would get.
type Target struct {
	*manifest.Object
	// Live and Class are a Cluster's, where they are known.
	Live  *cluster.Cluster
	Class *cluster.Class
	state *snapshot.Snapshot
	// HasDigest is set where it comes through the plugin.
	HasDigest bool
	// NameIsUnresolved is set where its name is a guess, and AppPartlyRead where unseen Clusters may share its Application.
	NameIsUnresolved, AppPartlyRead bool
}

// IsAudited reports whether an audit has use for the object.
func IsAudited(o *manifest.Object) bool {
	return o.Group() == cluster.APIGroup || cluster.IsTKC(o) || o.Is("", "Secret")
}

// NewTarget looks an object up in state, which may be nil.
func NewTarget(o *manifest.Object, state *snapshot.Snapshot, digested bool) Target {
	t := Target{Object: o, HasDigest: digested, state: state}
	if c, isCluster := cluster.From(o); isCluster {
		t.Live, _ = state.Cluster(o.GetNamespace(), o.GetName())
		t.Class = state.Class(c)
	}
	return t
}

func (t Target) cluster() *cluster.Cluster { return &cluster.Cluster{Object: t.Object} }

// Audit judges the settings of an Application, or of one layer of an ApplicationSet.
type Audit struct {
	// Instances are the Applications that the settings end up in.
	Instances []argocd.Application
	// Set is their ApplicationSet, or nil.
	Set     *manifest.Object
	Targets []Target
	// LocalDiff is set where the user's Argo CD may not use server-side diff.
	LocalDiff bool
	// JoinsPlugin is set where the sources are being switched to the plugin.
	JoinsPlugin bool
}

type auditor struct {
	Audit
	app argocd.Application
	// clusters are the Targets that are VKS Clusters.
	clusters []Target
	// keepsRespect is set where the user's other rules need RespectIgnoreDifferences.
	keepsRespect bool
	issues       []Issue
}

// Issues lists what is wrong with app, in the order in which the edits are to be made.
// An app without an Object stands for one that is not known: only the Targets are judged then.
func (a Audit) Issues(app argocd.Application) []Issue {
	j := &auditor{Audit: a}
	j.app.Install = app.Install
	if app.Object != nil {
		// The edits are made to the caller's object, and each must see the settings as they were.
		j.app = app.Copy()
	}
	for _, t := range a.Targets {
		isCluster := cluster.IsVKSCluster(t.Object)
		if isCluster {
			j.clusters = append(j.clusters, t)
		}
		if isCluster || cluster.IsTKC(t.Object) {
			j.auditObject(t)
		}
		holdsNodes := isCluster || cluster.IsTKC(t.Object)
		if app.Object != nil && holdsNodes {
			j.app = j.app.WithIgnoresOf(t.Object)
			j.auditProtection(t)
			j.auditSelectors(t)
		}
	}
	if app.Object == nil || len(j.clusters) == 0 {
		return j.issues
	}
	j.keepsRespect = slices.ContainsFunc(a.Instances, j.needsRespect)
	j.auditDestructiveOptions()
	j.auditSyncOptions()
	j.auditRespect()
	j.auditDiff()
	j.auditRules()
	j.add(Issue{Edit: j.addClusterRules})
	j.add(Issue{Edit: j.addDeploymentRules})
	if a.Set != nil {
		j.auditSet()
	}
	return j.issues
}

func (j *auditor) add(issue Issue) { j.issues = append(j.issues, issue) }

// auditObject judges what a Cluster or a TKC itself tells Argo CD, in Git and live.
func (j *auditor) auditObject(t Target) {
	if path := cluster.HookPath(t.Object); path != nil {
		j.add(Issue{Rule: report.ClusterIsHook, Severity: report.Error, About: t.Object, Path: path, Blocks: true,
			Message: "the annotation " + path[len(path)-1].Field + " " + syncoption.HookHazard, Fix: "remove it"})
	} else if _, skipped := t.Annotation(cluster.AnnotationHook); skipped {
		j.add(Issue{Rule: report.ClusterIsHook, Severity: report.Warning, About: t.Object,
			Path:    cluster.Annotations.Field(cluster.AnnotationHook),
			Message: "with the hook Skip, Argo CD applies no edit to it", Fix: "remove the annotation"})
	}
	own, isTKC := cluster.SyncOptions(t.Object), cluster.IsTKC(t.Object)
	if isTKC {
		// No webhook writes into a list of a TKC, so a client-side apply drops nothing.
		own = syncoption.Without(own, syncoption.NoServerSideApply)
	}
	for _, option := range own {
		rule := report.DestructiveOption
		if option == syncoption.NoServerSideApply {
			rule = report.ClientSideApply
		}
		if hazard := syncoption.Hazard(option); hazard != "" {
			j.add(Issue{Rule: rule, Severity: report.Error, About: t.Object, Path: cluster.SyncOptionsPath, Blocks: true,
				Message: "the sync option " + option + " " + hazard, Fix: "remove it"})
		}
	}
	if t.Live == nil || isTKC || !j.app.Install.Version.Has(argoversion.LiveOptions) {
		return
	}
	for _, option := range syncoption.Without([]string{syncoption.Replace, syncoption.Force}, own...) {
		if slices.Contains(cluster.SyncOptions(t.Live.Object), option) {
			harmless := syncoption.Without(cluster.SyncOptions(t.Live.Object), syncoption.Replace, syncoption.Force)
			annotation := cluster.AnnotationSyncOptions + "=" + strings.Join(harmless, ",")
			j.add(Issue{
				Rule:     report.DestructiveOption,
				Severity: report.Error,
				About:    t.Object,
				Message:  "the live Cluster has the sync option " + option + ", which from Argo CD 3.3 " + syncoption.Hazard(option),
				Fix:      "before the next sync, run `" + t.state.Kubectl("annotate", "cluster", t.Live.Object, "--overwrite", annotation) + "`",
			})
		}
	}
}

// Destroys says why a sync of the Cluster is no ordinary apply, and so may replace any node, or is "". app and live may be nil.
func Destroys(app *argocd.Application, declared, live *cluster.Cluster) string {
	settings := Audit{Targets: []Target{{Object: declared.Object, Live: live}}}
	j := &auditor{Audit: settings}
	if app != nil {
		j.app = *app
		j.auditDestructiveOptions()
	}
	j.auditObject(settings.Targets[0])
	for _, issue := range j.issues {
		if issue.Severity == report.Error && issue.Rule != report.ClientSideApply {
			return issue.Message
		}
	}
	return ""
}
