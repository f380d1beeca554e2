package cluster

import (
	"errors"
	"regexp"
	"slices"
	"strconv"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

var unexpanded = regexp.MustCompile(`\$\{[^}]*\}?|\$\(?[A-Z_]+\)?|\{\{.*?\}\}`)

// Validate reports each slip that would make the Cluster mean something else than it seems to.
func (c *Cluster) Validate() error {
	var faults []error
	fault := func(path manifest.Path, format string, args ...any) {
		faults = append(faults, c.Errorf(path, format, args...))
	}
	if c.GetName() == "" {
		fault(manifest.At("metadata"), "metadata.name is missing or is not text")
	}
	if _, isText := c.Get(VersionPath).(string); !isText && c.Has(VersionPath) {
		fault(VersionPath, "the version is read as a number; write it with its v, such as v%s", c.Spelling(VersionPath))
	} else if found := unexpanded.FindString(c.Text(VersionPath)); found != "" {
		fault(VersionPath, "the version holds the unexpanded variable %s; substitute it before rendering", found)
	}
	lists, metadata := []manifest.Path{Variables, Pools}, []manifest.Path{Annotations, Labels}
	selectors := []manifest.Path{ReleaseSelectorPath}
	for _, group := range c.Groups() {
		lists = append(lists, group.Overrides())
		metadata = append(metadata, group.Path.Field("metadata", "annotations"), group.Path.Field("metadata", "labels"))
		selectors = append(selectors, group.SelectorPath())
		if _, isNumber := group.Replicas(); !isNumber && c.Has(group.ReplicasPath()) {
			fault(group.ReplicasPath(), "the replicas of %s must be a whole number, without quotes", group.Title())
		}
	}
	for _, path := range selectors {
		if found := unexpanded.FindString(c.Text(path)); found != "" {
			fault(path, "the selector holds the unexpanded variable %s; substitute it before rendering", found)
		} else if _, err := release.ParseSelector(c.Text(path)); err != nil {
			fault(path, "%v", err)
		}
	}
	for _, path := range lists {
		faults = append(faults, c.validateList(path))
	}
	for _, path := range metadata {
		faults = append(faults, c.validateMetadata(path))
	}
	return errors.Join(faults...)
}

func (c *Cluster) validateList(path manifest.Path) error {
	items, isList := c.Get(path).([]any)
	names := itemNames(items)
	isOtherShape := !isList && c.Has(path)
	if isOtherShape || len(names) != len(items) {
		return c.Errorf(path, "%s must be a list whose items each have a name", path)
	}
	for i, name := range names {
		if _, isText := c.Get(path.Named(name).Field("name")).(string); !isText {
			return c.Errorf(
				path.Named(name),
				"the name %s in %s is not read as text; quote it",
				c.Spelling(path.Named(name).Field("name")),
				path,
			)
		}
		if slices.Contains(names[:i], name) && !c.Has(path.Named(name).Field("definitionFrom")) {
			return c.Errorf(path.Named(name), "%s lists %q twice; server-side apply refuses that", path, name)
		}
	}
	return nil
}

func (c *Cluster) validateMetadata(path manifest.Path) error {
	entries, isMapping := c.Get(path).(map[string]any)
	if !isMapping && c.Has(path) {
		return c.Errorf(path, "%s must be a mapping", path)
	}
	for _, key := range manifest.Keys(entries) {
		text, _ := manifest.Scalar(entries[key])
		_, isText := entries[key].(string)
		if key == AnnotationManaged || key == AnnotationKeepImage {
			if _, err := strconv.ParseBool(text); err != nil {
				return c.Errorf(path.Field(key), `%s must be "true" or "false"`, key)
			}
		} else if !isText && entries[key] != nil {
			return c.Errorf(path.Field(key), "the value of %s is not read as text; quote it", path.Field(key))
		}
	}
	return nil
}

// CheckRecognition reports what would keep IsVKS from seeing a Cluster for what it is meant to be.
func CheckRecognition(o *manifest.Object) error {
	if o.Group() == APIGroup && o.Has(Topology) && o.GetKind() != "Cluster" {
		return o.Errorf(manifest.At("kind"), "only a Cluster has spec.topology; is the kind misspelled?")
	}
	text, present := o.Annotation(AnnotationManaged)
	if !present || !o.Is(APIGroup, "Cluster") {
		return nil
	}
	managed, err := strconv.ParseBool(text)
	if err != nil {
		return o.Errorf(Annotations.Field(AnnotationManaged), `%s must be "true" or "false"`, AnnotationManaged)
	}
	if _, isTopology := From(o); managed && !isTopology {
		return o.Errorf(
			Annotations.Field(AnnotationManaged),
			"vks-cmp manages only v1beta1 and v1beta2 Clusters that have spec.topology",
		)
	}
	return nil
}

// FindMisplacedTopology finds where a Cluster that is not recognised shows VKS's topology all the same:
// at another depth, under another key, or in an API version that does not exist.
func FindMisplacedTopology(o *manifest.Object) (path manifest.Path, found bool) {
	if _, isDecided := o.Annotation(AnnotationManaged); isDecided || !o.Is(APIGroup, "Cluster") || IsVKSCluster(o) {
		return nil, false
	}
	return findTopology(o, nil, o.Object)
}

func findTopology(o *manifest.Object, path manifest.Path, value manifest.Value) (manifest.Path, bool) {
	if items, isList := value.([]any); isList {
		return path, slices.ContainsFunc(items, func(item any) bool {
			_, found := findTopology(o, path, item)
			return found || manifest.New(item, "").Text(manifest.At("name")) == "vmClass"
		})
	}
	trial := &Cluster{manifest.New(nil, "")}
	trial.Set(Topology, value)
	if trial.IsVKS() {
		return path, true
	}
	for _, key := range manifest.Keys(value) {
		inner, _ := manifest.At(key).Lookup(value)
		if slices.Contains([]string{"status", "labels", "annotations", "managedFields"}, key) {
			continue
		}
		if deeper, found := findTopology(o, path.Field(key), inner); found {
			return deeper, true
		}
	}
	return nil, false
}
