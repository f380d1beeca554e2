// Package livestate is what one Argo CD runs, as a snapshot of it tells: its Applications, their sets and projects,
// its settings and its destinations. The file holds plain objects, so the output of kubectl or argocd serves too.
package livestate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

const (
	// RecordName is that of the ConfigMap in which a snapshot says what it covers.
	RecordName = "vks-cmp-argocd-snapshot"
	format     = "1"

	// LabelSecretType has the value cluster on the Secret of a destination.
	LabelSecretType = "argocd.argoproj.io/secret-type"
	// annotationAppliedBy stands for the managed fields and the last-applied annotation, which a snapshot leaves out.
	annotationAppliedBy = "vks-cmp/applied-by"
)

// Record says where a snapshot is from, and what could be read.
type Record struct {
	// Server is the address of the cluster that runs Argo CD, and Version is Argo CD's. Either may be "".
	Server, Version string
	// Taken is the day on which it was read, as YYYY-MM-DD, or "".
	Taken string
	// HasDestinations is set where every destination's Secret was read.
	HasDestinations bool
}

// State is one Argo CD. Nothing is known of a nil one.
type State struct {
	File string
	Record
	// Applications has the ApplicationSets too.
	Applications []*Application
	Projects     []*manifest.Object
	Destinations []argocd.Destination

	configMaps map[string]*manifest.Object
}

// Application is a live Application or ApplicationSet.
type Application struct {
	// Object is its manifest, without what the server and the controllers keep in it.
	*manifest.Object
	// Owner is the set or the parent that has made it, such as "ApplicationSet fleet", or "".
	Owner string
	// IsApplied is set where kubectl or a like tool has applied it from a file.
	IsApplied bool
	// Sync is Synced, OutOfSync, Unknown or "". Revisions has the commit of each source that it was compared with.
	Sync      string
	Revisions []string
	Resources []Resource
}

// Resource is an object that an Application manages.
type Resource struct {
	Group, Kind, Namespace, Name string
	Hook, RequiresPruning        bool
}

// HoldsNodes reports whether the resource is a Cluster or a TanzuKubernetesCluster.
func (r Resource) HoldsNodes() bool {
	isCluster := r.Group == cluster.APIGroup && r.Kind == "Cluster"
	return isCluster || r.Kind == cluster.KindTKC
}

// NamespacesOfClusters are those in which the Application has a Cluster or a TanzuKubernetesCluster.
func (a *Application) NamespacesOfClusters() (namespaces []string) {
	for _, resource := range a.Resources {
		if resource.HoldsNodes() {
			namespaces = append(namespaces, resource.Namespace)
		}
	}
	return namespaces
}

// HasClustersOrApplications reports whether Argo CD lists one of either among the Application's resources.
func (a *Application) HasClustersOrApplications() bool {
	return slices.ContainsFunc(a.Resources, func(r Resource) bool {
		makesApplications := r.Group == "argoproj.io" && strings.HasPrefix(r.Kind, "Application")
		return makesApplications || r.HoldsNodes()
	})
}

// Parse reads a snapshot, a List of kubectl's, or the array that `argocd app list -o yaml` prints.
func Parse(name string, data []byte) (*State, error) {
	file, err := manifest.ParseValues(name, data)
	if err != nil {
		return nil, err
	}
	var objects []*manifest.Object
	isEmpty := true
	for _, document := range file.Documents {
		isEmpty = isEmpty && document.Value == nil
		objects = append(objects, objectsIn(document.Value, name)...)
	}
	if isEmpty {
		return nil, &manifest.Error{File: name, Message: "is empty; write it with `vks-cmp snapshot`"}
	}
	return New(name, objects)
}

func objectsIn(value manifest.Value, file string) (objects []*manifest.Object) {
	o := manifest.New(value, file)
	items, isArray := value.([]any)
	switch {
	case value == nil:
		return nil
	case strings.HasSuffix(o.GetKind(), "List"):
		items = o.List(manifest.At("items"))
	case !isArray:
		return []*manifest.Object{o}
	}
	for _, item := range items {
		one := manifest.New(item, file)
		// Argo CD's own API leaves out the kind.
		if one.GetKind() == "" && one.Has(cluster.Spec) {
			one.SetAPIVersion("argoproj.io/v1alpha1")
			one.SetKind("Application")
			if one.Has(appset.TemplatePath) {
				one.SetKind("ApplicationSet")
			}
		}
		objects = append(objects, one)
	}
	return objects
}

// New indexes objects.
func New(file string, objects []*manifest.Object) (*State, error) {
	s := &State{File: file, configMaps: map[string]*manifest.Object{}}
	names := map[string]bool{}
	for _, o := range objects {
		names[o.GetName()] = names[o.GetName()] || argocd.IsApplication(o)
	}
	for _, o := range objects {
		if err := s.add(o, names); err != nil {
			return nil, &manifest.Error{File: file, Message: err.Error() + "; write a snapshot of Argo CD with `vks-cmp snapshot`"}
		}
	}
	return s, nil
}

