package change

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/diff"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// HoldsOnEdits lists what keeps the edits of a side from arriving by themselves.
func (s *Side) HoldsOnEdits(node *repo.Node) []argocd.Hold {
	return slices.DeleteFunc(s.Holds(node), func(hold argocd.Hold) bool { return hold.OnlyPrunes || hold.IsUnlikely })
}

// Holds lists what keeps a node from carrying out what its side says.
func (s *Side) Holds(node *repo.Node) []argocd.Hold {
	var holds []argocd.Hold
	if node.IsSet() {
		holds = appset.Holds(node.Object)
	} else {
		holds = node.App.Holds(s.projectOf(node).Object)
	}
	for _, hook := range delivery.Select(node.Deliveries, runsBeforeSync) {
		holds = append(holds, argocd.Hold{Name: "the hook " + hook.Title(), Detail: hashOfObject(hook), IsUnlikely: true})
	}
	isFault := func(gap repo.Gap) bool { return gap.Kind == repo.Broken || gap.Kind == repo.Absent }
	isEmpty := !slices.ContainsFunc(node.Deliveries, func(d delivery.Delivery) bool { return len(d.Objects) > 0 })
	switch {
	case slices.ContainsFunc(node.Gaps, isFault):
		holds = append(holds, argocd.Hold{Name: "the fault that has stopped it"})
	case !node.IsSet() && isEmpty && !node.IsPartlyRead() && !node.App.AllowsEmpty():
		holds = append(holds, argocd.Hold{Name: "Argo CD's refusal to prune all that it has", OnlyPrunes: true})
	}
	return holds
}

// runsBeforeSync reports whether an object is a hook whose failure stops each sync.
func runsBeforeSync(o *manifest.Object) bool {
	phases, _ := o.Annotation(cluster.AnnotationHook)
	helmPhases, _ := o.Annotation("helm.sh/hook")
	return strings.Contains(phases, "PreSync") || strings.Contains(helmPhases, "pre-upgrade") || strings.Contains(helmPhases, "pre-install")
}

// liftedHolds lists the holds that a node has before the change, and not after it.
func (c *Change) liftedHolds() (lifted []*LiftedHold) {
	for _, node := range c.After.Nodes {
		old := c.counterparts[node]
		if old == nil {
			continue
		}
		remaining := c.After.Holds(node)
		ended := slices.DeleteFunc(c.Before.Holds(old), func(hold argocd.Hold) bool { return slices.Contains(remaining, hold) })
		was, _ := old.Annotation(argocd.AnnotationDeletionApproved)
		if now, _ := node.Annotation(argocd.AnnotationDeletionApproved); now != "" && now != was {
			ended = append(ended, argocd.Hold{Name: "the wait for a confirmation", Detail: now, OnlyPrunes: true})
		}
		if len(refusedBy(old)) > 0 {
			ended = append(ended, sealHold)
		}
		for _, hold := range ended {
			facts := c.factsOfNode(old, node, "is freed from "+hold.Name)
			facts.Hashes = [2]string{Hash(hold), ""}
			facts.inputs = func() []filetree.Path { return c.inputsOfHolds(old, node) }
			lifted = append(lifted, &LiftedHold{Facts: facts, Node: node, Hold: hold})
		}
	}
	return lifted
}

// inputsOfHolds are the files that may have ended a hold, the likeliest last.
func (c *Change) inputsOfHolds(old, node *repo.Node) []filetree.Path {
	ofProject := c.inputsOfBoth(c.Before.projectOf(old), c.After.projectOf(node))()
	return slices.Concat(node.Inputs(), ofProject, inputsOfOwners(old), inputsOfOwners(node))
}

// noteHolds tells each Cluster that stays what has held its edits back, and what of that ends.
func (c *Change) noteHolds(lifted []*LiftedHold) {
	for _, one := range lifted {
		if one.Hold.OnlyPrunes {
			continue
		}
		for _, below := range one.Clusters {
			below.Lifted = append(below.Lifted, one.Hold)
		}
	}
	for _, one := range c.Clusters {
		old, node := c.Before.NodeOf(one.Before.Delivery), c.After.NodeOf(one.After.Delivery)
		if !one.Stays() || old == nil || node == nil {
			continue
		}
		one.Holds = c.Before.HoldsOnEdits(old)
		if c.counterparts[old] != node {
			remaining := c.After.Holds(node)
			remains := func(hold argocd.Hold) bool { return slices.Contains(remaining, hold) }
			one.Lifted = append(one.Lifted, slices.DeleteFunc(slices.Clone(one.Holds), remains)...)
		}
		// An edit of the Application arrives through its owners, with whatever waits there.
		if !manifest.Equal(old.Get(cluster.Spec), node.Get(cluster.Spec)) {
			for _, owner := range Ancestry(old)[1:] {
				one.Holds = append(one.Holds, c.Before.HoldsOnEdits(owner)...)
			}
		}
		c.noteOwnHolds(one, old, node)
		if len(one.Holds) > 0 && one.IsEdited && one.HasBacklog() {
			one.IsStateCurrent = c.isStateCurrent(one)
		}
		if slices.Contains(refusedBy(old), one.Subject) {
			// Nobody can have synced the base by hand. What is neither live nor sealed gets a Refusal of its own.
			one.Holds, one.IsStateCurrent = append(one.Holds, sealHold), true
		}
	}
}

