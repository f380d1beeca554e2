package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/plan"
	"github.com/vks-cmp/vks-cmp/internal/report"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// effects spells the groups' effects, in their order.
func effects(t *testing.T, line string) string {
	t.Helper()
	var words []string
	for _, c := range decode[plan.Result](t, runWith(t.Context(), "", nil, strings.Fields("plan -o json "+line)...)).Clusters {
		for _, group := range c.Groups {
			if words = append(words, string(group.Effect)); (group.Effect == "none") != (len(group.Reasons) == 0) {
				t.Errorf("%s is %s for the reasons %q", group.Name, group.Effect, group.Reasons)
			}
		}
	}
	return strings.Join(words, " ")
}

const (
	generalReplicas = "        replicas: 4\n"
	inlinePatches   = `
- name: size
  definitions:
  - selector: {kind: T, matchResources: {machineDeploymentClass: {names: [node-*]}}}
    jsonPatches: [{op: add, path: /spec/class, valueFrom: {variable: vmClass}}]
- name: fast
  enabledIf: '{{ eq .storageClass "nvme" }}'
  definitions:
  - selector: {kind: T, matchResources: {controlPlane: true}}
    jsonPatches: [{op: add, path: /spec/fast, value: true}]
- name: big
  definitions:
  - selector: {kind: T, matchResources: {machineDeploymentClass: {names: [node-pool]}}}
    jsonPatches: [{op: add, path: /spec/big, valueFrom: {template: '{{ gt .builtin.machineDeployment.replicas 9.0 }}'}}]
`
)

func TestPlanEffects(t *testing.T) {
	edit := func(pairs ...string) string { return Replace(t, Cluster, pairs...) }
	general := func(more string) string { return edit(generalReplicas, generalReplicas+"        "+more+"\n") }
	inline := func(s *Supervisor) { s.Set("ClusterClass", "builtin-generic-v3.1.0", "spec patches", inlinePatches) }
	custom := func(s *Supervisor) { s.Live("spec topology class", "mine") }
	// live is against the snapshot, and base against Git alone, where that differs.
	for name, test := range map[string]struct {
		cluster    string
		change     func(*Supervisor)
		live, base string
	}{
		"nothing":                 {Cluster, nil, "none none none", ""},
		"vmClass":                 {edit("large", "small"), nil, "roll roll roll", ""},
		"an override shields":     {Replace(t, general("variables: {overrides: [{name: vmClass, value: KEPT}]}"), "large", "small", "KEPT", "best-effort-large"), nil, "roll none roll", ""},
		"a pools' variable":       {Cluster + Variable("nodePoolLabels", "[{key: a, value: b}]"), nil, "none roll roll", ""},
		"an unknown variable":     {Cluster + Variable("novel", "1"), nil, "unknown unknown unknown", ""},
		"replicas":                {edit("replicas: 4", "replicas: 10"), nil, "none scale none", ""},
		"a label":                 {general("metadata: {labels: {a: b}}"), nil, "none in-place none", ""},
		"failureDomain":           {general("failureDomain: b"), nil, "none roll none", ""},
		"an upgrade":              {edit(Version, release32), nil, "roll roll roll", ""},
		"a shorter spelling":      {edit(Version, "v1.31"), nil, "none none none", ""},
		"a longer spelling":       {edit(Version, "v1.31.4---vmware.1-fips-vkr.3"), nil, "none none none", "unknown unknown unknown"},
		"a pin of the same image": {edit(Ubuntu, pin), nil, "none none none", "none none unknown"},
		"another OS":              {general("metadata: {annotations: {run.tanzu.vmware.com/resolve-os-image: os-name=ubuntu}}"), nil, "none roll none", ""},
		"the control plane's OS":  {edit(Ubuntu, "os-name=photon"), nil, "none none roll", ""},
		"a renamed pool":          {edit("name: general", "name: main"), nil, "none create none delete", ""},
		"a deferred pool":         {Replace(t, general("metadata: {annotations: {topology.cluster.x-k8s.io/defer-upgrade: ''}}"), Version, release32), nil, "roll deferred roll", ""},
		"a held sequence":         {Replace(t, general("metadata: {annotations: {topology.cluster.x-k8s.io/hold-upgrade-sequence: ''}}"), Version, release32), nil, "roll deferred deferred", ""},
		"a newer class":           {edit("v3.1.0", "v3.4.0"), nil, "roll roll roll", ""},
		"the other API version":   {edit("v1beta1", "v1beta2", "class: builtin-generic-v3.1.0", "classRef: {name: builtin-generic-v3.1.0}"), nil, "none none none", ""},
		"inline patches decide":   {edit("large", "small"), inline, "none roll roll", "roll roll roll"},
		"a disabled patch":        {edit("gold", "silver"), inline, "none none none", "roll roll roll"},
		"an enabled patch":        {edit("gold", "nvme"), inline, "roll none none", "roll roll roll"},
		"a patch reads replicas":  {edit("replicas: 4", "replicas: 10"), inline, "none roll none", "none scale none"},
		"a custom class":          {edit("builtin-generic-v3.1.0", "mine", "large", "small"), custom, "unknown unknown unknown", ""},
		"a hidden secret":         {Cluster + Variable("clusterEncryptionConfigYaml", secretValue), nil, "unknown unknown unknown", "roll none none"},
		"no catalog":              {edit(Ubuntu, "os-name=ubuntu"), func(s *Supervisor) { s.Drop("OSImage", "KubernetesRelease") }, "none none none", "none none unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			fleet(t, Cluster, safeApplication, func(s *Supervisor) {
				if s.Synced(false); test.change != nil {
					test.change(s)
				}
			})
			Commit(t)
			Write(t, Files{"clusters/payments.yaml": test.cluster})
			Equal(t, effects(t, ". --snapshot s.snapshot"), test.live)
			Equal(t, effects(t, ". --base HEAD"), cmp.Or(test.base, test.live))
		})
	}
}

