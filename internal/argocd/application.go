package argocd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// Where an Application keeps its settings.
var (
	SyncOptionsPath    = manifest.At("spec", "syncPolicy", "syncOptions")
	CompareOptionsPath = manifest.At("metadata", "annotations", "argocd.argoproj.io/compare-options")
	IgnorePath         = manifest.At("spec", "ignoreDifferences")
	SourcePath         = manifest.At("spec", "source")
	SourcesPath        = manifest.At("spec", "sources")
)

// Application is a view of an Application's raw fields. Argo CD 2's types would drop those that 3 added.
type Application struct {
	*manifest.Object
	// Install is the Argo CD that runs it.
	Install Install
}

// IsApplication reports whether the object is an Application.
func IsApplication(o *manifest.Object) bool { return o.Is("argoproj.io", "Application") }

// IsApplicationSet reports whether the object is an ApplicationSet.
func IsApplicationSet(o *manifest.Object) bool { return o.Is("argoproj.io", "ApplicationSet") }

// MakesApplications reports whether the object is an Application or an ApplicationSet.
func MakesApplications(o *manifest.Object) bool { return IsApplication(o) || IsApplicationSet(o) }

// Copy returns a deep copy.
func (a Application) Copy() Application { return Application{a.Object.Copy(), a.Install} }

// Sources returns the sources, which share their content with the Application.
func (a Application) Sources() []render.Source {
	values := a.List(SourcesPath)
	if len(values) == 0 && a.Has(SourcePath) {
		values = []manifest.Value{a.Get(SourcePath)}
	}
	if a.IsHydrated() {
		values = []manifest.Value{a.Get(DrySourcePath)}
	}
	sources := make([]render.Source, len(values))
	for i, value := range values {
		sources[i] = render.Source{Object: manifest.New(value, a.File)}
	}
	return sources
}

// WithoutOptions returns a copy whose sources say only where they are.
func (a Application) WithoutOptions() Application {
	bare := a.Copy()
	for _, source := range bare.Sources() {
		for _, block := range append([]string{"plugin"}, render.TypeBlocks...) {
			source.Remove(manifest.At(block))
		}
	}
	return bare
}

// DrySourcePath is where a sourceHydrator names the source that it renders.
var DrySourcePath = manifest.At("spec", "sourceHydrator", "drySource")

// IsHydrated reports whether Argo CD renders a dry source into a branch, and syncs that.
func (a Application) IsHydrated() bool { return a.Has(DrySourcePath) }

// Server names the Kubernetes cluster that the Application delivers to. Reports print it, so it lacks any login.
func (a Application) Server() string {
	spelled := ServerName(cmp.Or(a.Text(destinationName), a.Text(destinationServer)))
	return cmp.Or(a.Install.Spellings[spelled], spelled)
}

var (
	destinationName   = manifest.At("spec", "destination", "name")
	destinationServer = manifest.At("spec", "destination", "server")
)

// ServerName is the same for each spelling of a destination's address.
func ServerName(destination string) string {
	return strings.TrimSuffix(cluster.WithoutLogin(destination), "/")
}

// DestinationNamespace is the namespace of objects that name none.
func (a Application) DestinationNamespace() string {
	return a.Text(manifest.At("spec", "destination", "namespace"))
}

// Environment is what Argo CD would tell the renderer of the source in dir.
func (a Application) Environment(dir filetree.Path) render.Environment {
	environment := render.Environment{
		AppName:   a.GetName(),
		Project:   a.Text(manifest.At("spec", "project")),
		Namespace: a.DestinationNamespace(),
	}
	// Argo CD's own namespace is not known here. A file for the longer name shows that this is another.
	qualified := a.GetNamespace() + "_" + a.GetName()
	if a.GetNamespace() != "argocd" && dir.Join(render.OverrideFile(qualified)).Exists() {
		environment.AppName = qualified
	}
	return environment
}

// SyncOptions returns spec.syncPolicy.syncOptions.
func (a Application) SyncOptions() []string { return a.Texts(SyncOptionsPath) }

// HasSyncOption reports whether the option is set.
func (a Application) HasSyncOption(option string) bool {
	return slices.Contains(a.SyncOptions(), option)
}

