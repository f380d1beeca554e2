// Package normalize makes the changes that let Argo CD apply a VKS Cluster safely.
// It changes no variable, version or class, and its own output is a fixed point.
package normalize

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// Options are generate's own flags.
type Options struct {
	// Snapshot may be nil.
	Snapshot   *snapshot.Snapshot
	OS         release.Selector
	Protection Protection
	Strict     bool
	// Namespace is that of Clusters which name none, if known.
	Namespace string

	// ForFiles leaves out the computed annotations, which would go stale in Git.
	ForFiles bool
}

// NewOptions reads the options from parameters, with load for the snapshot.
func NewOptions(values pluginspec.Values, load func(path string) (*snapshot.Snapshot, error)) (options Options, err error) {
	options = Options{Protection: newProtection(values), Strict: values.On(pluginspec.Strict)}
	if text := values.Text(pluginspec.OS); text != "" {
		if options.OS, err = release.ParseOS(text); err != nil {
			return options, fmt.Errorf("--os: %w", err)
		}
	}
	if path := values.Text(pluginspec.Snapshot); path != "" {
		options.Snapshot, err = load(path)
	}
	return options, err
}

// Result is a source's objects as Argo CD should get them.
type Result struct {
	// Objects are in the order given. Those that change are copies; the others are the same objects.
	Objects []*manifest.Object
	// Warnings each start with a place.
	Warnings []string
}

// Objects normalizes each VKS Cluster among the objects of one source.
func Objects(objects []*manifest.Object, options Options) (Result, error) {
	if err := Validate(objects, options.Namespace); err != nil {
		return Result{}, err
	}
	if err := options.CheckOS(cluster.Select(objects)); err != nil {
		return Result{}, err
	}
	var result Result
	var faults []error
	for _, one := range parallel.Map(objects, options.normalize) {
		result.Objects = append(result.Objects, one.object)
		result.Warnings = append(result.Warnings, one.warnings...)
		faults = append(faults, one.err)
	}
	if err := errors.Join(faults...); err != nil {
		return Result{}, err
	}
	return result, nil
}

type normalized struct {
	object   *manifest.Object
	warnings []string
	err      error
}

func (o Options) normalize(object *manifest.Object) normalized {
	if cluster.IsTKC(object) && !o.Protection.Off {
		tkc := object.Copy()
		setOptions(tkc, o.Protection.addTo(cluster.SyncOptions(tkc)))
		return normalized{object: tkc}
	}
	declared, ok := cluster.From(object)
	if !ok || !declared.IsVKS() {
		return normalized{object: object}
	}
	c := declared.Copy()
	cluster.Strip(c.Object, cluster.IsByServer)
	quoteSwitches(c)
	dropEmptyKeys(cluster.Spec, c.Get(cluster.Spec))
	warnings, err := o.widen(c)
	result := normalized{object: c.Object, err: errors.Join(err, o.setSyncOptions(c))}
	for _, warning := range warnings {
		result.warnings = append(result.warnings, c.Errorf(warning.path, "%s", warning.text).Error())
	}
	if !o.ForFiles {
		annotate(c, warnings, o.Snapshot.Class(c))
	}
	return result
}

// Validate reports whatever in a source's objects would lose or confuse a Cluster.
func Validate(objects []*manifest.Object, namespace string) error {
	if i := slices.IndexFunc(objects, snapshot.IsRecord); i >= 0 {
		return render.SnapshotSelected(objects[i].File)
	}
	faults := parallel.Map(objects, validateObject)
	seen := map[string]*manifest.Object{}
	for _, c := range cluster.Select(objects) {
		name := manifest.JoinName(cmp.Or(c.GetNamespace(), namespace), c.GetName())
		if first := seen[name]; first != nil {
			faults = append(
				faults,
				c.Errorf(nil, "is declared twice, first at %s; Argo CD would apply only one", manifest.Place(first.Place(nil))),
			)
		}
		seen[name] = c.Object
	}
	return errors.Join(faults...)
}

func validateObject(o *manifest.Object) error {
	var faults []error
	if path := cluster.MarkerPath(o.Object); path != nil {
		faults = append(
			faults,
			o.Errorf(path, "%s is a snapshot's marker for a secret, and would overwrite the real value; remove the field", path),
		)
	}
	faults = append(faults, cluster.CheckRecognition(o), CheckApplicationKind(o))
	if c, ok := cluster.From(o); ok && c.IsVKS() {
		faults = append(faults, c.Validate())
	} else if cluster.IsTKC(o) {
		faults = append(faults, cluster.ValidateTKC(o))
	}
	return errors.Join(faults...)
}

