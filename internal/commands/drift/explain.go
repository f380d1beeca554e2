package drift

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/audit"
	"github.com/vks-cmp/vks-cmp/internal/argocd/diff"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict/merge"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

const planSync = "sync; `vks-cmp plan` shows first which nodes that replaces"

func (c *comparer) difference(path manifest.Path, cause Cause, why, cure string) Difference {
	return Difference{Field: c.Redact.Path(path).String(), Cause: cause, Why: why, Cure: cure,
		Live: c.Redact.Show(path, c.live.Get(path)), Git: c.Redact.Show(path, c.declared.Get(path))}
}

func (c *comparer) explain(visible []manifest.Change) ([]Difference, error) {
	differences, computed := []Difference{}, []Difference{}
	for _, change := range visible {
		if cluster.Describe(change.Path).Writer == cluster.WrittenByTool {
			computed = append(
				computed,
				c.difference(change.Path, CauseGit, "the plugin's output has changed since the last sync", planSync),
			)
			continue
		}
		difference, err := c.attribute(change)
		if err != nil {
			return nil, err
		}
		differences = append(differences, difference)
	}
	hidden, err := c.hidden(visible)
	differences = append(differences, hidden...)
	// The digest follows every edit, so it is news only by itself.
	if !slices.ContainsFunc(differences, func(d Difference) bool { return d.Cause != CauseSupervisor && d.Cause != CauseLive }) {
		differences = append(differences, computed...)
	}
	return slices.CompactFunc(differences, func(a, b Difference) bool { return a.Field == b.Field }), err
}

// attribute tells who made a visible difference.
func (c *comparer) attribute(change manifest.Change) (Difference, error) {
	path := change.Path
	claims := c.pair.Owners.On(path)
	others := strings.Join(claims.Others(), ", ")
	byPerson := slices.ContainsFunc(claims, merge.Claim.IsPerson) && !claims.HasArgo() && c.pair.Owners.HasArgo()
	editedLive := func() Difference {
		why := "edited live"
		if others != "" {
			why += " by " + others
		}
		return c.difference(path, CauseLive, why, "sync to undo it, or write the live value into Git")
	}
	if cluster.IsNoise(change) {
		return c.difference(
			path,
			CauseSupervisor,
			"the list has another order than in Git",
			audit.RunPatch+", for server-side apply",
		), nil
	}
	if !c.declared.Has(path) {
		switch {
		case c.wasApplied(path):
			return c.difference(path, CauseGit, "removed in Git and not yet synced", planSync), nil
		case slices.ContainsFunc(claims, merge.Claim.IsPerson) && cluster.Describe(path).Writer != cluster.WrittenBySupervisor:
			return editedLive(), nil
		}
		return c.explainUndeclared(path)
	}
	inGit := c.declared.Get(path)
	isTakenOver := others != "" && !claims.HasArgo() && c.pair.Owners.HasArgo()
	gitMayBeUnchanged := !c.Plugin || c.gitUnchanged(path, inGit)
	switch {
	case c.live.Has(path) && !path.Within(cluster.Spec) && c.pair.Owners.Writer(path) == cluster.WrittenBySupervisor && others != "":
		return c.difference(
			path,
			CauseSupervisor,
			"written by the Supervisor ("+others+")",
			"remove it from Git; a sync would only be undone",
		), nil
	case c.live.Has(path) && cluster.IsReference(path):
		why := "written by the Supervisor"
		if others != "" {
			why += " (" + others + ")"
		}
		return c.difference(
			path,
			CauseSupervisor,
			why+", which keeps this reference up to date",
			"remove "+path[:2].String()+" from Git; a sync would only be undone",
		), nil
	case c.live.Has(path) && manifest.Equal(c.synced.Get(path), c.live.Get(path)):
		cure := "write the live value into Git"
		if !c.App.DiffsOnServer() {
			cure = audit.RunPatch + ", for server-side diff; or " + cure
		}
		return c.difference(path, CauseSupervisor, "the Supervisor rewrites what Git declares", cure), nil
	case byPerson, isTakenOver && gitMayBeUnchanged:
		return editedLive(), nil
	case c.gitUnchanged(path, inGit) && !c.live.Has(path):
		return editedLive(), nil
	case c.gitUnchanged(path, inGit) && others == "":
		return c.difference(
			path,
			CauseSupervisor,
			"a webhook changed what Git declares",
			"write the live value into Git; a rule would hide your edits too",
		), nil
	}
	return c.difference(path, CauseGit, "edited in Git and not yet synced", planSync), nil
}

func (c *comparer) lastApplied() *manifest.Object {
	applied := cluster.LastApplied(c.live)
	isAnothersApply := !c.pair.Owners.HasArgo() && len(c.pair.Owners) > 0
	if applied == nil || isAnothersApply {
		return manifest.New(nil, "")
	}
	return applied
}

