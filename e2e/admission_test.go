package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

// beyondClusterAPI are the errors for what the rig's server admits: the Supervisor's own rules, and harm that is no denial.
var beyondClusterAPI = []string{
	"service-range-missing", "network-immutable", "control-plane-size", "not-in-namespace", "class-not-found",
	"sync-deletes-entry", "removal-blocked", "duration-negative", "breaks-nodes",
}

// timeoutMissing ends the error for a condition of v1beta1 that the server either denies or stores with a timeout of 0s.
const timeoutMissing = "].timeout is required"

// sendAsArgo sends the object as it is, whatever its shape.
func (s *scenario) sendAsArgo(object fields, options ...client.PatchOption) error {
	data, err := json.Marshal(object)
	s.must(err)
	target := &unstructured.Unstructured{Object: fields{"apiVersion": object["apiVersion"], "kind": "Cluster"}}
	target.SetNamespace(s.name)
	name, _ := dig(object, "metadata", "name").(string)
	target.SetName(name)
	return stack.Client.Patch(
		s.Context(),
		target,
		client.RawPatch(types.ApplyPatchType, data),
		append(options, client.FieldOwner("argocd-controller"), client.ForceOwnership)...,
	)
}

// refusals maps each file to check's errors on it, and to what it leaves unknown for a hidden default.
// own has the errors of Cluster API's rules alone.
func (s *scenario) refusals(snapshot string) (all, own map[string]string) {
	var result struct {
		Findings []struct{ Rule, Severity, File, Message string }
	}
	s.must(json.Unmarshal([]byte(s.try("check", "slips", "-n", s.name, "--snapshot", snapshot, "-o", "json").stdout), &result))
	all, own = map[string]string{}, map[string]string{}
	for _, finding := range result.Findings {
		isError := finding.Severity == "error"
		if isError || strings.HasSuffix(finding.Message, "a value that the snapshot hides") {
			all[finding.File] += finding.Message + "; "
		}
		if isError && !slices.Contains(beyondClusterAPI, finding.Rule) && !strings.HasSuffix(finding.Message, timeoutMissing) {
			own[finding.File] += finding.Message + "; "
		}
	}
	return all, own
}

// trial is a Cluster for both check and the API server to judge.
type trial struct {
	title  string
	object fields
}

// trialName is that of the live Cluster, or one that no other trial has.
func trialName(api string, isLive bool, index int) string {
	if isLive {
		return "live-" + api
	}
	return fmt.Sprintf("new-%d", index)
}

// judge fails where check and the server disagree, or where docs/evidence.md lacks the counts.
// It records the server's answers under this name, for check's unit tests to replay.
func (s *scenario) judge(name string, trials []trial) {
	var controls []trial
	for _, api := range []string{v1beta1, v1beta2} {
		live := trialName(api, true, 0)
		s.must(s.sendAsArgo(newValidCluster(api, live)))
		s.nodes(&declaration{api: api, name: live})
		controls = append(controls, trial{live, newValidCluster(api, live)}, trial{"a new Cluster in " + api, newValidCluster(api, "valid-"+api)})
	}
	s.vks(0, "snapshot", "-n", s.name, "--out", "state.snapshot")
	file := func(i int) string { return fmt.Sprintf("slips/%d.yaml", i) }
	for i, tried := range slices.Concat(trials, controls) {
		data, err := yaml.Marshal(tried.object)
		s.must(err)
		s.write(file(i), string(data))
	}
	all, own := s.refusals("state.snapshot")
	// An error on a valid Cluster would pass for a catch of every slip.
	for i, control := range controls {
		s.equal("check's errors on "+control.title, all[file(len(trials)+i)], "")
	}
	type answer struct {
		Title   string
		Cluster fields
		Denied  bool
	}
	var answers []answer
	denied := 0
	for i, tried := range trials {
		denial := s.sendAsArgo(tried.object, client.DryRunAll)
		answers = append(answers, answer{tried.title, tried.object, denial != nil})
		if denial != nil {
			denied++
		}
		if denial != nil && all[file(i)] == "" {
			s.Errorf("%s\ncheck passes it, and the server says: %.300v", tried.title, denial)
		} else if denial == nil && own[file(i)] != "" {
			s.Errorf("%s\nthe server admits it, and check says: %.300s", tried.title, own[file(i)])
		}
	}
	record(s.T, "judge/rules/testdata/"+name, fields{"namespace": s.name, "snapshot": s.read("state.snapshot"), "answers": answers})
	requirePublished(s.T, fmt.Sprintf("| %d | %d | %d |", len(trials), denied, len(trials)-denied))
}

