package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

const deferUpgrade = "topology.cluster.x-k8s.io/defer-upgrade"

// edit changes a Cluster. p is one of its pools, and word is new each time.
type edit struct {
	name string
	make func(d *declaration, p *group, word string)
}

func toggle(current, first, second string) string {
	if current == first {
		return second
	}
	return first
}

var edits = []edit{
	{"vmClass", func(d *declaration, _ *group, word string) { d.variables["vmClass"] = word }},
	{"storageClass", func(d *declaration, _ *group, word string) { d.variables["storageClass"] = word }},
	{"a pool's override", func(_ *declaration, p *group, word string) { p.overrides = fields{"vmClass": word} }},
	{"an override of the same value", func(d *declaration, p *group, _ string) {
		p.overrides = fields{"storageClass": d.variables["storageClass"]}
	}},
	{"ntp comes or goes", func(d *declaration, _ *group, word string) {
		if d.variables["ntp"] == nil {
			d.variables["ntp"] = word
		} else {
			delete(d.variables, "ntp")
		}
	}},
	{"a variable that no patch reads", func(d *declaration, _ *group, word string) { d.variables["defaultStorageClass"] = word }},
	{"a nested key", func(d *declaration, _ *group, word string) {
		d.variables["kubernetes"] = fields{"endpointFQDNs": []string{word + ".example.com"}}
	}},
	{"replicas", func(_ *declaration, p *group, _ string) { p.replicas++ }},
	{"a pool's label", func(_ *declaration, p *group, word string) { p.labels = fields{"tier": word} }},
	{"failureDomain", func(_ *declaration, p *group, word string) { p.failureDomain = word }},
	{"a pool's OS", func(_ *declaration, p *group, _ string) { p.selector = toggle(p.selector, ubuntu, "os-name=photon") }},
	{"a respelled selector", func(d *declaration, _ *group, _ string) {
		d.controlPlane.selector = toggle(d.controlPlane.selector, "os-name=photon,os-version=5", "os-name in (photon)")
	}},
	{"a respelled version", func(d *declaration, _ *group, _ string) { d.version = strings.Replace(d.version, "+", "---", 1) }},
	{"a renamed pool", func(_ *declaration, p *group, word string) { p.name = word }},
	{"the next release", upgrade},
	{"the next release with a deferred pool", func(d *declaration, p *group, word string) {
		p.annotations = fields{deferUpgrade: ""}
		upgrade(d, p, word)
	}},
}

func upgrade(d *declaration, _ *group, _ string) {
	releases := []string{rig.Release130, rig.Release131, rig.Release131Newer}
	d.version = releases[slices.Index(releases, strings.Replace(d.version, "---", "+", 1))+1]
}

// planWays are the ways to plan. The second has no class patches, so the field table decides.
var planWays = []struct {
	name string
	args []string
}{
	{"`--snapshot`, inline patches", []string{"--snapshot", "full.snapshot"}},
	{"`--snapshot`, field table", []string{"--snapshot", "table.snapshot"}},
	{"`--live`", []string{"--live"}},
	{"`--base` alone", []string{"--base", "HEAD"}},
}

// plannedGroup is what plan says of a node group.
type plannedGroup struct {
	Name, Effect string
	Reasons      []string
}

type score struct {
	groups, replaced, missed, falseAlarms, unknown int
	// doubts tell of each false alarm and each unknown, with plan's reasons.
	doubts []string
}

type scoreboard struct {
	sync.Mutex
	edits  int
	scores map[string]*score
}

func TestPlanMissesNoReplacement(t *testing.T) {
	t.Parallel()
	board := &scoreboard{scores: map[string]*score{}}
	t.Cleanup(func() { board.compareWithTheManual(t) })
	for seed, api := range []string{v1beta1, v1beta2, v1beta1} {
		t.Run(fmt.Sprintf("seed %d %s", seed, api), func(t *testing.T) {
			s, d, random := newScenario(t), newCluster(api), rand.New(rand.NewPCG(uint64(seed), freshSeed))
			d.version = rig.Release130
			s.declare(d)
			s.applyAsArgo()
			for step, index := range random.Perm(len(edits)) {
				p := &d.pools[random.IntN(len(d.pools))]
				word := fmt.Sprintf("w%d", step)
				s.offer(word)
				edits[index].make(d, p, word)
				s.measure(board, edits[index].name, d)
				if p.annotations != nil {
					s.endDeferral(d, p)
					s.measure(board, "the deferral ends", d)
				}
			}
		})
	}
}

