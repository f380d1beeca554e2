package repo

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// gapsOf says what is not known of one source of an Application.
func (c *collector) gapsOf(one waiting, source *Rendered, key string) Gaps {
	node := one.node
	gap := Gap{Node: node, Path: source.Dir, Key: key}
	switch {
	case source.err != nil:
		gap.Kind, gap.Cause = Broken, Unreadable(node.Written, source.err)
		if outlined := source.outline(); outlined.mayHoldOurs() {
			gap.Matters = outlined.mentionsClusters || c.Project.MayReachClusters(*node.App)
		}
	case source.NotInRepoErr != nil:
		gap.Kind, gap.Cause = KindOf(source.NotInRepoErr), node.Written.Errorf(nil, "a source cannot be read: %v", source.NotInRepoErr)
		gap.Matters = c.Project.MayReachClusters(*node.App)
	case source.Rendering == nil:
		return nil
	case source.Malformed != nil:
		gap.Kind, gap.Cause, gap.Matters = Broken, source.Malformed, true
	case node.Instance.HasHiddenValues:
		gap.Kind, gap.Matters = Hidden, source.mayGiveOurs()
		gap.Cause = node.Written.Errorf(nil, "the snapshot of Argo CD leaves out a value of its source, since that may be secret")
	case one.common.HasUnresolvedValues:
		gap.Kind, gap.Cause = Guessed, node.Written.Errorf(nil, "what its Clusters are depends on a live generator")
		gap.Matters = source.mayGiveOurs()
	default:
		return c.doubtsOf(gap, source)
	}

	files := source.outline().files
	gap.Fingerprint = source.fingerprint(*node.App, files)
	if source.Rendering == nil || source.err != nil {
		gap.Files = files
	}
	if !source.from.isCheckout {
		c.tree.read.addNames(files...)
	}
	return Gaps{gap}
}

// isOurs reports whether an object is a cluster, or can deliver one.
func isOurs(o *manifest.Object) bool { return cluster.HoldsNodes(o) || argocd.MakesApplications(o) }

// mayGiveOurs reports whether a source that has rendered gives a Cluster or an Application, or may with other values.
func (r *Rendered) mayGiveOurs() bool {
	return slices.ContainsFunc(r.Applied, isOurs) || r.outline().mentionsClusters
}

// doubtsOf is for a source that has rendered.
func (c *collector) doubtsOf(gap Gap, source *Rendered) Gaps {
	doubts := doubtsIn(source.Rendering)
	holdsOurs := slices.ContainsFunc(source.Applied, isOurs)
	var origins []location
	for _, ref := range slices.Sorted(maps.Keys(source.lenders)) {
		origins = append(origins, source.lenders[ref])
	}
	for _, from := range append(origins, source.from) {
		if from.doubt != nil && holdsOurs {
			doubts = append(doubts, gap.Node.Written.Errorf(nil, "%v", from.doubt))
		}
	}
	if source.LacksRevision && slices.ContainsFunc(source.Applied, cluster.HoldsNodes) {
		doubts = append(doubts, gap.Node.Written.Errorf(nil, "its source reads $ARGOCD_APP_REVISION, which changes with each commit"))
	}
	// An edit to a branch that was not rendered shows only in the files.
	var files []filetree.Path
	if questions := c.unanswered(source, gap.Node.App.Server()); len(questions) > 0 && source.mayGiveOurs() {
		const text = "the chart asks its destination for %s, which no snapshot tells; give kubeVersion or apiVersions in the source"
		doubts = append(doubts, &manifest.Error{File: source.Dir.String(), Message: fmt.Sprintf(text, strings.Join(questions, " and "))})
		files = source.inputs.Files()
	}

	gaps := filterGaps(gap, source.inputs.Filtered(), holdsOurs)
	if len(doubts) == 0 {
		return gaps
	}
	gap.Kind, gap.Cause, gap.Matters = Doubtful, errors.Join(doubts...), true
	gap.Fingerprint = fingerprintOf(files, contentsOf(source.Applied), source.Source.Content(), source.whereabouts(*gap.Node.App))
	return append(gaps, gap)
}

// filterGaps has one for each input that a filter has given. Git does not tell whether Argo CD has that filter.
// So the gap stands as long as the file is stored in that way, and changes when the file moves into the filter or out of it.
func filterGaps(gap Gap, filtered []filetree.Path, matters bool) (gaps Gaps) {
	for _, file := range filtered {
		const cause = "Git stores it through a filter such as LFS, and Argo CD gets its content only with the same filter (enableLfs)"
		one := gap
		one.Kind, one.Key, one.Matters = Doubtful, gap.Key+" "+file.Name(), matters
		one.Cause, one.Fingerprint = &manifest.Error{File: file.String(), Message: cause}, "filtered"
		gaps = append(gaps, one)
	}
	return gaps
}

func doubtsIn(rendering *render.Rendering) (doubts []error) {
	if rendering.WrongHelm != nil {
		doubts = append(doubts, rendering.WrongHelm)
	}
	for _, warning := range rendering.Warnings {
		doubts = append(doubts, errors.New(warning))
	}
	return doubts
}

func contentsOf(objects []*manifest.Object) (contents []any) {
	for _, o := range objects {
		contents = append(contents, o.Content())
	}
	return contents
}

// fingerprint covers all that this repository says of a source that is not rendered exactly.
func (r *Rendered) fingerprint(app argocd.Application, files []filetree.Path) string {
	files = slices.Concat(files, r.inputs.Files())
	return fingerprintOf(files, r.Source.Content(), r.whereabouts(app), app.GetName(), app.Server(), app.DestinationNamespace())
}

// whereabouts are the repositories and revisions of the source, and of those that lend it values.
func (r *Rendered) whereabouts(app argocd.Application) []string {
	places := []string{repositoryName(r.Source.RepoURL()) + " " + r.Source.TargetRevision()}
	for _, other := range app.Sources() {
		if slices.Contains(r.Source.Lenders(), other.Ref()) {
			places = append(places, repositoryName(other.RepoURL())+" "+other.TargetRevision())
		}
	}
	return places
}

// Unreadable is the error of an Application or ApplicationSet whose source does not render.
func Unreadable(owner *manifest.Object, cause error) error {
	return owner.Errorf(nil, "its source cannot be read: %v", cause)
}

// misspelledKinds tells of objects that are meant as Applications or ApplicationSets, and that no API server takes for one.
func misspelledKinds(objects []*manifest.Object) error {
	var faults []error
	for _, o := range objects {
		if o.Group() != "argoproj.io" || argocd.MakesApplications(o) {
			continue
		}
		if kind := manifest.Nearest(o.GetKind(), []string{"Application", "ApplicationSet"}); kind != "" {
			faults = append(faults, o.Errorf(manifest.At("kind"), "Argo CD has no such kind; write %s", kind))
		}
	}
	return errors.Join(faults...)
}
