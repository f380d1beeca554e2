// Package appset makes the Applications of an ApplicationSet as its controller does, as far as Git tells them.
package appset

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/bounded"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// Where an ApplicationSet keeps its layers.
var (
	TemplatePath      = manifest.At("spec", "template")
	TemplatePatchPath = manifest.At("spec", "templatePatch")
	GeneratorsPath    = manifest.At("spec", "generators")
)

// Instance is an Application, written or generated.
type Instance struct {
	argocd.Application
	// Generator indexes spec.generators.
	Generator int
	// GeneratorFile is the file from which a Git generator took its parameters, from the repository's root, or "".
	GeneratorFile string
	// Wildcard is set where placeholders in a path were matched against the work tree.
	Wildcard bool
	// HasUnresolvedValues is set where a source's option kept a placeholder, so that what it renders is not exact.
	HasUnresolvedValues bool
	// HasHiddenValues is set beside that where the cause is a value that a snapshot has left out.
	HasHiddenValues bool
	// NeedsLiveGenerator is set where only a live generator tells whether it exists. TemplateOnly is set where
	// the generator gives no result, and the instance only shows what the template would make.
	NeedsLiveGenerator, TemplateOnly bool
}

// Repository is where Git generators read.
type Repository interface {
	// At returns the files of a revision. isHeld is false for the address of another repository.
	At(url, revision string) (files Files, isHeld bool)
	// Parameter is a key of argocd-cmd-params-cm, or "" where that is not known.
	Parameter(key string) string
	// Destinations are the clusters that Argo CD knows. areKnown is false where nothing tells them.
	Destinations() (destinations []argocd.Destination, areKnown bool)
}

// Files are those of one revision. Their paths have slashes, and start at the repository's root.
type Files interface {
	List() (Listing, error)
	Load(path string) (*manifest.File, error)
}

// Listing is all that a revision holds.
type Listing struct {
	// Dirs has those in submodules too, and Files does not, since Argo CD asks Git for the files and the disk for the directories.
	Dirs, Files []string
	// Unavailable has, by its path, why what stands below a directory is not known.
	Unavailable map[string]error
}

// Expansion is what an Application or an ApplicationSet stands for.
type Expansion struct {
	Instances []Instance
	// IsLive is set where a generator needs a cluster, a service or another repository, so that Git does not tell all.
	IsLive bool
	// ReadsDestinations is set where it has a clusters generator.
	ReadsDestinations bool
}

type expansion struct {
	ctx        context.Context
	repository Repository
	version    argoversion.Version
	set        *manifest.Object
	goTemplate bool
	isLive     bool

	readsDestinations bool
}

// Expand returns an Application itself, or the Applications of an ApplicationSet as far as Git tells them:
// list, Git, matrix and merge generators are run. An error is one that Argo CD reports too.
// Where only some names are at fault, the other Applications come with it, since Argo CD goes on with those.
func Expand(ctx context.Context, o *manifest.Object, repository Repository, version argoversion.Version) (Expansion, error) {
	if !argocd.IsApplicationSet(o) {
		app := argocd.Application{Object: o}
		if err := app.Validate(); err != nil {
			return Expansion{}, err
		}
		return Expansion{Instances: []Instance{AsInstance(o)}}, nil
	}
	if manifest.New(o.Get(TemplatePath), "").Object == nil {
		return Expansion{}, o.Errorf(TemplatePath, "has no spec.template")
	}
	e := &expansion{ctx: ctx, repository: repository, version: version, set: o}
	e.goTemplate = o.Get(manifest.At("spec", "goTemplate")) == true
	generators := o.List(GeneratorsPath)
	if len(generators) == 0 {
		generators = []manifest.Value{nil}
	}
	var instances []Instance
	for i, generator := range generators {
		found, err := e.expandGenerator(generator, i)
		if err != nil {
			return Expansion{}, err
		}
		instances = append(instances, found...)
	}
	instances, err := e.withValidNames(instances)
	return Expansion{instances, e.isLive, e.readsDestinations}, err
}

func (e *expansion) expandGenerator(generator manifest.Value, index int) (instances []Instance, err error) {
	results, err := e.generate(manifest.New(generator, e.set.File), 0)
	if err != nil {
		return nil, e.refusal(GeneratorsPath, err)
	}
	templateOnly := len(results) == 0
	if templateOnly {
		results = []parameters{{liveKey: true}}
	}
	template := Overlay(manifest.New(e.set.Get(TemplatePath), e.set.File), GeneratorTemplate(generator))
	for _, result := range results {
		found, err := e.instantiate(template, result, index)
		if err != nil {
			return nil, err
		}
		for _, one := range found {
			one.TemplateOnly = templateOnly
			instances = append(instances, one)
		}
	}
	return instances, nil
}

