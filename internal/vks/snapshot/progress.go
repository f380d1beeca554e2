package snapshot

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Progress is how far a live Cluster's nodes are with its spec.
type Progress struct {
	// UnderWay says which nodes have yet to come, go or get the current template.
	UnderWay []string
	// NotReady says what is not ready.
	NotReady []string
	// Cause is why the Cluster does not get on, where the Supervisor tells it.
	Cause string
	// Updated of Total nodes are on the current template and version. Both are 0 where the state has no counts.
	Updated, Total int64
	// IsKnown is false where the state lacks a group, and nothing else shows that the Cluster is busy.
	IsKnown bool
}

// Progress reads the conditions and counts of either API version. An older snapshot has no counts, and tells less.
func (s *Snapshot) Progress(live *cluster.Cluster) (p Progress) {
	p.UnderWay, p.IsKnown = s.Upgrading(live)
	witnesses := append([]*manifest.Object{live.Object}, s.machinesOf(live)...)
	for _, group := range live.Groups() {
		owner := s.ownerOf(live, group)
		if owner == nil {
			continue
		}
		witnesses = append(witnesses, owner)
		if counts, areKnown := countsOf(owner); areKnown {
			nodes, _ := s.Nodes(live, group)
			p.add(group, counts, nodes.Template == live.Version())
		}
	}
	for _, name := range s.poolsBeingRemoved(live) {
		p.UnderWay = append(p.UnderWay, fmt.Sprintf("pool %q is being removed", name))
	}
	p.Cause = causeIn(witnesses...)
	for _, name := range []string{"RollingOut", "ScalingUp", "ScalingDown"} {
		if len(p.UnderWay) == 0 && conditionOf(live.Object, name).IsTrue() {
			p.UnderWay = append(p.UnderWay, "the condition "+name+" is true")
		}
	}
	for _, name := range []string{"Available", "Ready"} {
		if condition := conditionOf(live.Object, name); len(p.NotReady) == 0 && condition.IsFalse() {
			p.NotReady = append(p.NotReady, fmt.Sprintf("the condition %s is false (%s)", name, condition.Reason))
		}
	}
	// An edit that has yet to start keeps a Cluster from being idle, but never hides that it is unhealthy.
	if len(p.UnderWay) == 0 && len(p.NotReady) == 0 {
		p.UnderWay = s.editsNotStarted(live)
	}
	return p
}

// editsNotStarted names the edits that Cluster API has yet to act on, and that the counts therefore do not show.
// It returns none for a paused Cluster, whose edits wait for the user.
func (s *Snapshot) editsNotStarted(live *cluster.Cluster) (details []string) {
	const unseen = "Cluster API has not seen the latest change to %s yet"
	if live.Paused() {
		return nil
	}
	if hasUnseenChange(live.Object) {
		details = append(details, fmt.Sprintf(unseen, "the Cluster"))
	} else if topology := conditionOf(live.Object, topologyReconciled); topology.IsFalse() {
		// Taking off the pause annotation, for one, raises no generation.
		details = append(details, topologyReconciled+" says "+topology.Reason)
	}
	for _, group := range live.Groups() {
		if owner := s.ownerOf(live, group); owner != nil && hasUnseenChange(owner) {
			details = append(details, fmt.Sprintf(unseen, group.Title()))
		}
	}
	return details
}

// Detail says what is under way, or else what is not ready, and why.
func (p Progress) Detail() string {
	details := p.UnderWay
	if len(details) == 0 {
		details = p.NotReady
	}
	if p.Cause != "" {
		details = append(slices.Clone(details), p.Cause)
	}
	return strings.Join(details, "; ")
}

func (p *Progress) add(group cluster.Group, c counts, hasVersion bool) {
	p.Total += c.wanted
	if hasVersion {
		p.Updated += min(c.updated, c.wanted)
	}
	switch {
	case c.updated < c.present:
		p.UnderWay = append(p.UnderWay, fmt.Sprintf("%s has %d of %d nodes on the current template", group.Title(), c.updated, c.wanted))
	case c.present != c.wanted:
		p.UnderWay = append(p.UnderWay, fmt.Sprintf("%s has %d nodes, and is to have %d", group.Title(), c.present, c.wanted))
	case c.ready < c.wanted:
		p.NotReady = append(p.NotReady, fmt.Sprintf("%s has %d of %d nodes ready", group.Title(), c.ready, c.wanted))
	}
}