// CompareOptions returns the options of the compare-options annotation.
func (a Application) CompareOptions() []string {
	return syncoption.Split(a.Text(CompareOptionsPath))
}

// DiffsOnServer reports whether the Application is compared by server-side diff.
func (a Application) DiffsOnServer() bool {
	implied := a.Install.Version.Has(argoversion.ApplyImpliesServerDiff) && a.HasSyncOption(syncoption.ServerSideApply)
	isAsked := implied || a.HasCompareOption(syncoption.ServerSideDiff)
	return isAsked && !a.HasCompareOption(syncoption.NoServerSideDiff)
}

// HasCompareOption reports whether the compare-options annotation holds the option.
func (a Application) HasCompareOption(option string) bool {
	return slices.Contains(a.CompareOptions(), option)
}

// AppliesOnServer reports whether a sync applies the object server-side.
func (a Application) AppliesOnServer(o *manifest.Object) bool {
	own := cluster.SyncOptions(o)
	asked := slices.Contains(own, syncoption.ServerSideApply) || a.HasSyncOption(syncoption.ServerSideApply)
	return asked && !slices.Contains(own, syncoption.NoServerSideApply)
}

// OptsOut reports whether an Application or ApplicationSet says that it holds no VKS Cluster.
func OptsOut(o *manifest.Object) bool {
	managed, _ := o.Annotation(cluster.AnnotationManaged)
	return strings.EqualFold(managed, "false")
}

// AutomatedPath is where an Application turns auto-sync on.
var AutomatedPath = manifest.At("spec", "syncPolicy", "automated")

// AutoSyncs reports whether Argo CD syncs without being asked. Argo CD 2 does not
// know automated.enabled and syncs in spite of it, so that field is not trusted.
func (a Application) AutoSyncs() bool { return a.Has(AutomatedPath) }

// AutoPrunes reports whether a sync that nobody asked for deletes what left Git.
func (a Application) AutoPrunes() bool { return a.Get(AutomatedPath.Field("prune")) == true }

// Validate reports settings that are not of the shape that Argo CD reads.
func (a Application) Validate() error {
	for _, path := range []manifest.Path{manifest.At("spec"), SyncOptionsPath[:2], CompareOptionsPath[:2], SourcePath} {
		if _, isMapping := a.Get(path).(map[string]any); !isMapping && a.Has(path) {
			return a.Errorf(path, "%s must be a mapping", path)
		}
	}
	if _, isText := a.Get(CompareOptionsPath).(string); !isText && a.Has(CompareOptionsPath) {
		return a.Errorf(CompareOptionsPath, "the compare-options annotation must be text")
	}
	if err := manifest.Convert(a.Get(SyncOptionsPath), &[]string{}); err != nil {
		return a.Errorf(SyncOptionsPath, "%s must be a list of Option=value", SyncOptionsPath)
	}
	if err := manifest.Convert(a.Get(IgnorePath), &[]Ignore{}); err != nil {
		return a.Errorf(IgnorePath, "%s must be a list of entries, each with lists of text as its rules", IgnorePath)
	}
	return nil
}

// SetSyncOptions replaces spec.syncPolicy.syncOptions.
func (a Application) SetSyncOptions(options []string) error {
	var items manifest.Value
	err := manifest.Convert(options, &items)
	a.Set(SyncOptionsPath, items)
	return err
}

// InCluster is the destination of an Argo CD that runs on the Supervisor.
const InCluster = "https://kubernetes.default.svc"

// IsInCluster reports whether a destination's name or address is that of the cluster which runs Argo CD.
func IsInCluster(destination string) bool {
	return destination == "in-cluster" || ServerName(destination) == InCluster
}

// DeliversToArgoCD reports whether the destination is the namespace in which the Application itself stands.
// A chart of Argo CD's own counts in any namespace of that cluster, since its objects may name theirs.
func (a Application) DeliversToArgoCD() bool {
	own := cmp.Or(a.GetNamespace(), "argocd")
	isArgoCDs := func(source render.Source) bool {
		return slices.Contains([]string{"argo-cd", "argocd-apps"}, source.Chart())
	}
	reachesArgoCD := cmp.Or(a.DestinationNamespace(), own) == own || slices.ContainsFunc(a.Sources(), isArgoCDs)
	return IsInCluster(a.Server()) && reachesArgoCD
}
