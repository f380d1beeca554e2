package adopt

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict/standing"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Retirement is the state of a TanzuKubernetesCluster that still exists.
type Retirement struct {
	// TKC is nil where the snapshot shows it only as its Cluster's owner, and Live where it lacks the Cluster.
	TKC  *manifest.Object
	Live *cluster.Cluster
}

// named is the TKC or its Cluster, which share a name.
func (r Retirement) named() *manifest.Object {
	if r.TKC != nil {
		return r.TKC
	}
	return r.Live.Object
}

// Guide words the preconditions and the remaining steps. dir is where adopt will write the files.
func (r Retirement) Guide(state *snapshot.Snapshot, dir string) string {
	var out strings.Builder
	fmt.Fprintf(
		&out,
		"%s %s still exists, so its Cluster is not adopted yet.\n\nPreconditions (from one unofficial source, unverified):\n",
		cluster.KindTKC,
		report.Line(r.named().QualifiedName()),
	)
	for _, one := range standing.Preconditions(state, r.Live, r.named().GetNamespace(), r.named().GetName()) {
		out.WriteString("  " + spellPrecondition(one) + "\n")
	}
	out.WriteString("\nRemaining steps, in this order (unverified on a real Supervisor):\n")
	for i, step := range r.steps(state, dir) {
		fmt.Fprintf(&out, "  %d. %s\n       %s\n", i+1, step[0], strings.Join(step[1:], "\n       "))
	}
	return out.String()
}

func spellPrecondition(one standing.Precondition) string {
	switch {
	case !one.IsKnown:
		return "unknown  " + one.Text
	case one.IsMet:
		return "ok       " + one.Text
	}
	return "NOT MET  " + one.Text
}

// steps are each a sentence and its commands.
func (r Retirement) steps(state *snapshot.Snapshot, dir string) [][]string {
	app, labelled := "", false
	if r.TKC != nil {
		app = argocd.Install{}.TrackedBy(r.TKC)
		_, labelled = r.TKC.Label(cluster.LabelRetire)
	}
	app = cmp.Or(app, "APPLICATION")
	const resource = "tanzukubernetescluster"
	steps := [][]string{{"Stop auto-sync and pruning; in Git too, if a parent or an ApplicationSet manages the Application.",
		report.CommandOn([]string{"argocd", "app", "set"}, app, "--sync-policy", "none")}}
	if !labelled {
		steps = append(
			steps,
			[]string{
				"Retire the TKC. This cannot be undone.",
				state.Kubectl("label", resource, r.named(), cluster.LabelRetire+"="),
			},
		)
	}
	return append(
		steps,
		[]string{
			"Wait until it is gone. Its Cluster stays.",
			state.Kubectl("wait", resource, r.named(), "--for=delete", "--timeout=30m"),
		},
		[]string{
			"Merge a new snapshot, from which the gate learns of that.",
			"vks-cmp snapshot",
		},
		[]string{
			"Swap the files in one commit: remove the TKC's manifest, and add what this writes.",
			state.Command("adopt", r.named(), "--live", "--out", dir),
		},
		[]string{"Sync without pruning.", report.CommandOn([]string{"argocd", "app", "sync"}, app)},
		[]string{"Let Git's removals reach the Cluster; then turn auto-sync on again.", state.ReleaseCommand(r.named())},
	)
}
