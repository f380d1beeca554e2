package patch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// switchSources moves the sources that hold Clusters to the plugin or back, and
// returns the survey as it is afterwards. It refuses if the objects would differ.
func (j *job) switchSources(ctx context.Context, apps renderedApps) (renderedApps, error) {
	if !j.options.Plugin && !j.options.NoPlugin {
		return apps, nil
	}
	if appset.Template(j.owner).IsHydrated() {
		j.note(nil, "the source stays as it is: it is a sourceHydrator's")
		return apps, nil
	} else if j.layersSetSourceOptions() {
		j.note(argocd.SourcePath, "the source stays as it is: a generator's template or the templatePatch sets its options too")
		return apps, nil
	}
	before := j.owner.Copy()
	for i, source := range appset.Template(j.owner).Sources() {
		var renderings []repo.Rendered
		guessed := false
		for _, one := range apps {
			guessed = guessed || one.HasUnresolvedValues || one.sources == nil
			if i < len(one.sources) {
				renderings = append(renderings, one.sources[i])
			}
		}
		var err error
		if j.options.Plugin {
			j.toPlugin(source, renderings, guessed)
		} else if err = j.fromPlugin(source, renderings); err != nil {
			return nil, err
		}
	}
	if manifest.Equal(before.Object, j.owner.Object) {
		return apps, nil
	}
	switched, err := j.renderApps(ctx, j.owner)
	if err != nil {
		return nil, fmt.Errorf("%w\n(this is with the source switched; the file is unchanged)", err)
	}
	native := apps
	if j.options.NoPlugin {
		native = switched
	}
	if difference := differenceOf(apps, switched); difference != "" {
		return nil, j.errorf(
			argocd.SourcePath,
			"not patched: switching the source would change what it renders: %s%s",
			difference,
			j.versionHint(native),
		)
	}
	if err := j.checkCredentials(ctx, switched); err != nil {
		return nil, err
	}
	return switched, j.checkVersions(ctx, native)
}

func (j *job) layersSetSourceOptions() bool {
	texts := []string{j.owner.Text(appset.TemplatePatchPath)}
	for _, generator := range j.owner.List(appset.GeneratorsPath) {
		if own := appset.GeneratorTemplate(generator); own != nil {
			texts = append(texts, strings.ReplaceAll(manifest.Compact(own.Object), `"`, ""))
		}
	}
	return slices.ContainsFunc(append([]string{"plugin", "sources"}, render.TypeBlocks...), func(block string) bool {
		return strings.Contains(strings.Join(texts, "\n"), block+":")
	})
}

func (j *job) toPlugin(source render.Source, renderings []repo.Rendered, guessed bool) {
	holdsClusters := func(r repo.Rendered) bool { return r.NotInRepoErr != nil || len(cluster.Select(r.Applied)) > 0 }
	viaPlugin := func(r repo.Rendered) bool { return r.Source.UsesPlugin() }
	holdsNone := len(renderings) > 0 && !slices.ContainsFunc(renderings, holdsClusters)
	if source.UsesPlugin() || slices.ContainsFunc(renderings, viaPlugin) || holdsNone {
		return
	}
	if obstacle := obstacleToPlugin(source, renderings, guessed); obstacle != "" {
		j.note(argocd.SourcePath, "the source stays on its type, not the plugin: %s", obstacle)
		return
	}
	values := pluginspec.FromSource(source)
	j.keepRendering(values, renderings)
	if slices.ContainsFunc(renderings, func(r repo.Rendered) bool { return r.Rendering != nil && r.Unreached != nil }) {
		// Argo CD leaves the subdirectory out, and the plugin wants to be told so.
		values[pluginspec.Recurse] = []string{"false"}
	}
	source.UsePlugin(values.PluginBlock())
}

