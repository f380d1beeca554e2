package argocd

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

var trackingAnnotation = cluster.Annotations.Field(cluster.AnnotationTracking)

// TrackingPaths are where this Argo CD names an object's Application. Where its method is not known, that is any such place.
func (i Install) TrackingPaths() []manifest.Path {
	methods := i.methods
	if len(methods) == 0 && i.Version.IsGiven() && i.Version.Has(argoversion.TrackingByAnnotation) {
		methods = []string{"annotation"}
	} else if len(methods) == 0 && i.Version.IsGiven() {
		methods = []string{"label"}
	}
	var paths []manifest.Path
	if len(methods) == 0 || len(syncoption.Without(methods, "label")) > 0 {
		paths = append(paths, trackingAnnotation)
	}
	if len(methods) > 0 && !slices.Contains(methods, "label") {
		return paths
	}
	keys := i.labelKeys
	if len(keys) == 0 && i.isConfigured {
		keys = []string{cluster.LabelInstance}
	} else if len(keys) == 0 {
		// The first is the argo-cd chart's.
		keys = []string{cluster.LabelArgoInstance, cluster.LabelInstance}
	}
	for _, key := range keys {
		paths = append(paths, cluster.Labels.Field(key))
	}
	return paths
}

// TrackedBy names the Application that a live object belongs to, or "".
func (i Install) TrackedBy(live *manifest.Object) string {
	for _, path := range i.TrackingPaths() {
		name, identity, _ := strings.Cut(live.Text(path), ":")
		// An annotation that a controller has copied from another object does not count.
		isCopied := identity != "" && identity != live.Group()+"/"+live.GetKind()+":"+live.QualifiedName() && !IsApplication(live)
		if isCopied {
			// An Argo CD that writes the annotation goes by it alone.
			return ""
		}
		if name != "" {
			// An Application outside Argo CD's own namespace is called namespace_name.
			return name[strings.IndexAny(name, "_/")+1:]
		}
	}
	return ""
}

// RevertedBy names the ApplicationSet or parent Application that manages a live Application, or is "".
func RevertedBy(live *manifest.Object, apps []*manifest.Object) string {
	for _, owner := range live.GetOwnerReferences() {
		if owner.Kind == "ApplicationSet" {
			return "its ApplicationSet " + owner.Name
		}
	}
	// Helm sets app.kubernetes.io/instance too, so that label counts only if it names an Application.
	parent := Install{}.TrackedBy(live)
	certain := live.Has(trackingAnnotation) || live.Has(cluster.Labels.Field(cluster.LabelArgoInstance))
	isApplication := certain || slices.ContainsFunc(apps, func(o *manifest.Object) bool { return o.GetName() == parent })
	if parent != "" && isApplication {
		return "its parent Application " + parent
	}
	return ""
}

// AsWritten returns a live Application without what the API server and the controller keep in it.
func AsWritten(live *manifest.Object) *manifest.Object {
	written := live.Copy()
	cluster.Strip(written, cluster.IsByServer)
	written.Remove(manifest.At("operation"))
	return written
}

// Manager is Argo CD's field manager.
const Manager = "argocd-controller"
