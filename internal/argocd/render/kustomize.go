package render

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/process"
)

func (j *job) renderKustomize(ctx context.Context) error {
	options, err := j.buildOptions()
	if err != nil {
		return err
	}
	kustomize := process.Find("kustomize")
	if kustomize == "" {
		return j.missing("kustomize")
	}
	r := &kustomizationReader{job: j, build: options, seen: map[visit]bool{}, remotes: map[string]*mount{}}
	dir := r.addMount(j.dir.Root(), "repo").root.Join(j.dir.Name())
	if err := r.readDir(ctx, dir, use{}); err != nil {
		return err
	}
	edits, err := j.kustomizeEdits()
	if err != nil {
		return err
	}
	helmFlags, err := r.helmFlags(ctx)
	if err != nil {
		return err
	}
	build := slices.Concat([]string(options), helmFlags)
	inputs := []any{dir.Name(), edits, build}
	mayRunPlugins := slices.ContainsFunc(options, func(option string) bool { return !harmless.MatchString(option) })
	if mayRunPlugins {
		inputs = append(inputs, j.variables(j.Source))
	}
	j.isUnrepeatable = j.isUnrepeatable || mayRunPlugins || len(r.charts) > 0
	for _, m := range r.mounts {
		inputs = append(inputs, m.inputs.Digest(), m.rewrites)
	}
	return j.takeOutput(ctx, renderer{"kustomize", kustomize}, inputs, func() (string, error) {
		return r.runKustomize(ctx, kustomize, edits, build)
	})
}

// runKustomize runs the edits and the build in a copy that holds the inputs alone.
func (r *kustomizationReader) runKustomize(ctx context.Context, kustomize string, edits [][]string, flags []string) (string, error) {
	for _, m := range r.mounts {
		to, err := r.scratch.Dir(m.dir)
		if err == nil {
			err = m.inputs.Export(m.root, to, m.rewrites)
		}
		if err != nil {
			return "", err
		}
		r.copies[to] = m.root
	}
	if err := r.downloadCharts(ctx); err != nil {
		return "", err
	}
	environ, err := r.kustomizeEnviron(len(r.charts) > 0)
	if err != nil {
		return "", err
	}
	var output string
	dir := r.scratch.Path(r.inScratch(r.dir))
	for _, args := range append(edits, append([]string{"build", dir}, flags...)) {
		call := invocation{title: "kustomize " + args[0], program: kustomize, dir: dir, args: args, environ: environ}
		if output, err = r.run(ctx, call); err != nil {
			return "", err
		}
	}
	return output, nil
}

func (j *job) kustomizeEnviron(runsHelm bool) (environ []string, err error) {
	if runsHelm {
		if environ, err = j.helmEnviron(); err != nil {
			return nil, err
		}
	}
	// A function that the operator allows may read these.
	for name, value := range j.variables(j.Source) {
		environ = append(environ, name+"="+value)
	}
	// Every remote base has been fetched and read by now, so Kustomize has no use for git.
	return append(environ, "GIT_ALLOW_PROTOCOL=none"), nil
}

// kustomizeEdits are the runs of `kustomize edit` that make the source's overrides.
func (j *job) kustomizeEdits() ([][]string, error) {
	options := j.options.Kustomize
	var edits [][]string
	add := func(verb, field string, flags []string, values ...string) {
		if len(values) > 0 && !slices.Equal(values, []string{""}) {
			edits = append(edits, slices.Concat([]string{"edit", verb, field}, flags, []string{"--"}, values))
		}
	}
	var images, replicas []string
	for _, image := range options.Images {
		images = append(images, j.expand(image))
	}
	for _, replica := range options.Replicas {
		count, err := strconv.Atoi(string(replica.Count))
		if err != nil {
			return nil, j.errorf("the count of the replicas of %s is not a whole number", replica.Name)
		}
		replicas = append(replicas, fmt.Sprint(replica.Name, "=", count))
	}
	labelFlags := flagsFor(map[string]bool{
		"--force":             options.ForceCommonLabels,
		"--without-selector":  options.LabelWithoutSelector,
		"--include-templates": options.LabelIncludeTemplates,
	})
	annotationFlags := flagsFor(map[string]bool{"--force": options.ForceCommonAnnotations})
	add("set", "nameprefix", nil, options.NamePrefix)
	add("set", "namesuffix", nil, options.NameSuffix)
	add("set", "image", nil, images...)
	add("set", "replicas", nil, replicas...)
	add("add", "label", labelFlags, j.pairs(options.CommonLabels, true)...)
	add("add", "annotation", annotationFlags, j.pairs(options.CommonAnnotations, options.CommonAnnotationsEnvsubst)...)
	add("set", "namespace", nil, options.Namespace)
	return edits, nil
}

func (j *job) pairs(entries map[string]string, expands bool) []string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		value := entries[key]
		if expands {
			value = j.expand(value)
		}
		pairs = append(pairs, key+":"+value)
	}
	return pairs
}

// addOverrides gives the source's own kustomization its patches and components, and reports whether it has any.
// `kustomize edit` cannot add the first, and would fetch a remote component before we have read it.
func (j *job) addOverrides(k *kustomization) (bool, error) {
	options := j.options.Kustomize
	k.Patches = append(k.Patches, options.Patches...)
	for _, component := range options.Components {
		matches, err := j.matchComponents(component)
		if err != nil {
			return false, err
		}
		for _, match := range matches {
			if !slices.Contains(k.Components, match) {
				k.Components = append(k.Components, match)
			}
		}
	}
	return len(options.Patches)+len(options.Components) > 0, nil
}

func hasKustomization(dir filetree.Path) bool {
	return slices.ContainsFunc(kustomizationNames, func(name string) bool { return dir.Join(name).Exists() })
}

// matchComponents expands a component as `kustomize edit add component` does, for which it is a glob.
func (j *job) matchComponents(component string) (references []string, err error) {
	optional := j.options.Kustomize.IgnoreMissingComponents
	if isRemote(component) && !optional {
		return []string{component}, nil
	}
	dir, err := resolve(j.dir, component)
	switch {
	case err != nil:
		return nil, err
	case optional && dir.Exists() && !hasKustomization(dir) && j.has(argoversion.BareComponents):
		return nil, nil
	case dir.Exists():
		return []string{component}, nil
	case optional:
		return nil, nil
	}
	// That glob knows no braces, and no **.
	pattern := strings.NewReplacer("{", `\{`, "}", `\}`, "**", "*").Replace(dir.Name())
	matches, err := dir.Root().Join(pattern).Glob()
	if err == nil && len(matches) == 0 {
		err = j.errorf("the component %s does not exist", component)
	}
	for _, match := range matches {
		references = append(references, match.From(j.dir))
	}
	return references, err
}