func TestASnapshotSettlesWhatGitAloneCannot(t *testing.T) {
	fleet(t, Replace(t, Cluster, Ubuntu, pin), "", func(s *Supervisor) { s.Drop("Cluster") })
	Commit(t)
	Write(t, Files{"clusters/payments.yaml": Replace(t, Cluster, Version, Version+"-vkr.3")})
	Equal(t, effects(t, "clusters --base HEAD --snapshot s.snapshot"), "none none none")
}

func TestEndingADeferralRollsThePool(t *testing.T) {
	const annotation = "topology.cluster.x-k8s.io/defer-upgrade"
	fleet(t, Cluster, "", func(s *Supervisor) {
		s.Synced(false).Live("spec topology workers machineDeployments [batch] metadata annotations "+annotation, "''")
		entry := s.Get("Cluster", "payments").List(Path("metadata managedFields"))[0]
		owned, _ := Path(`fieldsV1 f:spec f:topology f:workers f:machineDeployments k:{"name":"batch"} f:metadata f:annotations`).Lookup(entry)
		owned.(map[string]any)["f:"+annotation] = map[string]any{}
		s.Set("MachineDeployment", "payments-batch", "spec template spec version", "v1.30.8+vmware.1-fips")
	})
	Equal(t, effects(t, "clusters --snapshot s.snapshot"), "none none roll")
}

func TestAClusterThatLeavesGit(t *testing.T) {
	fleet(t, Cluster, safeApplication, synced)
	Write(t, Files{"clusters/map.yaml": configMap})
	Commit(t)
	Must(t, os.Remove("clusters/payments.yaml"))
	status := Git(t, "status", "--porcelain")
	for _, line := range []string{". --snapshot s.snapshot", ". --base HEAD", "clusters/payments.yaml --base HEAD"} {
		text := vks(t, 0, "plan "+line).stdout
		Equal(t, strings.Split(text, "\n")[0], "Cluster prod/payments WILL BE DELETED")
		Contains(t, text, "1 CLUSTER DELETED; delete 3 groups (9 nodes)")
		vks(t, 1, "plan --fail-on delete "+line)
	}
	Equal(t, Git(t, "status", "--porcelain"), status)
	refused(t, "plan . --base nowhere", `no revision "nowhere"`)
}

func TestAnEditToAClassOrATKCIsUnknown(t *testing.T) {
	const template = "---\napiVersion: bootstrap.cluster.x-k8s.io/v1beta1\nkind: KubeadmConfigTemplate\nmetadata: {name: nodes}\nspec: {size: 1}\n"
	own := Replace(t, Cluster, "builtin-generic-v3.1.0", "mine") + "---\n" + ownClass + template
	other := Replace(t, tkc, "payments", "other") + "spec: {size: 1}\n"
	fleet(t, own, other, func(s *Supervisor) { s.Synced(false).Live("spec topology class", "mine").Add(ownClass).Add(other) })
	Commit(t)
	const unknown = "unknown unknown unknown"
	for _, test := range []struct {
		files      Files
		live, base string
	}{
		{Files{}, "none none none", "none none none"},
		{Files{"clusters/payments.yaml": Replace(t, own, "{name: nodes}}", "{name: new}}")}, unknown, unknown},
		{Files{"clusters/payments.yaml": Replace(t, own, "size: 1", "size: 2")}, "none none none", unknown},
		{Files{"clusters/payments.yaml": own, "app.yaml": Replace(t, other, "size: 1", "size: 2")}, "unknown none none none", "unknown none none none"},
	} {
		Write(t, test.files)
		Equal(t, []string{effects(t, ". --snapshot s.snapshot"), effects(t, ". --base HEAD")}, []string{test.live, test.base})
	}
}

func TestFailOn(t *testing.T) {
	fleet(t, Replace(t, Cluster, "large", "small"), "", synced)
	for effect, exit := range map[string]int{"unknown": 1, "roll": 1, "delete": 0} {
		vks(t, exit, "plan clusters --snapshot s.snapshot --fail-on "+effect)
	}
}

func TestAPoolThatAnOldManagerHoldsIsNotDeleted(t *testing.T) {
	fleet(t, Replace(t, Cluster, BatchPool, ""), "", nil)
	Contains(t, vks(t, 0, "plan clusters --snapshot s.snapshot --fail-on delete").stdout, "[removal-blocked]")
}

func TestMarkdownFitsACommentWorstFirst(t *testing.T) {
	many := func(size string) string {
		var out strings.Builder
		for i := range 400 {
			out.WriteString("---\n" + Replace(t, Cluster, "payments", fmt.Sprint("c", i), "large", size))
		}
		return out.String()
	}
	Repo(t, Files{"many.yaml": many("large"), "z.yaml": Replace(t, Cluster, "payments", "z")})
	Commit(t)
	Write(t, Files{"many.yaml": many("<b>|@team"), "z.yaml": ""})
	comment := vks(t, 0, "plan . --base HEAD -o markdown").stdout
	Equal(t, len(comment) <= report.CommentLimit, true)
	Equal(t, strings.Index(comment, "###"), strings.Index(comment, "### Cluster prod/z WILL BE DELETED"))
	Contains(t, comment, "more are left out", `&lt;b&gt;\|@&#8203;team`)
}
