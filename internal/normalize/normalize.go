// Package normalize makes the changes that let Argo CD apply a VKS Cluster safely.
// It changes no variable, version or class, and its own output is a fixed point.
package normalize

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/params"
	"github.com/vks-cmp/vks-cmp/internal/release"
	"github.com/vks-cmp/vks-cmp/internal/snapshot"
)

// Options are generate's own flags.
type Options struct {
	// Snapshot may be nil.
	Snapshot *snapshot.Snapshot
	OS       release.Selector
	Protect  bool
	Strict   bool
	// Namespace is that of Clusters which name none, if known.
	Namespace string
	// ForFiles leaves out the computed annotations, which would go stale in Git.
	ForFiles bool
}

// NewOptions reads the options from parameters, with load for the snapshot.
func NewOptions(values params.Values, load func(path string) (*snapshot.Snapshot, error)) (options Options, err error) {
	options = Options{Protect: values.On(params.Protect), Strict: values.On(params.Strict)}
	if text := values.Text(params.OS); text != "" {
		if options.OS, err = release.ParseOS(text); err != nil {
			return options, fmt.Errorf("--os: %w", err)
		}
	}
	if path := values.Text(params.Snapshot); path != "" {
		options.Snapshot, err = load(path)
	}
	return options, err
}

// Result is a source's objects as Argo CD should get them.
type Result struct {
	// Objects are in the order given. Clusters are copies; the others are the same objects.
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
	for _, one := range manifest.InParallel(objects, options.normalize) {
		result.Objects, result.Warnings, faults = append(result.Objects, one.object), append(result.Warnings, one.warnings...), append(faults, one.err)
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
	declared, ok := cluster.From(object)
	if !ok || !declared.IsVKS() {
		return normalized{object: object}
	}
	c := declared.Copy()
	cluster.Strip(c.Object, cluster.Server)
	quoteSwitches(c)
	warnings, err := o.widen(c)
	result := normalized{object: c.Object, err: errors.Join(err, setSyncOptions(c, o.Protect))}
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
	if err := argocd.CheckNotSnapshot(objects); err != nil {
		return err
	}
	var faults []error
	seen := map[string]*manifest.Object{}
	for _, o := range objects {
		if path := cluster.MarkerPath(o.Object); path != nil {
			faults = append(faults, o.Errorf(path, "%s is a snapshot's marker for a secret, and would overwrite the real value; remove the field", path))
		}
		faults = append(faults, cluster.CheckRecognition(o), argocd.CheckKind(o))
		c, ok := cluster.From(o)
		if !ok || !c.IsVKS() {
			continue
		}
		faults = append(faults, c.Validate())
		key := c.Name()
		if c.GetNamespace() == "" && namespace != "" {
			key = namespace + "/" + key
		}
		if first := seen[key]; first != nil {
			faults = append(faults, c.Errorf(nil, "is declared twice, first at %s; Argo CD would apply only one", manifest.Place(first.Place(nil))))
		}
		seen[key] = o
	}
	return errors.Join(faults...)
}

// quoteSwitches turns an unquoted true of our own annotations into the text that Kubernetes needs.
func quoteSwitches(c *cluster.Cluster) {
	paths := []manifest.Path{cluster.Annotations.Field(cluster.AnnotationManaged), cluster.Annotations.Field(cluster.AnnotationKeepImage)}
	for _, group := range c.Groups() {
		paths = append(paths, group.Path.Field("metadata", "annotations", cluster.AnnotationKeepImage))
	}
	for _, path := range paths {
		if on, isBool := c.Get(path).(bool); isBool {
			c.Set(path, strconv.FormatBool(on))
		}
	}
}

// Hazard says why a sync option must not reach a Cluster, or is "".
func Hazard(option string) string {
	switch option {
	case argocd.Replace:
		return "replaces the whole Cluster, which drops the variables that the Supervisor wrote and replaces its nodes"
	case argocd.Force:
		return "deletes the Cluster and creates it again when an apply fails"
	case argocd.NoServerSideApply:
		return "applies client-side, which drops the variables that the Supervisor wrote and replaces its nodes"
	}
	return ""
}

func setSyncOptions(c *cluster.Cluster, protect bool) error {
	path := cluster.Annotations.Field(cluster.AnnotationSyncOptions)
	own := c.SyncOptions()
	for _, option := range own {
		if hazard := Hazard(option); hazard != "" {
			return c.Errorf(path, "the sync option %s %s; remove it", option, hazard)
		}
	}
	if options := SyncOptions(own, protect); !slices.Equal(options, own) {
		c.Set(path, strings.Join(options, ","))
	}
	return nil
}

// SyncOptions merges the options that a Cluster needs into its own.
func SyncOptions(own []string, protect bool) []string {
	options := argocd.SetOption(own, argocd.ServerSideApply)
	for _, action := range []string{"Prune", "Delete"} {
		// The user's own =false is the stronger protection.
		if protect && !slices.Contains(own, action+"=false") {
			options = argocd.SetOption(options, action+"=confirm")
		}
	}
	return options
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
	declared := map[string]any{"spec": c.Get(manifest.At("spec"))}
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
