package repair_test

import (
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/commands/repair"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func TestRepairRestoresEachGroupsImage(t *testing.T) {
	orders := func(path, value string) func(*Supervisor) {
		return func(s *Supervisor) { s.Set("Cluster", "orders", path, value) }
	}
	type example struct {
		change        func(*Supervisor)
		general, want string
	}
	Table(t, map[string]example{
		"by selector":      {func(*Supervisor) {}, "", "vmi-30a0 vmi-30a0 vmi-30b0"},
		"by choice":        {func(*Supervisor) {}, "vmi-30b0", "vmi-30a0 vmi-30b0 vmi-30b0"},
		"a lost override":  {orders("spec topology workers machineDeployments [batch] variables", ""), "", "vmi-30a0 vmi-30a0 vmi-30b0"},
		"a lost variable":  {orders("spec topology variables [TKR_DATA]", ""), "", "vmi-30a0 vmi-30a0 vmi-30b0"},
		"no control plane": {func(s *Supervisor) { s.Drop("KubeadmControlPlane") }, "", "vmi-30a0 vmi-30a0 vmi-30b0"},
		"a deactivated release": {func(s *Supervisor) {
			s.Set("KubernetesRelease", "v1.30.8---vmware.1-fips-vkr.1", "metadata labels deactivated", "''")
		}, "", "vmi-30a0 vmi-30a0 vmi-30b0"},
		"by machine template": {func(s *Supervisor) {
			s.Set(
				"MachineDeployment",
				"orders-batch",
				"spec template spec infrastructureRef",
				"{apiVersion: vmware.example.com/v1, kind: VSphereMachineTemplate, name: t}",
			)
			s.Add(
				"apiVersion: vmware.example.com/v1\nkind: VSphereMachineTemplate\nmetadata: {name: t, namespace: prod}\n" +
					"spec: {template: {spec: {imageName: vmi-30a0}}}",
			)
		}, "", "vmi-30a0 vmi-30a0 vmi-30a0"},
	}, func(t *testing.T, test example) {
		supervisor := NewSupervisor(t)
		test.change(supervisor)
		state, choices := repokit.Index(t, supervisor), repair.Choices{}
		if test.general != "" {
			choices.Images = map[string]string{"general": test.general}
		}
		live, err := state.Cluster("prod", "orders")
		Must(t, err)
		patch, err := repair.TKRData(state, live, choices)
		Must(t, err)
		operations, err := jsonpatch.DecodePatch([]byte(manifest.Compact(patch.Operations)))
		Must(t, err)
		data, err := operations.Apply([]byte(manifest.Compact(live.Content())))
		Must(t, err)
		var images []string
		for _, group := range (&cluster.Cluster{Object: Objects(t, string(data))[0]}).Groups() {
			images = append(images, group.RecordedImage("v1.30.8+vmware.1-fips").Name)
			Equal(t, group.RecordedImage(Version) != nil, true)
		}
		Equal(t, strings.Join(images, " "), test.want)
		Contains(t, strings.Join(patch.Steps, "\n"), "gets the entry for v1.30.8+vmware.1-fips")
		for _, operation := range patch.Operations[1:] {
			Equal(t, operation.Op, "add")
		}
	})
}
