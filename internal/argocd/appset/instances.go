// Package appset makes the Applications of an ApplicationSet as its controller does, as far as Git tells them.
package appset

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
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
	// Wildcard is set where placeholders in a path were matched against the work tree.
	Wildcard bool
	// HasUnresolvedValues is set where a source's option kept a placeholder, so that what it renders is not exact.
	HasUnresolvedValues bool
	// NeedsLiveGenerator is set where only a live generator tells whether it exists. TemplateOnly is set where
	// the generator gives no result, and the instance only shows what the template would make.
	NeedsLiveGenerator, TemplateOnly bool
}

// WorkTree is the repository that Git generators read. Its paths have slashes, and start at its root.
type WorkTree interface {
	List() (dirs, files []string, err error)
	// Holds reports whether a repository's address may be that of the work tree.
	Holds(url string) bool
	Load(path string) (*manifest.File, error)
}

type expansion struct {
	tree       WorkTree
	set        *manifest.Object
	goTemplate bool
	templates  map[string]*template.Template
}

// Instances returns an Application itself, or the Applications of an ApplicationSet as
// far as the work tree tells them: list, Git, matrix and merge generators are run.
func Instances(o *manifest.Object, tree WorkTree) ([]Instance, error) {
	if !argocd.IsApplicationSet(o) {
		app := argocd.Application{Object: o}
		if err := app.Validate(); err != nil {
			return nil, err
		}
		return []Instance{{Application: app}}, nil
	}
	base := manifest.New(o.Get(TemplatePath), o.File)
	if base.Object == nil {
		return nil, o.Errorf(TemplatePath, "has no spec.template")
	}
	e := &expansion{
		tree:       tree,
		set:        o,
		goTemplate: o.Get(manifest.At("spec", "goTemplate")) == true,
		templates:  map[string]*template.Template{},
	}
	generators := o.List(GeneratorsPath)
	if len(generators) == 0 {
		generators = []manifest.Value{nil}
	}
	var instances []Instance
	for i, generator := range generators {
		results, err := e.generate(manifest.New(generator, o.File))
		if err != nil {
			return nil, o.Errorf(GeneratorsPath, "%v", err)
		}
		imagined := len(results) == 0
		if imagined {
			results = []parameters{{liveKey: true}}
		}
		merged := Overlay(base, GeneratorTemplate(generator))
		for _, result := range results {
			found, err := e.instantiate(merged, result, i)
			if err != nil {
				return nil, err
			}
			for _, one := range found {
				one.TemplateOnly = imagined
				instances = append(instances, one)
			}
		}
	}
	return instances, nil
}

func (e *expansion) instantiate(merged *manifest.Object, result parameters, generator int) ([]Instance, error) {
	o := manifest.New(e.fill(merged.Object, result), e.set.File)
	patchInDoubt := false
	if text := e.set.Text(TemplatePatchPath); text != "" {
		filled := e.fillText(text, result)
		_, patch, err := ParseTemplatePatch(filled)
		patchInDoubt = err != nil || manifest.ControlLine.MatchString(filled) && patch.Has(argocd.SourcePath)
		if err == nil {
			if o, err = manifest.MergePatch(o, patch); err != nil {
				return nil, e.set.Errorf(TemplatePatchPath, "%v", err)
			}
		}
	}
	o.SetAPIVersion(e.set.GetAPIVersion())
	o.SetKind("Application")
	if len(o.List(argocd.FinalizersPath)) == 0 &&
		e.set.Get(manifest.At("spec", "syncPolicy", "preserveResourcesOnDeletion")) != true {
		o.Set(argocd.FinalizersPath, []any{argocd.ResourcesFinalizer})
	}
	app := argocd.Application{Object: o}
	if err := app.Validate(); err != nil {
		return nil, e.set.Errorf(TemplatePath, "%s", strings.TrimPrefix(err.Error(), e.set.File+": "))
	}
	instances, err := e.matchPlaceholders(
		Instance{
			Application:         app,
			Generator:           generator,
			NeedsLiveGenerator:  result.isLive(),
			HasUnresolvedValues: result[overriddenKey] == true || patchInDoubt,
		},
	)
	for i := range instances {
		instances[i].fillUnresolvedValues()
	}
	return instances, err
}

// matchPlaceholders gives one Instance for each path of the work tree that the
// placeholders in a source's path or values files can stand for.
func (e *expansion) matchPlaceholders(instance Instance) ([]Instance, error) {
	for _, source := range instance.Sources() {
		patterns := []string{source.Path()}
		for _, file := range source.WithLocalValues().ValueFiles() {
			if !strings.HasPrefix(file, "/") {
				file = path.Join(source.Path(), file)
			}
			patterns = append(patterns, strings.TrimPrefix(file, "/"))
		}
		for i, pattern := range patterns {
			placeholders := manifest.Placeholder.FindAllString(pattern, -1)
			if len(placeholders) == 0 {
				continue
			}
			dirs, candidates, err := e.tree.List()
			if err != nil {
				return nil, err
			}
			if i == 0 {
				candidates = dirs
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