// add takes the names of all Applications.
func (s *State) add(o *manifest.Object, names map[string]bool) error {
	secretType, _ := o.Label(LabelSecretType)
	switch {
	case o.GetKind() == "" || o.GetName() == "":
		return errors.New("it holds something that has no kind or no name")
	case argocd.MakesApplications(o):
		app, err := newApplication(o, names)
		s.Applications = append(s.Applications, app)
		return err
	case argocd.IsProject(o):
		s.Projects = append(s.Projects, o)
	case o.Is("", "ConfigMap") && o.GetName() == RecordName:
		text := func(key string) string { return o.Spelling(manifest.At("data", key)) }
		if text("format") != format {
			return fmt.Errorf("it has format %q, and this vks-cmp reads format %s", text("format"), format)
		}
		s.Record = Record{Server: text("server"), Version: text("version"), Taken: text("taken")}
		s.HasDestinations = text("destinations") == "true"
	case o.Is("", "ConfigMap") && strings.HasPrefix(o.GetName(), "argocd-"):
		s.configMaps[o.GetName()] = o
	case o.Is("", "Secret") && secretType == "cluster":
		s.Destinations = append(s.Destinations, argocd.DestinationOf(o))
	default:
		return fmt.Errorf("it holds %s, which is nothing of Argo CD's", o.Title())
	}
	return nil
}

func newApplication(live *manifest.Object, names map[string]bool) (*Application, error) {
	status := manifest.At("status")
	app := &Application{Sync: live.Text(status.Field("sync", "status")), Revisions: live.Texts(status.Field("sync", "revisions"))}
	if revision := live.Text(status.Field("sync", "revision")); len(app.Revisions) == 0 && revision != "" {
		app.Revisions = []string{revision}
	}
	app.Owner, app.IsApplied = ownerOf(live, names), appliedBy(live) != ""
	for _, value := range live.List(status.Field("resources")) {
		item := manifest.New(value, "")
		text := func(key string) string { return item.Text(manifest.At(key)) }
		resource := Resource{Group: text("group"), Kind: text("kind"), Namespace: text("namespace"), Name: text("name")}
		resource.Hook, resource.RequiresPruning = item.Get(manifest.At("hook")) == true, item.Get(manifest.At("requiresPruning")) == true
		app.Resources = append(app.Resources, resource)
	}

	app.Object = live.Pick("apiVersion", "kind", "spec", "metadata name", "metadata namespace", "metadata finalizers", "metadata labels")
	for _, key := range manifest.Keys(live.Get(cluster.Annotations)) {
		if strings.HasPrefix(key, "argocd.argoproj.io/") || key == cluster.AnnotationManaged {
			app.Set(cluster.Annotations.Field(key), live.Get(cluster.Annotations.Field(key)))
		}
	}
	if _, hasSpec := app.Get(cluster.Spec).(map[string]any); !hasSpec {
		return app, fmt.Errorf("its %s has no spec", live.Title())
	}
	return app, nil
}

func ownerOf(live *manifest.Object, names map[string]bool) string {
	for _, owner := range live.List(cluster.Metadata.Field("ownerReferences")) {
		if reference := manifest.New(owner, ""); reference.Text(manifest.At("kind")) == "ApplicationSet" {
			return "ApplicationSet " + reference.Text(manifest.At("name"))
		}
	}
	// Helm sets one of the labels that Argo CD may track by, so a name counts only if it is an Application's.
	if parent := (argocd.Install{}).TrackedBy(live); names[parent] && parent != live.GetName() {
		return "Application " + parent
	}
	return ""
}

// appliedBy names the tool that has applied an object from a file, or is "".
func appliedBy(live *manifest.Object) string {
	if tool, isSaved := live.Annotation(annotationAppliedBy); isSaved {
		return tool
	}
	if live.Has(cluster.Annotations.Field(cluster.AnnotationLastApplied)) {
		return "kubectl"
	}
	for _, entry := range live.List(cluster.Metadata.Field("managedFields")) {
		claim := manifest.New(entry, "")
		manager := claim.Text(manifest.At("manager"))
		if claim.Text(manifest.At("operation")) == "Apply" || manager == "helm" {
			return manager
		}
	}
	return ""
}

// ConfigMap is argocd-cm or argocd-cmd-params-cm, or nil.
func (s *State) ConfigMap(name string) *manifest.Object {
	if s == nil {
		return nil
	}
	return s.configMaps[name]
}

// KnownDestinations are all that Argo CD has. areKnown is false where the snapshot does not tell them.
func (s *State) KnownDestinations() (destinations []argocd.Destination, areKnown bool) {
	if s == nil {
		return nil, false
	}
	return s.Destinations, s.HasDestinations || len(s.Destinations) > 0
}