func TestCheckAgreesWithTheServerOnSeededSlips(t *testing.T) {
	random := rand.New(rand.NewPCG(13, freshSeed))
	var trials []trial
	for i := range 1000 {
		api := []string{v1beta1, v1beta2}[i%2]
		name := trialName(api, i%4 >= 2, i)
		object := newValidCluster(api, name)
		trials = append(trials, trial{fmt.Sprintf("%s %s: %s", api, name, slip(random, object)), object})
	}
	newScenario(t).judge("seeded-slips", trials)
}

// The fate of a null depends on which webhook patches the Cluster.
func TestCheckAgreesWithTheServerOnEveryEmptiedKey(t *testing.T) {
	situations := []struct {
		title  string
		isLive bool
		edit   func(topology fields)
	}{
		{"new", false, func(fields) {}},
		{"live", true, func(fields) {}},
		{"in a new pool", true, func(topology fields) {
			dig(topology, "workers", "machineDeployments", "general").(fields)["name"] = "added"
		}},
		{"resolved again", true, func(topology fields) { topology["version"] = "v1.31" }},
		{"defaulted again", true, func(topology fields) {
			elastic := dig(topology, "workers", "machineDeployments", "elastic").(fields)
			elastic["variables"] = fields{"overrides": []any{fields{"name": "kubernetes", "value": fields{}}}}
		}},
	}
	var trials []trial
	for _, api := range []string{v1beta1, v1beta2} {
		for _, situation := range situations {
			valid := func() fields {
				object := newValidCluster(api, trialName(api, situation.isLive, len(trials)))
				situation.edit(dig(object, "spec", "topology").(fields))
				return object
			}
			for i, at := range spotsOf(valid(), nil, "") {
				empties := []any{nil}
				if _, isMapping := at.parent[at.key].(fields); isMapping {
					empties = append(empties, fields{})
				}
				for _, empty := range empties {
					object := valid()
					spotsOf(object, nil, "")[i].parent[at.key] = empty
					trials = append(trials, trial{fmt.Sprintf("%s, %s: %s is %v", api, situation.title, at.path, empty), object})
				}
			}
		}
	}
	newScenario(t).judge("emptied-keys", trials)
}

// Only v1beta1 has durations. Its schema takes any text, so conversion and the webhooks decide.
func TestCheckAgreesWithTheServerOnEveryDuration(t *testing.T) {
	places := []string{
		"{nodeDrainTimeout: %q}",
		"{nodeVolumeDetachTimeout: %q}",
		"{nodeDeletionTimeout: %q}",
		"{machineHealthCheck: {nodeStartupTimeout: %q}}",
		"{machineHealthCheck: {unhealthyConditions: [{type: Ready, status: Unknown, timeout: %q}]}}",
		"{machineHealthCheck: {unhealthyMachineConditions: [{type: Custom, status: Unknown, timeout: %q}]}}",
	}
	durations := []string{"-5m", "-500ms", "0", "500ms", "29.9s", "30s", "1000000h", "1d", ""}
	groups := [][]string{{"controlPlane"}, {"workers", "machineDeployments", "general"}}
	var trials []trial
	for _, isLive := range []bool{false, true} {
		for _, group := range groups {
			for _, place := range places {
				for _, duration := range durations {
					name := trialName(v1beta1, isLive, len(trials))
					object := newValidCluster(v1beta1, name)
					setting := fmt.Sprintf(place, duration)
					var parsed fields
					if err := yaml.Unmarshal([]byte(setting), &parsed); err != nil {
						t.Fatal(err)
					}
					maps.Copy(dig(dig(object, "spec", "topology"), group...).(fields), parsed)
					trials = append(trials, trial{fmt.Sprintf("%s: %v has %s", name, group, setting), object})
				}
			}
		}
	}
	newScenario(t).judge("durations", trials)
}