// gitUnchanged reports whether the last sync is known to have had this value.
func (c *comparer) gitUnchanged(path manifest.Path, inGit manifest.Value) bool {
	return cluster.SameDigest(c.live, c.declared) || manifest.Equal(c.lastApplied().Get(path), inGit)
}

// wasApplied reports whether a field that Git lacks came from Git. A claim on a whole
// list does not tell its items apart; the digest or a dry run then does.
func (c *comparer) wasApplied(path manifest.Path) bool {
	if c.lastApplied().Has(path) {
		return true
	}
	mayBeRemoved := !c.synced.Has(path) || c.predictor.Server == nil
	return c.pair.Owners.On(path).HasArgo() && !cluster.SameDigest(c.live, c.declared) && mayBeRemoved &&
		c.lastApplied().Object == nil
}

// explainUndeclared explains a field that Git never had.
func (c *comparer) explainUndeclared(path manifest.Path) (Difference, error) {
	why := "written by the Supervisor"
	if others := c.pair.Owners.On(path).Others(); len(others) > 0 {
		why += " (" + strings.Join(others, ", ") + ")"
	}
	clientSide := c.ClientSide(c.declared)
	if _, _, isVariable := cluster.SplitVariable(path); clientSide && isVariable &&
		cluster.Describe(path).Writer != cluster.WrittenByUser {
		return c.difference(path, CauseSupervisor, why, audit.RunPatch+": a client-side sync deletes it"), nil
	}
	if cured, err := c.patchCures(path); cured || err != nil {
		return c.difference(path, CauseSupervisor, why, audit.RunPatch+": with its settings, Argo CD does not compare this field"), err
	}
	rule, obstacle, err := c.derive(path)
	if rule == nil {
		return c.difference(path, CauseSupervisor, why, "write the live value into Git; "+obstacle), err
	}
	difference := c.difference(path, CauseSupervisor, why, "`vks-cmp drift --write` adds the ignore rule "+rule.Expression)
	if difference.Rule = rule; clientSide {
		difference.Cure += "; also " + audit.RunPatch + ", or a client-side sync deletes it"
	}
	return difference, nil
}

// hidden lists what a sync would change and the diff does not show, and what no sync removes.
func (c *comparer) hidden(visible []manifest.Change) ([]Difference, error) {
	var differences []Difference
	for _, change := range manifest.Diff(c.live.Object, c.synced.Object) {
		path := change.Path
		isRemoval := change.New == nil && c.pair.Owners.On(path).HasArgo()
		isEdit := c.declared.Has(path) || isRemoval
		isRelease := path.Within(cluster.ReleasePath) &&
			manifest.Equal(c.live.Get(cluster.VersionPath), c.synced.Get(cluster.VersionPath))
		writer := cluster.Describe(path).Writer
		isNotGits := !isEdit && !isRelease
		if touches(visible, path) || cluster.IsNoise(change) || writer >= cluster.WrittenByServer || isNotGits {
			continue
		}
		if isRelease {
			path = cluster.VersionPath
		}
		rule, err := c.hidingRule(path)
		switch {
		case err != nil:
			return nil, err
		case rule != "":
			differences = append(
				differences,
				c.difference(
					path,
					CauseHidden,
					"hidden by the ignore rule "+rule,
					"see what is pending with `vks-cmp plan`, then remove the rule; `vks-cmp patch` removes those for variables",
				),
			)
		case len(visible) > 0:
			differences = append(differences, c.difference(path, CauseGit, "edited in Git and not yet synced", planSync))
		default:
			differences = append(
				differences,
				c.difference(path, CauseHidden, "hidden by the way that Argo CD compares", audit.RunPatch+", then sync once"),
			)
		}
	}
	if c.outcome == nil {
		return differences, nil
	}
	for _, stuck := range c.outcome.Stuck() {
		if cause, cure := stuck.Explain(c.predictor.Snapshot, &cluster.Cluster{Object: c.live}); !touches(visible, stuck.Path) {
			differences = append(differences, c.difference(stuck.Path, CauseHidden, "hidden by an old owner: "+cause, cure))
		}
	}
	return differences, nil
}

func touches(changes []manifest.Change, path manifest.Path) bool {
	return slices.ContainsFunc(changes, func(change manifest.Change) bool { return change.Path.Overlaps(path) })
}

func (c *comparer) hidingRule(path manifest.Path) (string, error) {
	for _, entry := range c.App.AllIgnores() {
		for _, claim := range c.pair.Owners.On(path) {
			if entry.Covers(c.declared) && slices.Contains(entry.Managers, claim.Manager) {
				return "managedFieldsManagers: " + claim.Manager, nil
			}
		}
	}
	hidden, err := diff.Hidden(*c.App, c.declared, c.live)
	return hidden.By(path), err
}
