package patch

import (
	"context"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/repo"
)

// keepRendering adds the parameters with which the plugin renders a source as the user's Argo CD has.
func (j *job) keepRendering(values pluginspec.Values, renderings []repo.Rendered) {
	version := j.repos.Version
	for _, rendered := range renderings {
		if rendered.Rendering == nil {
			continue
		}
		// With a known version this also holds for a file that is marked later.
		if rendered.Type == render.Directory && version.IsGiven() && version.Has(argoversion.SkipMarker) {
			values[pluginspec.SkipMarked] = []string{"true"}
		}
		for _, trait := range rendered.Consulted {
			j.keepTrait(values, rendered.Type, trait)
		}
		if rendered.Type == render.Kustomize {
			j.keepBuildOptions(values)
		}
	}
}

func (j *job) keepTrait(values pluginspec.Values, sourceType render.Type, trait argoversion.Trait) {
	version := j.repos.Version
	switch {
	case !version.Has(trait) || trait == argoversion.KustomizeExtras:
	case trait == argoversion.Helm4 && !version.IsGiven():
		// checkVersions shows that Helm 3 does as well.
	case trait == argoversion.Helm4 && sourceType == render.Helm:
		values[pluginspec.HelmVersion] = []string{"v4"}
	case trait == argoversion.SkipMarker:
		values[pluginspec.SkipMarked] = []string{"true"}
	default:
		// Without a version: the newest that still has Helm 3.
		values[pluginspec.ArgoVersion] = []string{version.Or(argoversion.ValuesGlobs.Since()).String()}
	}
}

func (j *job) keepBuildOptions(values pluginspec.Values) {
	allowed, restricted := render.SplitBuildOptions(j.repos.BuildOptions)
	if allowed != "" {
		values[pluginspec.BuildOptions] = []string{allowed}
	}
	if restricted != "" {
		j.note(
			argocd.SourcePath,
			"an Application may not give the build options %s; set them in the sidecar's variable %s before you merge",
			restricted,
			render.BuildOptionsVariable,
		)
	}
}

// nativeRenderings are those of the sources that Argo CD itself renders.
func (s renderedApps) nativeRenderings() []repo.Rendered {
	var renderings []repo.Rendered
	for _, one := range s {
		for _, source := range one.sources {
			if source.Rendering != nil && !source.Source.UsesPlugin() {
				renderings = append(renderings, source)
			}
		}
	}
	return renderings
}

// consulted are the differences between versions of Argo CD that the sources have met.
func (s renderedApps) consulted() []argoversion.Trait {
	var traits []argoversion.Trait
	for _, rendered := range s.nativeRenderings() {
		traits = append(traits, rendered.Consulted...)
	}
	slices.Sort(traits)
	return slices.Compact(traits)
}

// versionHint ends a refusal that the user's version of Argo CD may lift.
func (j *job) versionHint(native renderedApps) string {
	var changes []string
	for _, trait := range native.consulted() {
		changes = append(changes, trait.String())
	}
	if len(changes) == 0 || j.repos.Version.IsGiven() {
		return ""
	}
	return ". Say which Argo CD you run with --argocd-version, since " + strings.Join(changes, ", and ")
}

// checkVersions refuses a switch if no version was given, and Argo CD's own rendering depends on it.
func (j *job) checkVersions(ctx context.Context, native renderedApps) error {
	traits := native.consulted()
	if j.repos.Version.IsGiven() || len(traits) == 0 {
		return nil
	}
	for _, version := range argoversion.Spanning(traits) {
		if difference := j.differenceUnder(ctx, native, version); difference != "" {
			return j.errorf(
				argocd.SourcePath,
				"not patched: what it renders depends on the version of Argo CD: %s%s",
				difference,
				j.versionHint(native),
			)
		}
	}
	return nil
}

// differenceUnder says how that version would render the surveyed Applications otherwise, or is "".
func (j *job) differenceUnder(ctx context.Context, native renderedApps, version argoversion.Version) string {
	repo := j.repos.Of(j.owner.File).With(render.Settings{Version: version, BuildOptions: j.repos.BuildOptions})
	under := slices.Clone(native)
	for i, one := range native {
		sources, err := repo.Render(ctx, one.Application, nil)
		isTooOld := slices.ContainsFunc(one.Sources(), func(source render.Source) bool { return !source.IsKnownTo(version) })
		if err != nil && !isTooOld {
			return "with " + version.String() + " it does not render"
		}
		if err == nil {
			under[i].sources = sources
		}
	}
	for _, rendered := range under.nativeRenderings() {
		if rendered.WrongHelm != nil && rendered.HelmSensitive && rendered.Source.IsKnownTo(argoversion.Oldest) {
			return "Helm 3 and 4 treat a null value and HelmVersion differently, and both must be on the PATH to compare them"
		}
	}
	if difference := differenceOf(native, under); difference != "" {
		return "with " + version.String() + ", " + difference
	}
	return ""
}