// obstacleToPlugin names what a plugin source could not keep, or is "".
func obstacleToPlugin(source render.Source, renderings []repo.Rendered, guessed bool) string {
	switch unknown := source.UnknownFields(); {
	case len(source.Lenders()) > 0:
		return "a plugin cannot read another source's files ($values)"
	case source.NamesKustomizeVersion():
		return "kustomize.version names a program that only the repo-server has"
	case len(unknown) > 0:
		return "the plugin does not know " + strings.Join(unknown, ", ")
	case guessed:
		return "its options hold placeholders that only a live generator fills, so the rendering cannot be compared"
	}
	for _, rendered := range renderings {
		if rendered.NotInRepoErr != nil {
			return "it cannot be read: " + rendered.NotInRepoErr.Error()
		}
		for _, path := range rendered.Overrides {
			file, err := path.Parse(nil)
			for _, block := range render.TypeBlocks {
				if err == nil && len(file.Documents) > 0 && manifest.New(file.Documents[0].Value, "").Has(manifest.At(block)) {
					return fmt.Sprintf("%s has a %s block, which Argo CD refuses beside a plugin", path, block)
				}
			}
		}
	}
	return ""
}

func (j *job) fromPlugin(source render.Source, renderings []repo.Rendered) error {
	if !source.UsesPlugin() {
		if slices.ContainsFunc(renderings, func(r repo.Rendered) bool { return r.Source.UsesPlugin() }) {
			j.note(argocd.SourcePath, "an .argocd-source file selects the plugin; remove its plugin key by hand")
		}
		return nil
	}
	values, err := pluginspec.FromPluginBlock(source, strings.Clone)
	if err != nil {
		return j.errorf(argocd.SourcePath, "%v", err)
	}
	native, err := values.Source(source)
	if err != nil {
		return j.errorf(argocd.SourcePath, "%v", err)
	}
	// The comparison afterwards shows whether Argo CD renders the same without these two.
	own := slices.DeleteFunc(
		values.Own(),
		func(name string) bool { return name == pluginspec.SkipMarked || name == pluginspec.ArgoVersion },
	)
	if len(own) > 0 {
		j.note(
			argocd.SourcePath,
			"only the plugin has the parameters %s, so they are dropped; `vks-cmp fix` writes widened selectors and "+
				"protection into the files",
			strings.Join(own, ", "),
		)
	}
	source.UseOptionsOf(native)
	return nil
}

// differenceOf compares what two surveys render before the plugin's own changes.
func differenceOf(before, after renderedApps) string {
	if len(before) != len(after) {
		return "the number of Applications differs"
	}
	objects := func(one renderedApp) map[string]*manifest.Object {
		byIdentity := map[string]*manifest.Object{}
		for _, source := range one.sources {
			if source.Rendering != nil {
				for _, o := range source.Objects {
					byIdentity[o.Identity()] = o
				}
			}
		}
		return byIdentity
	}
	var differences []string
	for i := range before {
		old, current := objects(before[i]), objects(after[i])
		for identity, o := range old {
			if current[identity] == nil {
				differences = append(differences, o.Title()+" would be lost")
			} else if !manifest.Equal(o.Object, current[identity].Object) {
				differences = append(differences, o.Title()+" would change")
			}
		}
		for identity, o := range current {
			if old[identity] == nil {
				differences = append(differences, o.Title()+" would be added")
			}
		}
	}
	slices.Sort(differences)
	return strings.Join(differences[:min(len(differences), 3)], "; ")
}

// checkCredentials refuses a remote base that rendered here only with the user's own credentials.
// Argo CD gives Kustomize the repository's, and a plugin none unless its plugin.yaml asks.
func (j *job) checkCredentials(ctx context.Context, apps renderedApps) error {
	if !j.options.Plugin || j.options.HasGitCredentials {
		return nil
	}
	var addresses []string
	for _, one := range apps {
		for _, source := range one.sources {
			if source.Rendering != nil && source.Source.UsesPlugin() {
				addresses = append(addresses, source.RemoteBases...)
			}
		}
	}
	slices.Sort(addresses)
	for _, address := range slices.Compact(addresses) {
		if !render.IsPublic(ctx, address) {
			return j.errorf(argocd.SourcePath, "not patched: its remote base %s needs credentials, which the plugin does not get; "+
				"build the sidecar with PROVIDE_GIT_CREDS=true, and then give --plugin-git-credentials", cluster.RedactText(address))
		}
	}
	return nil
}
