package generators

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/workspace"
	"github.com/vks-cmp/vks-cmp/internal/yamledit"
)

var errTemplated = errors.New("template actions make up the lists")

func byHand(cause string, snippets []string) error {
	return fmt.Errorf("%s; the file is not edited. Set these fields by hand:\n\n%s", cause, strings.Join(snippets, "\n"))
}

// snippet spells the fields that patching changed, each whole and under its parents.
func snippet(before, after *manifest.Object) string {
	paths := append([]manifest.Path{argocd.SourcePath, argocd.SourcesPath}, settings...)
	if argocd.IsApplicationSet(after) {
		for i := range paths {
			paths[i] = slices.Concat(workspace.TemplatePath, paths[i])
		}
		paths = append(paths, workspace.GeneratorsPath, workspace.TemplatePatchPath)
	}
	paths = slices.DeleteFunc(paths, func(path manifest.Path) bool { return manifest.Equal(before.Get(path), after.Get(path)) })
	text := "# in " + after.Title() + "\n" + yamledit.Snippet(only(after, paths).Object)
	for _, path := range paths {
		if !after.Has(path) {
			text += "# and remove " + path.String() + "\n"
		}
	}
	return text
}

// only returns the object's fields at these paths. Helm values in a source may be secret, so those are masked.
func only(o *manifest.Object, paths []manifest.Path) *manifest.Object {
	part := manifest.New(map[string]any{}, o.File)
	for _, path := range paths {
		if o.Has(path) {
			part.Set(path, cluster.Redact(path, o.Get(path)))
		}
	}
	return part
}

var applicationKind = regexp.MustCompile(`(?m)^\s*kind:\s*["']?Application(Set)?["']?\s*(#.*)?$`)

// helmTemplate reports what the Applications of a chart lack. A template's text is not edited.
func (p *Patcher) helmTemplate(ctx context.Context, chart, name string, data []byte) error {
	text, err := manifest.DecodeText(name, data)
	at := applicationKind.FindStringIndex(text)
	if at == nil || p.charts[chart] {
		return err
	}
	p.charts[chart] = true
	place := manifest.Place(name, 1+strings.Count(text[:at[1]], "\n"))
	rendering, err := workspace.RenderPath(ctx, workspace.PathSource{Path: chart, Root: argocd.GitRoot(chart)})
	var snippets []string
	found := false
	for i := 0; err == nil && i < len(rendering.Objects); i++ {
		if o := rendering.Objects[i]; argocd.IsApplication(o) || argocd.IsApplicationSet(o) {
			before := o.Copy()
			if _, err = p.patch(ctx, o); !manifest.Equal(before.Object, o.Object) {
				snippets = append(snippets, snippet(before, o))
			}
			found = true
		}
	}
	if err == nil && !found {
		err = errors.New("it renders none with its default values")
	}
	if err != nil {
		return byHand(fmt.Sprintf("%s: an Application in a Helm template, whose Clusters are not known (%v)", place, err), []string{minimalSnippet()})
	}
	if len(snippets) > 0 {
		return byHand(place+": an Application in a Helm template", snippets)
	}
	return nil
}

// minimalSnippet is the settings that are right for any Cluster.
func minimalSnippet() string {
	app := manifest.New(map[string]any{}, "")
	app.Set(argocd.SyncOptionsPath, []any{argocd.ServerSideApply, argocd.NoMigration})
	app.Set(argocd.CompareOptionsPath, argocd.ServerSideDiff+","+argocd.IncludeWebhooks)
	return "# in each Application that holds VKS Clusters\n" + yamledit.Snippet(app.Object)
}
