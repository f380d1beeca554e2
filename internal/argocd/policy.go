package argocd

import (
	"slices"
	"strings"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// ResourcesFinalizer makes Argo CD delete an Application's objects with it.
const ResourcesFinalizer = "resources-finalizer.argocd.argoproj.io"

// FinalizersPath is where an Application lists its finalizers.
var FinalizersPath = manifest.At("metadata", "finalizers")

// Cascades reports whether deleting the Application deletes its objects.
func (a Application) Cascades() bool {
	return slices.ContainsFunc(a.Texts(FinalizersPath), func(finalizer string) bool {
		return finalizer == ResourcesFinalizer || strings.HasPrefix(finalizer, ResourcesFinalizer+"/")
	})
}

// Guard is what holds back an action, Prune or Delete, on an object: "false", "confirm", or "" for nothing.
func (a Application) Guard(action string, o *manifest.Object) string {
	if policy, _ := o.Annotation("helm.sh/resource-policy"); action == syncoption.Delete &&
		slices.Contains(syncoption.Split(policy), "keep") {
		return "false"
	}
	value := syncoption.Value(cluster.SyncOptions(o), action)
	if value == "" && a.GuardsItsObjects() {
		value = syncoption.Value(a.SyncOptions(), action)
	}
	if value != "false" && value != "confirm" {
		return ""
	}
	if value == "confirm" && a.ApprovesDeletions() {
		return ""
	}
	return value
}

// GuardsItsObjects reports whether the Application's own Prune and Delete options count. Older versions
// ignore them, so they are trusted only where the version is known.
func (a Application) GuardsItsObjects() bool {
	return a.Install.Version.IsGiven() && a.Install.Version.Has(argoversion.ApplicationGuards)
}

// AnnotationDeletionApproved holds the time until which every deletion under `confirm` counts as confirmed.
const AnnotationDeletionApproved = "argocd.argoproj.io/deletion-approved"

// ApprovesDeletions reports whether the Application confirms, in advance, whatever it is going to delete.
func (a Application) ApprovesDeletions() bool {
	text, _ := a.Annotation(AnnotationDeletionApproved)
	until, err := time.Parse(time.RFC3339, text)
	return err == nil && until.After(time.Now())
}