// poolsBeingRemoved names the pools whose MachineDeployments are being deleted. Those stay at least until their machines are gone.
func (s *Snapshot) poolsBeingRemoved(live *cluster.Cluster) (names []string) {
	if s == nil {
		return nil
	}
	for _, deployment := range s.pools[live.QualifiedName()] {
		if name, isPool := deployment.Label(poolLabel); isPool && deployment.Has(deletionTime) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (s *Snapshot) machinesOf(live *cluster.Cluster) []*manifest.Object {
	if s == nil {
		return nil
	}
	return s.machines[live.QualifiedName()]
}

// topologyReconciled is the condition of the controller that hands a Cluster's edits on to its node groups.
const topologyReconciled = "TopologyReconciled"

var (
	status       = manifest.At("status")
	deletionTime = manifest.At("metadata", "deletionTimestamp")
	// conditionLists has two, since a v1beta1 object keeps the newer conditions apart.
	conditionLists = []manifest.Path{status.Field("conditions"), status.Field("v1beta2", "conditions")}
)

func conditionOf(o *manifest.Object, name string) manifest.Condition {
	if condition := o.Condition(name); condition.Status != "" {
		return condition
	}
	return manifest.New(map[string]any{"status": o.Get(status.Field("v1beta2"))}, "").Condition(name)
}

// causes are told in our own words, since a condition's message changes all the time and may repeat a value.
// Each matches its own pattern, so that a snapshot can keep it in the place of the message.
var causes = []struct {
	pattern *regexp.Regexp
	text    string
}{
	{
		regexp.MustCompile(`(?is)extension.*(x509|certificate)`),
		"Cluster API cannot verify the runtime extension's certificate, which only the Supervisor's administrator can renew",
	},
	{regexp.MustCompile(`(?i)disruption ?budget`), "a disruption budget blocks the drain of a node"},
	{regexp.MustCompile(`(?i)(insufficient|exceeded|exceeds)( \w+)? quota|quota denies`), "the namespace's quota denies a VM"},
	{
		regexp.MustCompile(`(?i)waiting for a node|WaitingForNodeRef|NodeNotFound|NodeDoesNotExist|machine has no node`),
		"a machine has no node",
	},
	{regexp.MustCompile(`(?i)drain not completed|DrainingFailed|drain of a node has not`), "the drain of a node has not ended"},
}

// rankOfCause indexes causes. It is len(causes) for a condition that tells none.
func rankOfCause(condition manifest.Value) int {
	fields := manifest.New(condition, "")
	text := fields.Text(manifest.At("reason")) + " " + fields.Text(manifest.At("message"))
	for i, cause := range causes {
		if cause.pattern.MatchString(text) {
			return i
		}
	}
	return len(causes)
}

// TellsCause reports whether an object's conditions say why a rollout does not get on.
func TellsCause(o *manifest.Object) bool { return causeIn(o) != "" }

// causeIn is the most telling cause in the objects' conditions, or "".
func causeIn(objects ...*manifest.Object) string {
	best := len(causes)
	for _, o := range objects {
		for _, condition := range slices.Concat(o.List(conditionLists[0]), o.List(conditionLists[1])) {
			best = min(best, rankOfCause(condition))
		}
	}
	if best == len(causes) {
		return ""
	}
	return causes[best].text
}

// steadyConditions takes out of an object's conditions what changes while nothing that matters does.
// Of a control plane, a MachineDeployment or a Machine it keeps only those that tell a cause.
func steadyConditions(o *manifest.Object, keepsAll bool) {
	for _, list := range conditionLists {
		var kept []any
		for _, item := range o.List(list) {
			rank, condition := rankOfCause(item), manifest.New(item, "")
			for _, field := range []string{"lastTransitionTime", "observedGeneration", "message"} {
				condition.Remove(manifest.At(field))
			}
			if rank < len(causes) {
				condition.Set(manifest.At("message"), causes[rank].text)
			}
			if keepsAll || rank < len(causes) {
				kept = append(kept, item)
			}
		}
		if len(kept) > 0 {
			o.Set(list, kept)
		} else {
			o.Prune(list)
		}
	}
}
