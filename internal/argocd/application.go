package argocd

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
)

// Options of Argo CD that decide how a Cluster is compared and applied.
const (
	ServerSideApply   = "ServerSideApply=true"
	NoMigration       = "ClientSideApplyMigration=false"
	RespectIgnores    = "RespectIgnoreDifferences=true"
	ServerSideDiff    = "ServerSideDiff=true"
	IncludeWebhooks   = "IncludeMutationWebhook=true"
	Replace           = "Replace=true"
	Force             = "Force=true"
	NoServerSideApply = "ServerSideApply=false"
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
type Application struct{ *manifest.Object }

// IsApplication reports whether the object is an Application.
func IsApplication(o *manifest.Object) bool { return o.Is("argoproj.io", "Application") }

// IsApplicationSet reports whether the object is an ApplicationSet.
func IsApplicationSet(o *manifest.Object) bool { return o.Is("argoproj.io", "ApplicationSet") }

// CheckKind reports an object that has an Application's fields and another kind.
func CheckKind(o *manifest.Object) error {
	hasSource := o.Has(SourcePath.Field("repoURL")) || o.Has(SourcesPath) && o.Has(manifest.At("spec", "destination"))
	if o.Group() == "argoproj.io" && hasSource && !IsApplication(o) {
		return o.Errorf(manifest.At("kind"), "only an Application has a source; is the kind misspelled?")
	}
	return nil
}

// Sources returns the sources, which share their content with the Application.
func (a Application) Sources() []Source {
	values := a.List(SourcesPath)
	if len(values) == 0 && a.Has(SourcePath) {
		values = []manifest.Value{a.Get(SourcePath)}
	}
	sources := make([]Source, len(values))
	for i, value := range values {
		sources[i] = Source{manifest.New(value, a.File)}
	}
	return sources
}

// Destination is the namespace of objects that name none.
func (a Application) Destination() string {
	return a.Text(manifest.At("spec", "destination", "namespace"))
}

// SyncOptions returns spec.syncPolicy.syncOptions.
func (a Application) SyncOptions() []string { return texts(a.List(SyncOptionsPath)) }

// HasSyncOption reports whether the option is set.
func (a Application) HasSyncOption(option string) bool {
	return slices.Contains(a.SyncOptions(), option)
}

// CompareOptions returns the options of the compare-options annotation.
func (a Application) CompareOptions() []string {
	return cluster.SplitOptions(a.Text(CompareOptionsPath))
}

// DiffsOnServer reports whether the Application asks for server-side diff.
func (a Application) DiffsOnServer() bool {
	return slices.Contains(a.CompareOptions(), ServerSideDiff) && !slices.Contains(a.CompareOptions(), "ServerSideDiff=false")
}

// AppliesOnServer reports whether a sync applies the object server-side.
func (a Application) AppliesOnServer(o *manifest.Object) bool {
	annotation, _ := o.Annotation(cluster.AnnotationSyncOptions)
	own := cluster.SplitOptions(annotation)
	return !slices.Contains(own, NoServerSideApply) && (slices.Contains(own, ServerSideApply) || a.HasSyncOption(ServerSideApply))
}

var automated = manifest.At("spec", "syncPolicy", "automated")

// AutoSyncs reports whether Argo CD syncs without being asked. Argo CD 2 does not
// know automated.enabled and syncs in spite of it, so that field is not trusted.
func (a Application) AutoSyncs() bool { return a.Has(automated) }

// AutoPrunes reports whether a sync that nobody asked for deletes what left Git.
func (a Application) AutoPrunes() bool { return a.Get(automated.Field("prune")) == true }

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

// SetOption returns options with option in the place of any other value of its key, or at the end.
func SetOption(options []string, option string) []string {
	key, _, _ := strings.Cut(option, "=")
	var out []string
	for _, existing := range append(slices.Clone(options), option) {
		if strings.HasPrefix(existing, key+"=") {
			existing = option
		}
		if existing != option || !slices.Contains(out, option) {
			out = append(out, existing)
		}
	}
	return out
}

func texts(values []manifest.Value) []string {
	var out []string
	for _, value := range values {
		if text, ok := value.(string); ok {
			out = append(out, text)
		}
	}
	return out
}
