package full

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/judge"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// effects spells the groups' effects, in their order.
func effects(t *testing.T, line string) string {
	t.Helper()
	var words []string
	for _, c := range decode[judge.Plan](t, runWith(t, "", nil, strings.Fields("plan -o json "+line)...)).Clusters {
		for _, group := range c.Groups {
			if words = append(words, string(group.Effect)); (group.Effect == "none") != (len(group.Reasons) == 0) {
				t.Errorf("%s is %s for the reasons %q", group.Name, group.Effect, group.Reasons)
			}
		}
	}
	return strings.Join(words, " ")
}

func TestASnapshotSettlesWhatGitAloneCannot(t *testing.T) {
	t.Parallel()
	fleet(t, Replace(t, Cluster, Ubuntu, Pin), "", func(s *Supervisor) { s.Drop("Cluster") })
	Commit(t)
	Write(t, Files{"clusters/payments.yaml": Replace(t, Cluster, Version, Version+"-vkr.3")})
	Equal(t, effects(t, "clusters --base HEAD --snapshot s.snapshot"), "none none none")
}

func TestEndingADeferralRollsThePool(t *testing.T) {
	t.Parallel()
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
	t.Parallel()
	fleet(t, Cluster, SafeApplication, synced)
	Write(t, Files{"clusters/map.yaml": configMap})
	Commit(t)
	Must(t, os.Remove(In(t, "clusters/payments.yaml")))
	status := Git(t, "status", "--porcelain")
	for _, line := range []string{". --snapshot s.snapshot", ". --base HEAD", "clusters/payments.yaml --base HEAD"} {
		text := vks(t, 0, "plan "+line).stdout
		Contains(t, strings.Split(text, "\n")[0], "Cluster prod/payments WILL BE DELETED")
		Contains(t, text, "1 CLUSTER DELETED; delete 3 groups (9 nodes)")
		vks(t, 1, "plan --fail-on delete "+line)
	}
	Equal(t, Git(t, "status", "--porcelain"), status)
	refused(t, "plan . --base nowhere", `no revision "nowhere"`)
}

func TestAnEditToAClassOrATKCIsUnknown(t *testing.T) {
	t.Parallel()
	const template = "---\napiVersion: bootstrap.cluster.x-k8s.io/v1beta1\nkind: KubeadmConfigTemplate\nmetadata: {name: nodes}\n" +
		"spec: {size: 1}\n"
	own := Replace(t, Cluster, "builtin-generic-v3.1.0", "mine") + "---\n" + OwnClass + template
	other := Replace(t, TKC, "payments", "other") + "spec: {size: 1, distribution: {version: " + Release32 + "}}\n"
	fleet(t, own, other, func(s *Supervisor) { s.Synced(false).Live("spec topology class", "mine").Add(OwnClass).Add(other) })
	Commit(t)
	// The TKC has only a control plane.
	const unknown, none = "unknown unknown unknown none", "none none none none"
	for _, test := range []struct {
		files      Files
		live, base string
	}{
		{Files{}, none, none},
		{Files{"clusters/payments.yaml": Replace(t, own, "name: machines}}", "name: new}}")}, unknown, unknown},
		{Files{"clusters/payments.yaml": Replace(t, own, "size: 1", "size: 2")}, none, unknown},
		{
			files: Files{"clusters/payments.yaml": own, "app.yaml": Replace(t, other, "size: 1", "size: 2")},
			live:  "unknown none none none",
			base:  "unknown none none none",
		},
	} {
		Write(t, test.files)
		Equal(t, []string{effects(t, ". --snapshot s.snapshot"), effects(t, ". --base HEAD")}, []string{test.live, test.base})
	}
}

func TestFailOn(t *testing.T) {
	t.Parallel()
	fleet(t, Replace(t, Cluster, "large", "small"), "", synced)
	for effect, exit := range map[string]int{"unknown": 1, "roll": 1, "delete": 0} {
		vks(t, exit, "plan clusters --snapshot s.snapshot --fail-on "+effect)
	}
}

func TestAPoolThatAnOldManagerHoldsIsNotDeleted(t *testing.T) {
	t.Parallel()
	fleet(t, Replace(t, Cluster, BatchPool, ""), "", nil)
	Contains(t, vks(t, 0, "plan clusters --snapshot s.snapshot --fail-on delete").stdout, "[removal-blocked]")
}

func TestMarkdownFitsACommentWorstFirst(t *testing.T) {
	t.Parallel()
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
	Contains(t, comment, "### 400 Clusters", "`\"best-effort-<b>\\|@team\"`")
}

func TestFailOnShrink(t *testing.T) {
	t.Parallel()
	for replicas, exit := range map[string]int{"replicas: 3": 1, "replicas: 5": 0} {
		fleet(t, Replace(t, Cluster, "replicas: 4", replicas), "", synced)
		vks(t, exit, "plan clusters --snapshot s.snapshot --fail-on roll,shrink")
	}
}

func TestABaseRunsNoFilterThatTheChangePicks(t *testing.T) {
	t.Parallel()
	fleet(t, Cluster, SafeApplication, nil)
	Commit(t)
	Git(t, "config", "filter.mine.smudge", "touch '"+In(t, "ran")+"'; cat")
	Git(t, "config", "filter.mine.required", "true")
	Write(t, Files{".gitattributes": "* filter=mine\n"})
	vks(t, 0, "plan . --base HEAD")

	_, err := os.Stat(In(t, "ran"))
	Equal(t, os.IsNotExist(err), true)
}
