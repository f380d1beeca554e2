package argocd

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

const resourcesFinalizer = "resources-finalizer.argocd.argoproj.io"

var finalizersPath = manifest.At("metadata", "finalizers")

// Cascades reports whether deleting the Application deletes its objects.
func (a Application) Cascades() bool {
	return slices.ContainsFunc(a.Texts(finalizersPath), func(finalizer string) bool {
		return finalizer == resourcesFinalizer || strings.HasPrefix(finalizer, resourcesFinalizer+"/")
	})
}

// Guard is what holds back an action, Prune or Delete, on an object: "false", "confirm", or "" for nothing.
func (a Application) Guard(action string, o *manifest.Object) string {
	if policy, _ := o.Annotation("helm.sh/resource-policy"); action == syncoption.Delete && slices.Contains(syncoption.Split(policy), "keep") {
		return "false"
	}
	value := syncoption.Value(cluster.SyncOptions(o), action)
	if value == "" && a.Install.Version.Has(argoversion.ApplicationGuards) {
		value = syncoption.Value(a.SyncOptions(), action)
	}
	if value != "false" && value != "confirm" {
		return ""
	}
	return value
}

// Destroys says why a sync of the Cluster is no ordinary apply, and so may replace any node, or is "". app and live may be nil.
func Destroys(app *Application, declared, live *cluster.Cluster) string {
	audit := Audit{Targets: []Target{{Object: declared.Object, Live: live}}}
	j := &auditor{Audit: audit}
	if app != nil {
		j.app = *app
		j.auditDestructiveOptions()
	}
	j.auditObject(audit.Targets[0])
	for _, issue := range j.issues {
		if issue.Severity == report.Error && issue.Rule != report.ClientSideApply {
			return issue.Message
		}
	}
	return ""
}

// WithSafeOptions returns a copy with the sync and compare options that patch gives, and whether those
// differ. It keeps a local diff that the user has spelled out. digested says that the plugin renders the source.
func (a Application) WithSafeOptions(digested bool) (safe Application, differs bool, err error) {
	safe = a.Copy()
	err = safe.setSyncOptions(syncoption.Set(a.SyncOptions(), syncoption.ServerSideApply))
	if !a.hasCompareOption(syncoption.NoServerSideDiff) && !a.DiffsOnServer() {
		options := syncoption.Set(a.CompareOptions(), syncoption.ServerSideDiff)
		if !digested {
			options = syncoption.Set(options, syncoption.IncludeWebhooks)
		}
		safe.Set(CompareOptionsPath, strings.Join(options, ","))
	}
	return safe, !manifest.Equal(a.Object.Object, safe.Object.Object), err
}