func TestANegativeDurationIsAdmittedAndStopsTheTopology(t *testing.T) {
	s := newScenario(t)
	live := &declaration{api: v1beta1, name: "negative"}
	object := newValidCluster(live.api, live.name)
	s.must(s.sendAsArgo(object))
	s.nodes(live)
	dig(object, "spec", "topology", "workers", "machineDeployments", "general").(fields)["nodeDrainTimeout"] = "-5m"
	s.must(s.sendAsArgo(object))
	s.until(func() error {
		reason, message, _ := s.topologyCondition(live)
		if reason != "ReconcileFailed" || !strings.Contains(message, "nodeDrainTimeoutSeconds") {
			return fmt.Errorf("TopologyReconciled: %s %s", reason, message)
		}
		return nil
	})
}

// A health check with no time to wait replaces a node at its first bad moment, so check refuses what the server admits here.
func TestANewClusterStoresAConditionWithoutATimeoutAsZero(t *testing.T) {
	s := newScenario(t)
	name := "impatient"
	object := newValidCluster(v1beta1, name)
	conditions := []string{"spec", "topology", "workers", "machineDeployments", "general", "machineHealthCheck", "unhealthyConditions"}
	delete(dig(object, conditions...).([]any)[0].(fields), "timeout")
	data, err := yaml.Marshal(object)
	s.must(err)
	s.write("slips/0.yaml", string(data))
	s.vks(0, "snapshot", "-n", s.name, "--out", "state.snapshot")
	all, own := s.refusals("state.snapshot")
	s.contains(all["slips/0.yaml"], timeoutMissing)
	s.equal("the errors that stand for a denial", own["slips/0.yaml"], "")

	s.must(s.sendAsArgo(object))
	stored := rig.Parse("apiVersion: cluster.x-k8s.io/v1beta1\nkind: Cluster")[0]
	s.must(stack.Client.Get(s.Context(), client.ObjectKey{Namespace: s.name, Name: name}, stored))
	want := []any{fields{"type": "Ready", "status": "Unknown", "timeout": "0s"}}
	s.equal("the stored conditions", dig(stored.Object, conditions...), want)
}

func withoutDescriptions(value any) any {
	mapping, _ := value.(fields)
	if _, isProse := mapping["description"].(string); isProse {
		delete(mapping, "description")
	}
	for _, inner := range mapping {
		withoutDescriptions(inner)
	}
	return value
}

func TestTheOutlineIsTheRealCRD(t *testing.T) {
	s := newScenario(t)
	crd := rig.Parse("apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: clusters.cluster.x-k8s.io}")[0]
	s.must(stack.Client.Get(s.Context(), client.ObjectKeyFromObject(crd), crd))
	var outline, served fields
	text, err := os.ReadFile("../internal/vks/schema/outline.yaml")
	s.must(errors.Join(err, yaml.Unmarshal(text, &outline)))
	text, err = crd.MarshalJSON()
	s.must(errors.Join(err, yaml.Unmarshal(text, &served)))
	// The outline words a rule's message in its own way.
	messages := cmp.FilterPath(func(path cmp.Path) bool { return path.Last().String() == `["message"]` }, cmp.Ignore())
	for _, api := range []string{v1beta1, v1beta2} {
		real := withoutDescriptions(dig(served, "spec", "versions", api, "schema", "openAPIV3Schema", "properties", "spec"))
		if diff := cmp.Diff(real, outline[api], messages); diff != "" {
			t.Errorf("%s (-CRD +outline):\n%s", api, diff)
		}
	}
}
