package adopt

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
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
	for _, line := range r.preconditions(state) {
		out.WriteString("  " + report.Line(line) + "\n")
	}
	out.WriteString("\nRemaining steps, in this order (unverified on a real Supervisor):\n")
	for i, step := range r.steps(state, dir) {
		fmt.Fprintf(&out, "  %d. %s\n       %s\n", i+1, step[0], strings.Join(step[1:], "\n       "))
	}
	return out.String()
}

func precondition(text string, met, known bool) string {
	switch {
	case !known:
		return "unknown  " + text
	case met:
		return "ok       " + text
	}
	return "NOT MET  " + text
}

func (r Retirement) preconditions(state *snapshot.Snapshot) []string {
	lines := []string{precondition("its Cluster exists", r.Live != nil, r.Live != nil || state.CoversClusters(r.TKC.GetNamespace()))}
	if r.Live == nil {
		return lines
	}
	ready := r.Live.Condition("Ready")
	if ready.Status == "" {
		ready = r.Live.Condition("Available")
	}
	running := state.Catalog().Release(r.Live.RecordedRelease())
	behind, known := state.Upgrading(r.Live)
	// Nothing in a snapshot rules Mission Control out, but its labels give it away.
	managed := slices.ContainsFunc([]*manifest.Object{r.TKC, r.Live.Object}, func(o *manifest.Object) bool {
		return o != nil &&
			strings.Contains(
				strings.Join(append(manifest.Keys(o.Get(cluster.Labels)), manifest.Keys(o.Get(cluster.Annotations))...), " "),
				"tmc.cloud.vmware.com",
			)
	})
	return append(lines,
		precondition("the Cluster is Ready", ready.IsTrue(), ready.IsTrue() || ready.IsFalse()),
		precondition("its release is not a legacy one", running != nil && !running.Labels.Has(release.LabelLegacy), running != nil),
		precondition("no upgrade is under way", len(behind) == 0, known),
		precondition("Tanzu Mission Control does not manage it", false, managed))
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
			"Swap the files in one commit: remove the TKC's manifest, and add what this writes.",
			state.Command("adopt", r.named(), "--live", "--out", dir),
		},
		[]string{"Sync without pruning.", report.CommandOn([]string{"argocd", "app", "sync"}, app)},
		[]string{"Let Git's removals reach the Cluster; then turn auto-sync on again.", state.ReleaseCommand(r.named())},
	)
}