// CheckApplicationKind reports an object that has an Application's fields and another kind.
func CheckApplicationKind(o *manifest.Object) error {
	spec := manifest.At("spec")
	hasSeveralSources := o.Has(spec.Field("sources")) && o.Has(spec.Field("destination"))
	hasSource := o.Has(spec.Field("source", "repoURL")) || hasSeveralSources
	if hasSource && o.Group() == "argoproj.io" && o.GetKind() != "Application" {
		return o.Errorf(manifest.At("kind"), "only an Application has a source; is the kind misspelled?")
	}
	return nil
}

// dropEmptyKeys removes the keys without a value, as a client-side apply does. A server-side apply would leave
// a null there, which the API server denies. An empty variable, label or annotation means something else.
func dropEmptyKeys(path manifest.Path, value manifest.Value) {
	if _, _, isVariable := cluster.SplitVariable(path); isVariable ||
		slices.Contains([]string{"labels", "annotations"}, path[len(path)-1].Field) {
		return
	}
	items, _ := value.([]any)
	for _, item := range items {
		dropEmptyKeys(path.ItemOf(item), item)
	}
	fields, _ := value.(map[string]any)
	for key, inner := range fields {
		if inner == nil {
			delete(fields, key)
		}
		dropEmptyKeys(path.Field(key), inner)
	}
}

// quoteSwitches turns an unquoted true of our own annotations into the text that Kubernetes needs.
func quoteSwitches(c *cluster.Cluster) {
	paths := []manifest.Path{
		cluster.Annotations.Field(cluster.AnnotationManaged),
		cluster.Annotations.Field(cluster.AnnotationKeepImage),
	}
	for _, group := range c.Groups() {
		paths = append(paths, group.Path.Field("metadata", "annotations", cluster.AnnotationKeepImage))
	}
	for _, path := range paths {
		if on, isBool := c.Get(path).(bool); isBool {
			c.Set(path, strconv.FormatBool(on))
		}
	}
}

func (o Options) setSyncOptions(c *cluster.Cluster) error {
	if path := cluster.HookPath(c.Object); path != nil {
		return c.Errorf(path, "the annotation %s %s; remove it", path[len(path)-1].Field, syncoption.HookHazard)
	}
	own := cluster.SyncOptions(c.Object)
	for _, option := range own {
		if hazard := syncoption.Hazard(option); hazard != "" {
			return c.Errorf(cluster.SyncOptionsPath, "the sync option %s %s; remove it", option, hazard)
		}
	}
	setOptions(c.Object, o.Protection.addTo(syncoption.Set(own, syncoption.ServerSideApply)))
	return nil
}

func setOptions(o *manifest.Object, options []string) {
	if !slices.Equal(options, cluster.SyncOptions(o)) {
		o.Set(cluster.SyncOptionsPath, strings.Join(options, ","))
	}
}

func annotate(c *cluster.Cluster, warnings []warning, class *cluster.Class) {
	c.Set(cluster.Annotations.Field(cluster.AnnotationDigest), digest(c))
	c.Set(cluster.Annotations.Field(cluster.AnnotationIgnore), manifest.Compact(c.VariableRules(c.Generation(class))))
	c.Remove(cluster.Annotations.Field(cluster.AnnotationWarnings))
	var texts []string
	for _, warning := range warnings {
		texts = append(texts, warning.text)
	}
	if texts != nil {
		c.Set(cluster.Annotations.Field(cluster.AnnotationWarnings), strings.Join(texts, "\n"))
	}
}

// digest changes with every edit in Git. Argo CD always compares it, so an edit that
// its diff would miss still makes the Application OutOfSync.
func digest(c *cluster.Cluster) string {
	declared := map[string]any{"spec": c.Get(cluster.Spec)}
	for _, path := range []manifest.Path{cluster.Annotations, cluster.Labels} {
		entries := map[string]any{}
		for _, key := range manifest.Keys(c.Get(path)) {
			computed := key == cluster.AnnotationDigest || key == cluster.AnnotationIgnore || key == cluster.AnnotationWarnings
			if !computed && !strings.HasPrefix(key, "argocd.argoproj.io/") {
				entries[key] = c.Get(path.Field(key))
			}
		}
		declared[path[1].Field] = entries
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(manifest.Compact(declared))))
}