// refusal is the error of a set at which the controller stops. It then neither changes nor deletes an Application.
func (e *expansion) refusal(path manifest.Path, cause error) error {
	if errors.As(cause, new(*bounded.UnfinishedError)) {
		return e.set.Errorf(path, "%v", cause)
	}
	return e.set.Errorf(path, "Argo CD stops at this set: %v", cause)
}

// withValidNames leaves out each Application whose name Argo CD refuses, and returns the error of the first.
func (e *expansion) withValidNames(instances []Instance) (valid []Instance, err error) {
	seen := map[string]bool{}
	for _, one := range instances {
		fault := ""
		switch name := one.GetName(); {
		case one.NeedsLiveGenerator:
		case manifest.Placeholder.MatchString(name):
			fault = "no parameter fills the name " + name + "; a name with a leading dot needs goTemplate: true"
		case len(validation.IsDNS1123Subdomain(name)) > 0:
			fault = fmt.Sprintf("%q is not a valid name for an Application", name)
		case seen[name]:
			fault = "two of its Applications get the name " + name
		default:
			seen[name] = true
		}
		if fault == "" {
			valid = append(valid, one)
		} else if err == nil {
			err = e.set.Errorf(slices.Concat(TemplatePath, cluster.NamePath), "Argo CD refuses an Application of this set: %s", fault)
		}
	}
	return valid, err
}

func (e *expansion) instantiate(template *manifest.Object, result parameters, generator int) ([]Instance, error) {
	filled, err := e.fill(template.Object, result)
	if err != nil {
		return nil, e.refusal(TemplatePath, err)
	}
	o := manifest.New(filled, e.set.File)
	preservesResources := e.set.Get(manifest.At("spec", "syncPolicy", "preserveResourcesOnDeletion")) == true
	if len(o.List(argocd.FinalizersPath)) == 0 && !preservesResources {
		o.Set(argocd.FinalizersPath, []any{argocd.ResourcesFinalizer})
	}
	o, patchInDoubt, err := e.applyTemplatePatch(o, result)
	if err != nil {
		return nil, e.refusal(TemplatePatchPath, err)
	}
	o.SetAPIVersion(e.set.GetAPIVersion())
	o.SetKind("Application")
	instance := Instance{Application: argocd.Application{Object: o}, Generator: generator, NeedsLiveGenerator: result.isLive()}
	instance.GeneratorFile = e.fileOf(result)
	if err := instance.Validate(); err != nil {
		return nil, e.set.Errorf(TemplatePath, "%s", strings.TrimPrefix(err.Error(), e.set.File+": "))
	}
	if !result.isLive() {
		return []Instance{withoutHiddenValues(instance)}, nil
	}

	instance.HasUnresolvedValues = result[overriddenKey] == true || patchInDoubt
	instances, err := e.matchPlaceholders(instance)
	for i := range instances {
		instances[i].fillUnresolvedValues()
	}
	return instances, err
}

// applyTemplatePatch is a strategic merge. isInDoubt is set where a live generator decides what the patch says.
func (e *expansion) applyTemplatePatch(app *manifest.Object, result parameters) (_ *manifest.Object, isInDoubt bool, err error) {
	text, err := e.fillText(e.set.Text(TemplatePatchPath), result)
	if text == "" || err != nil {
		return app, false, err
	}
	_, patch, err := ParseTemplatePatch(text)
	switch {
	case err != nil && result.isLive():
		return app, true, nil
	case err != nil:
		// The cause may repeat a value.
		return nil, false, errors.New("its templatePatch does not render a YAML mapping")
	}
	patched, err := manifest.MergePatch(app, patch)
	if err != nil {
		return nil, false, err
	}
	// Of an Application's lists, only this one merges.
	if patched.Has(argocd.FinalizersPath) {
		added := syncoption.Without(patched.Texts(argocd.FinalizersPath), app.GetFinalizers()...)
		patched.SetFinalizers(append(added, app.GetFinalizers()...))
	}
	if project := manifest.At("spec", "project"); app.Has(project) {
		patched.Set(project, app.Get(project))
	}
	return patched, manifest.ControlLine.MatchString(text) && patch.Has(argocd.SourcePath), nil
}