// noteOwnHolds adds those that concern one Cluster alone.
func (c *Change) noteOwnHolds(one *Cluster, old, node *repo.Node) {
	note := func(name string, heldBefore, heldAfter bool) {
		if heldBefore {
			one.Holds = append(one.Holds, argocd.Hold{Name: name})
		}
		if heldBefore && !heldAfter {
			one.Lifted = append(one.Lifted, argocd.Hold{Name: name})
		}
	}
	before, after := one.Before.Object, one.After.Object
	note("the hook Skip", isSkipped(before), isSkipped(after))
	note("resource.selectors", old.App.SelectorAgainst(before) != "", node.App.SelectorAgainst(after) != "")

	rule := argocd.Hold{Name: "an ignore rule"}
	if diff.ReleasesEdits(old.App.WithIgnoresOf(before), node.App.WithIgnoresOf(after), after) {
		one.Lifted = append(one.Lifted, rule)
	}
	if !one.HasBacklog() {
		return
	}

	// These start no sync, and are overwritten by the next one.
	var waiting []argocd.Hold
	if len(HiddenEdits(one.BaseFromLive)) > 0 {
		waiting = append(waiting, rule)
	}
	if isEditedByHand(one.BaseFromLive) {
		waiting = append(waiting, argocd.Hold{Name: "an edit by hand"})
	}
	one.Holds = append(one.Holds, waiting...)
	if c.Syncs(node) {
		one.Lifted = append(one.Lifted, waiting...)
	}
}

// isEditedByHand reports whether someone else than Argo CD has set a field that a sync would change, and Argo CD lets that stand.
func isEditedByHand(o *predict.Outcome) bool {
	app := o.Delivery().App
	ignoresManagers := slices.ContainsFunc(app.AllIgnores(), func(entry argocd.Ignore) bool { return len(entry.Managers) > 0 })
	if app.SelfHeals() && !ignoresManagers {
		return false
	}
	return slices.ContainsFunc(o.SpecChanges(), func(edit manifest.Change) bool {
		owners := o.Owners().On(edit.Path)
		return o.Owners().HasArgo() && len(owners) > 0 && !owners.HasArgo() && o.Declared().Has(edit.Path)
	})
}

// isStateCurrent reports whether a Cluster's state is live, or a snapshot that was committed with the base's files for it, or later.
func (c *Change) isStateCurrent(one *Cluster) bool {
	if one.State.File == "" {
		return true
	}
	snapshotName := c.NameOf(one.State.File)
	if c.changedFiles[snapshotName] {
		return false
	}
	then := c.both.WhenLastChanged(snapshotName)
	return !then.IsZero() && !slices.ContainsFunc(c.Before.inputsOf(one.Before.Delivery), func(file filetree.Path) bool {
		return file.Hash() != then.Join(file.Name()).Hash()
	})
}

func isSkipped(o *manifest.Object) bool {
	phases, _ := o.Annotation(cluster.AnnotationHook)
	return slices.Contains(syncoption.Split(phases), "Skip")
}

// HiddenEdits lists the fields that a sync changes and Git declares, and that an ignore rule hides.
func HiddenEdits(o *predict.Outcome) (edits diff.HiddenFields) {
	changes := o.SpecChanges()
	if o.Delivery().App == nil || len(changes) == 0 {
		return nil
	}
	// A rule that fails hides everything, and `check` tells why.
	written, _ := o.Declared().Original(nil)
	hidden, _ := diff.Hidden(*o.Delivery().App, written)
	for _, edit := range changes {
		_, path := o.Declared().Original(edit.Path)
		if rule := hidden.By(path); rule != "" && o.Declared().Has(edit.Path) {
			edits = append(edits, diff.HiddenField{Path: edit.Path, Rule: rule})
		}
	}
	return edits
}
