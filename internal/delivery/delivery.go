// Package delivery is what the commands that judge a change take in: objects as
// they would be applied, and the Application that would apply them.
package delivery

import (
	"cmp"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/report"
)

// Delivery is the objects of one source or file.
type Delivery struct {
	// Source is the directory or file, and Inputs the files that a chart or kustomization read.
	Source  string
	Inputs  []string
	Objects []*manifest.Object
	// Namespace is that of objects which name none, if known.
	Namespace string
	// App is nil for a file or directory that no Application was seen to render.
	App *argocd.Application
	// Owner is App as written: the Application itself, or its ApplicationSet.
	Owner  *manifest.Object
	Plugin bool
	// Written are the Objects before the plugin's changes.
	Written []*manifest.Object
	// Partial is set where App has another source that could not be read.
	Partial bool
	// Verdicts are a live Supervisor's answers to dry runs, by Cluster name.
	Verdicts map[string]Verdict
}

// Verdict is the answer to a dry run. One of its fields is set.
type Verdict struct {
	// Admitted is the Cluster as the Supervisor would store it.
	Admitted *cluster.Cluster
	// Denied is the Supervisor's refusal, and Failed says why there is no answer.
	Denied, Failed string
}

// Report adds a finding unless the Cluster was admitted, or no dry run was sent.
func (v Verdict) Report(findings *report.Findings, declared *cluster.Cluster) {
	if v.Denied != "" {
		findings.Add(report.Error, report.SupervisorDenied, declared.Object, nil, "the Supervisor refused a dry run: "+v.Denied, "correct what its message names")
	} else if v.Failed != "" {
		findings.Add(report.Unknown, report.NotChecked, declared.Object, nil, "the dry run got no verdict: "+v.Failed, "use an account that may patch Clusters")
	}
}

// Clusters returns copies of the VKS Clusters, each with the namespace it would get.
func (d Delivery) Clusters() []*cluster.Cluster {
	clusters := cluster.Select(d.Objects)
	for i, c := range clusters {
		clusters[i] = &cluster.Cluster{Object: d.Placed(c.Object)}
	}
	return clusters
}

// Placed returns a copy of the object with the namespace it would get.
func (d Delivery) Placed(o *manifest.Object) *manifest.Object {
	placed := o.Copy()
	placed.SetNamespace(cmp.Or(o.GetNamespace(), d.Namespace))
	return placed
}

// ClientSide reports whether the Application is known to apply the object client-side.
func (d Delivery) ClientSide(o *manifest.Object) bool {
	return d.App != nil && !d.App.AppliesOnServer(o)
}

// Absent returns those of the live objects that an Application among the deliveries
// tracks and no delivery holds, each with that Application's delivery. Pruning deletes them.
func Absent(deliveries []Delivery, live []*manifest.Object) map[*manifest.Object]Delivery {
	held, apps := map[string]bool{}, map[string]Delivery{}
	for _, d := range deliveries {
		for _, o := range d.Objects {
			held[o.GetKind()+" "+cmp.Or(o.GetNamespace(), d.Namespace)+"/"+o.GetName()] = true
		}
		if d.App != nil && d.App.GetName() != "" {
			apps[d.App.GetName()] = d
		}
	}
	absent := map[*manifest.Object]Delivery{}
	for _, o := range live {
		if d, tracked := apps[TrackedBy(o)]; tracked && !held[o.Title()] && !held[o.GetKind()+" /"+o.GetName()] {
			absent[o] = d
		}
	}
	return absent
}

// TrackingPaths are where Argo CD may name an object's Application, the surest first.
var TrackingPaths = []manifest.Path{
	cluster.Annotations.Field("argocd.argoproj.io/tracking-id"),
	cluster.Labels.Field("argocd.argoproj.io/instance"),
	cluster.Labels.Field("app.kubernetes.io/instance"),
}

// TrackedBy names the Application that Argo CD's label or annotation on a live object points to, or "".
func TrackedBy(live *manifest.Object) string {
	for _, path := range TrackingPaths {
		if name, _, _ := strings.Cut(live.Text(path), ":"); name != "" {
			// An Application outside Argo CD's own namespace is called namespace_name.
			return name[strings.IndexAny(name, "_/")+1:]
		}
	}
	return ""
}

// Denial is the API server's refusal of an object.
type Denial struct{ Message string }

func (d *Denial) Error() string { return d.Message }