// matchPlaceholders gives one Instance for each path of the work tree that the
// placeholders in a source's path or values files can stand for.
func (e *expansion) matchPlaceholders(instance Instance) ([]Instance, error) {
	for _, source := range instance.Sources() {
		patterns := []string{source.Path()}
		for _, file := range source.ValueFiles() {
			if ref, rest := render.SplitBorrowed(file); ref != "" {
				file = path.Clean(rest)
			} else if !strings.HasPrefix(file, "/") {
				file = path.Join(source.Path(), file)
			}
			patterns = append(patterns, strings.TrimPrefix(file, "/"))
		}
		for i, pattern := range patterns {
			placeholders := manifest.Placeholder.FindAllString(pattern, -1)
			if len(placeholders) == 0 {
				continue
			}
			files, isHeld := e.repository.At(source.RepoURL(), source.TargetRevision())
			if !isHeld && i == 0 {
				continue
			} else if !isHeld {
				// The values of another repository's chart may be lent by this one.
				files, _ = e.repository.At("", "")
			}
			listing, err := files.List()
			if err != nil {
				return nil, err
			}
			candidates := listing.Files
			if i == 0 {
				candidates = listing.Dirs
			}
			if instances, err := e.bind(instance, pattern, placeholders, candidates); len(instances) > 0 || err != nil {
				return instances, err
			}
		}
	}
	return []Instance{instance}, nil
}

func (e *expansion) bind(instance Instance, pattern string, placeholders, candidates []string) ([]Instance, error) {
	literals := manifest.Placeholder.Split(path.Clean(pattern), -1)
	for i := range literals {
		literals[i] = regexp.QuoteMeta(literals[i])
	}
	matcher := regexp.MustCompile("^" + strings.Join(literals, "([^/{]+)") + "$")
	var instances []Instance
	for _, candidate := range candidates {
		match := matcher.FindStringSubmatch(candidate)
		if len(match) != len(placeholders)+1 || isHidden(candidate) {
			continue
		}
		var pairs []string
		for i, placeholder := range placeholders {
			pairs = append(pairs, placeholder, match[i+1])
		}
		bound := instance
		bound.Wildcard = true
		bound.Object = manifest.New(mapTexts(instance.Content(), strings.NewReplacer(pairs...).Replace), instance.File)
		found, err := e.matchPlaceholders(bound)
		if err != nil {
			return nil, err
		}
		instances = append(instances, found...)
	}
	return instances, nil
}

// AsInstance takes an Application that is not generated here.
func AsInstance(o *manifest.Object) Instance {
	return withoutHiddenValues(Instance{Application: argocd.Application{Object: o}})
}

// withoutHiddenValues puts a word in the place of each value that a snapshot has left out, so that a chart still renders.
func withoutHiddenValues(instance Instance) Instance {
	if !cluster.HasMarker(instance.Get(cluster.Spec)) {
		return instance
	}
	fill := func(text string) string { return strings.ReplaceAll(text, cluster.Marker, UnresolvedWord) }
	instance.Object = manifest.New(mapTexts(instance.Content(), fill), instance.File)
	instance.HasUnresolvedValues, instance.HasHiddenValues = true, true
	return instance
}

// UnresolvedWord stands in an Application for a value that only a live generator knows.
const UnresolvedWord = "unknown"

// fillUnresolvedValues puts a word in the place of what only a live generator knows, so that a chart still renders.
func (i *Instance) fillUnresolvedValues() {
	fill := func(text string) string { return manifest.Placeholder.ReplaceAllString(text, UnresolvedWord) }
	for _, source := range i.Sources() {
		for _, block := range append([]string{"plugin"}, render.TypeBlocks...) {
			if options := source.Get(manifest.At(block)); options != nil {
				filled := mapTexts(options, fill)
				i.HasUnresolvedValues = i.HasUnresolvedValues || !manifest.Equal(filled, options)
				source.Set(manifest.At(block), filled)
			}
		}
	}
	if name := manifest.At("metadata", "name"); manifest.Placeholder.MatchString(i.Text(name)) {
		// It is a chart's default release name.
		i.Set(name, fill(i.Text(name)))
		i.HasUnresolvedValues = i.HasUnresolvedValues ||
			slices.ContainsFunc(i.Sources(), func(s render.Source) bool { return s.Has(manifest.At("helm")) })
	}
	if namespace := manifest.At("spec", "destination", "namespace"); manifest.Placeholder.MatchString(i.Text(namespace)) {
		i.Remove(namespace)
	}
}
