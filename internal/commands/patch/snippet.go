package patch

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/audit"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
)

// appChange is an Application or ApplicationSet before and after patching.
type appChange struct{ before, after *manifest.Object }

// snippets spells the changes for a user who has to make them by hand. Those that are alike stand once.
func (p *Patcher) snippets(changes []appChange) (texts []string) {
	var edits []string
	titles := map[string][]string{}
	for _, change := range changes {
		edit := snippet(p.repos.Redact, change.before, change.after)
		if titles[edit] == nil {
			edits = append(edits, edit)
		}
		titles[edit] = append(titles[edit], change.after.Title())
	}
	for _, edit := range edits {
		texts = append(texts, "# in "+report.Style{}.Names(titles[edit])+"\n"+edit)
	}
	return texts
}

// snippet spells the fields that patching changed, each whole and under its parents.
func snippet(v redact.Policy, before, after *manifest.Object) string {
	paths := append([]manifest.Path{argocd.SourcePath, argocd.SourcesPath}, appset.Settings...)
	if argocd.IsApplicationSet(after) {
		for i := range paths {
			paths[i] = slices.Concat(appset.TemplatePath, paths[i])
		}
		paths = append(paths, appset.GeneratorsPath, appset.TemplatePatchPath)
	}
	paths = slices.DeleteFunc(paths, func(path manifest.Path) bool { return manifest.Equal(before.Get(path), after.Get(path)) })
	if at := slices.IndexFunc(paths, isOneSource); at >= 0 {
		paths = slices.Replace(paths, at, at+1, changedKeys(before, after, paths[at])...)
	}
	text := yamlsplice.Snippet(only(v.Object(after), paths).Object)
	for _, path := range paths {
		if !after.Has(path) {
			text += "# and remove " + path.String() + "\n"
		}
	}
	return text
}

func isOneSource(path manifest.Path) bool { return path[len(path)-1].Field == "source" }

// changedKeys leaves out a source's address and path, in which the Applications of one template differ.
func changedKeys(before, after *manifest.Object, mapping manifest.Path) (paths []manifest.Path) {
	keys := slices.Concat(manifest.Keys(before.Get(mapping)), manifest.Keys(after.Get(mapping)))
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		if path := mapping.Field(key); !manifest.Equal(before.Get(path), after.Get(path)) {
			paths = append(paths, path)
		}
	}
	return paths
}

// only returns the object's fields at these paths.
func only(o *manifest.Object, paths []manifest.Path) *manifest.Object {
	part := manifest.New(map[string]any{}, o.File)
	for _, path := range paths {
		if o.Has(path) {
			part.Set(path, o.Get(path))
		}
	}
	return part
}

var applicationKind = regexp.MustCompile(`(?m)^\s*kind:\s*["']?Application(Set)?["']?\s*(#.*)?$`)

var optOut = regexp.MustCompile(`(?m)^\s*["']?vks-cmp/managed["']?:\s*["']false["']`)

// helmTemplate reports what the Applications of a chart lack. A template's text is not edited.
func (p *Patcher) helmTemplate(ctx context.Context, chart filetree.Path, content manifest.Content) error {
	name, text := content.Name, content.Text
	at := applicationKind.FindStringIndex(text)
	if at == nil || p.charts[chart.Key()] || optOut.MatchString(text) {
		return nil
	}
	p.charts[chart.Key()] = true
	place := &manifest.Error{File: name, Line: 1 + strings.Count(text[:at[1]], "\n"), Message: "an Application in a Helm template"}
	rendering, err := render.Render(
		ctx,
		render.Request{Dir: chart, Source: render.NewSource(), Settings: p.repos.Settings},
	)
	var changes []appChange
	found := false
	for i := 0; err == nil && i < len(rendering.Objects); i++ {
		if o := rendering.Objects[i]; argocd.MakesApplications(o) {
			before := o.Copy()
			_, err = p.patch(ctx, o)
			if !manifest.Equal(before.Object, o.Object) {
				changes = append(changes, appChange{before, o})
			}
			found = true
		}
	}
	snippets := p.snippets(changes)
	if err == nil && !found {
		err = errors.New("it renders none with its default values")
	}
	if err != nil {
		place.Message += fmt.Sprintf(", whose Clusters are not known (%v)", err)
		minimal, err := minimalSnippet()
		if err != nil {
			return err
		}
		snippets = []string{minimal}
	}
	if len(snippets) > 0 {
		return sourceedit.ByHand(place, snippets...)
	}
	return nil
}

// minimalSnippet is the settings that are right for any Cluster.
func minimalSnippet() (string, error) {
	app, _, err := audit.WithSafeOptions(argocd.Application{Object: manifest.New(map[string]any{}, "")}, false)
	return "# in each Application that holds VKS Clusters\n" + yamlsplice.Snippet(app.Content()), err
}