// endDeferral removes a pool's annotations. In v1beta1 the API server denies that if they are all of the pool's
// metadata. The plan has to say so, and the pool then gets a label, as the finding advises.
func (s *scenario) endDeferral(d *declaration, p *group) {
	s.Helper()
	p.annotations = nil
	keepsMetadata := p.selector != "" || len(p.labels) > 0
	if d.api != v1beta1 || keepsMetadata {
		return
	}
	s.declare(d)
	if err := s.sendAsArgo(s.object(s.vks(0, "generate", "clusters").stdout).Object, client.DryRunAll); !apierrors.IsInvalid(err) {
		s.Fatalf("the API server answered %v to a pool that loses all its metadata", err)
	}
	s.write("full.snapshot", s.vks(0, "snapshot", "-n", s.name).stdout)
	if said := s.vks(1, "plan", "clusters", "-n", s.name, "--snapshot", "full.snapshot").stdout; !strings.Contains(said, "goes whole") {
		s.Errorf("plan does not name the denial:\n%s", said)
	}
	p.labels = fields{"tier": "kept"}
}

func TestEndingADeferralThatIsAllOfAPoolsMetadata(t *testing.T) {
	s, d := newScenario(t), newCluster(v1beta1)
	pool := &d.pools[0]
	pool.annotations = fields{deferUpgrade: ""}
	s.declare(d)
	s.applyAsArgo()
	s.nodes(d)

	s.endDeferral(d, pool)
	s.measure(&scoreboard{scores: map[string]*score{}}, "the deferral ends", d)
}

// applyAsArgo syncs the work tree as Argo CD with the plugin does, and commits it.
func (s *scenario) applyAsArgo() {
	s.Helper()
	o := s.object(s.vks(0, "generate", "clusters").stdout)
	s.must(stack.Client.Patch(s.Context(), o, client.Apply, client.FieldOwner("argocd-controller"), client.ForceOwnership))
	s.commit()
}

func (s *scenario) measure(board *scoreboard, what string, d *declaration) {
	s.Helper()
	before := s.nodes(d)
	s.declare(d)
	full := s.vks(0, "snapshot", "-n", s.name).stdout
	var table strings.Builder
	for _, o := range rig.Parse(full) {
		unstructured.RemoveNestedField(o.Object, "spec", "patches")
		data, err := yaml.Marshal(o.Object)
		s.must(err)
		table.WriteString("---\n" + string(data))
	}
	s.write("full.snapshot", full)
	s.write("table.snapshot", table.String())
	predictions := map[string]map[string]plannedGroup{}
	for _, way := range planWays {
		var result struct {
			Clusters []struct{ Groups []plannedGroup }
		}
		args := append([]string{"plan", "clusters", "-n", s.name, "-o", "json"}, way.args...)
		s.must(json.Unmarshal([]byte(s.vks(0, args...).stdout), &result))
		predictions[way.name] = map[string]plannedGroup{}
		for _, g := range result.Clusters[0].Groups {
			predictions[way.name][g.Name] = g
		}
	}
	s.applyAsArgo()
	after := s.nodes(d)

	board.Lock()
	defer board.Unlock()
	board.edits++
	for way, groups := range predictions {
		if board.scores[way] == nil {
			board.scores[way] = &score{}
		}
		tally := board.scores[way]
		for name := range before {
			replaced := after[name] == nil || slices.Contains(after.replacedSince(before), name)
			planned := groups[name]
			if verdict := tally.add(planned.Effect, replaced); verdict == "missed" {
				s.Errorf("%s: %s: plan %s said %s, and its nodes were replaced", what, name, way, planned.Effect)
			} else if verdict != "" {
				tally.doubts = append(tally.doubts, fmt.Sprintf("%s: %s: %s: %q", what, name, verdict, planned.Reasons))
			}
		}
	}
}

func (s *score) add(effect string, replaced bool) (verdict string) {
	s.groups++
	if replaced {
		s.replaced++
	}
	switch alarm := effect == "roll" || effect == "delete"; {
	case effect == "unknown":
		s.unknown++
		return "unknown"
	case replaced && !alarm:
		s.missed++
		return "missed"
	case alarm && !replaced:
		s.falseAlarms++
		return "false alarm"
	}
	return ""
}

// compareWithTheManual keeps the published figures true. A partial run has nothing to compare.
func (b *scoreboard) compareWithTheManual(t *testing.T) {
	if b.edits <= 2*(len(edits)+1) {
		return
	}
	for _, way := range planWays {
		s := b.scores[way.name]
		const columns = "| %s | %d | %d | %d | %d | %d | %d |"
		requirePublished(t, fmt.Sprintf(columns, way.name, b.edits, s.groups, s.replaced, s.missed, s.falseAlarms, s.unknown), s.doubts...)
	}
}
