package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/check"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/report"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

const (
	release32, release33 = "v1.32.3+vmware.1-fips", "v1.33.1+vmware.1-fips"
	skipRebase           = "metadata annotations kubernetes.vmware.com/skip-auto-cc-rebase"
	batchOverride        = "spec topology workers machineDeployments [batch] variables"
)

func rulesOf(findings report.Findings) string {
	var rules []string
	for _, finding := range findings {
		rules = append(rules, string(finding.Severity)+":"+string(finding.Rule))
	}
	slices.Sort(rules)
	return strings.Join(slices.Compact(rules), " ")
}

func TestCheckRules(t *testing.T) {
	edit := func(pairs ...string) string { return Replace(t, Cluster, pairs...) }
	fresh := func(pairs ...string) string { return edit(append(pairs, "payments", "fresh", "v3.1.0", "v3.4.0")...) }
	live := func(path, value string) func(*Supervisor) { return func(s *Supervisor) { s.Live(path, value) } }
	withOptions := func(options string) string {
		return Replace(t, safeApplication, "[ServerSideApply=true, ClientSideApplyMigration=false]", options)
	}
	ownsTKRData := func(s *Supervisor) {
		entry := manifest.New(s.Get("Cluster", "payments").List(Path("metadata managedFields"))[0], "")
		entry.Set(Path(`fieldsV1 f:spec f:topology f:variables k:{"name":"TKR_DATA"}`), Value(t, `{.: {}, "f:name": {}, "f:value": {}}`))
	}
	for name, test := range map[string]struct {
		cluster, application string
		oldManager           bool
		change               func(*Supervisor)
		want, text           string
	}{
		"a clean Cluster": {},
		"a clean upgrade": {cluster: edit(Version, release32)},
		"no such release": {cluster: fresh(Version, "v1.31.9"), want: "error:release-not-found", text: "the nearest are v1.30.8"},
		"deactivated": {cluster: edit(Version, release32), want: "error:release-unusable", change: func(s *Supervisor) {
			s.Set("KubernetesRelease", "v1.32.3---vmware.1-fips-vkr.2", "metadata labels deactivated", "''")
		}},
		"no such image":                    {cluster: edit("22.04", "20.04"), want: "error:image-missing"},
		"ambiguous":                        {cluster: fresh(Version, release33, Ubuntu, "os-name=ubuntu"), want: "error:image-ambiguous", text: "os-version=22.04 or os-version=24.04"},
		"pinned":                           {cluster: edit(Version, release32, Ubuntu, pin), want: "error:image-pinned", text: "payments.yaml:22"},
		"a pin that works":                 {cluster: edit(Ubuntu, pin), want: "warning:pin-blocks-upgrade"},
		"soon ambiguous":                   {cluster: edit(Version, release32, Ubuntu, "os-name=ubuntu"), want: "warning:selector-blocks-upgrade"},
		"downgrade":                        {cluster: edit(Version, "v1.30"), want: "error:version-downgrade"},
		"a skipped minor, past the window": {cluster: edit(Version, release33), want: "error:class-window error:version-skips-minor", text: "skip-auto-cc-rebase keeps"},
		"a rebase":                         {cluster: edit(Version, release32), change: live(skipRebase, ""), want: "warning:class-rebase", text: "to builtin-generic-v3.4.0"},
		"unfinished upgrade": {cluster: edit(Version, release32), want: "error:tkr-data-missing error:upgrade-in-progress", text: `pool "batch" runs v1.30.8`,
			change: func(s *Supervisor) {
				s.Set("MachineDeployment", "payments-batch", "spec template spec version", "v1.30.8+vmware.1-fips")
			}},
		"no such class":              {cluster: edit("payments", "fresh", "builtin-generic-v3.1.0", "mine"), want: "error:class-not-found unknown:not-checked"},
		"a class that comes with it": {cluster: edit("payments", "fresh", "builtin-generic-v3.1.0", "mine", "    controlPlane:\n", "    controlPlane:\n      metadata: {annotations: {run.tanzu.vmware.com/resolve-os-image: os-name=photon}}\n") + "---\n" + ownClass, want: "error:variable-undefined", text: "storageClass"},
		"another network":            {cluster: edit("  topology:", "  clusterNetwork: {services: {cidrBlocks: [10.0.0.0/8]}}\n  topology:"), want: "error:network-immutable"},
		"an unknown variable":        {cluster: Cluster + Variable("vmclass", "x"), want: "error:variable-undefined"},
		"a wrong type":               {cluster: Cluster + Variable("ntp", "[a]"), want: "error:variable-invalid", text: "must be of type string"},
		"below a minimum":            {cluster: fresh() + Variable("kubernetes", "{certificateRotation: {renewalDaysBeforeExpiry: 1}}"), want: "error:variable-invalid"},
		"a misspelled key":           {cluster: fresh() + Variable("kubernetes", "{endpointFQDN: []}"), want: "error:variable-invalid", text: "endpointFQDN"},
		"a required variable":        {cluster: fresh("    - name: storageClass\n      value: gold\n", ""), want: "error:variable-required"},
		"a stale override":           {cluster: edit(Ubuntu, "os-name=photon"), want: "error:tkr-data-override"},
		"the key in Git":             {cluster: edit("payments", "fresh") + Variable("clusterEncryptionConfigYaml", secretValue), want: "error:encryption-key-in-git warning:class-rebase"},
		"TKR_DATA in Git":            {cluster: Cluster + Variable("TKR_DATA", "{}"), want: "warning:supervisor-variable-in-git"},
		"TKR_DATA leaves Git":        {cluster: edit(Version, release32), change: ownsTKRData, want: "error:sync-deletes-entry error:tkr-data-missing", text: "--release-ownership"},
		"client-side apply":          {application: Application, want: "error:client-side-apply error:sync-deletes-entry"},
		"migration left on":          {application: withOptions("[ServerSideApply=true]"), want: "warning:client-side-migration"},
		"Force":                      {application: withOptions("[ServerSideApply=true, ClientSideApplyMigration=false, Force=true]"), want: "error:destructive-sync-option"},
		"respected rules":            {application: withOptions("[ServerSideApply=true, ClientSideApplyMigration=false, RespectIgnoreDifferences=true]") + jqRule(`.spec.topology.variables[] | select(.name == "user")`), want: "error:respect-ignore-differences"},
		"a release's spelling":       {cluster: edit(Version, Version+"-vkr.3"), application: Application + safeOptions, want: "warning:stays-out-of-sync"},
		"diff without webhooks":      {application: Replace(t, safeApplication, ",IncludeMutationWebhook=true", ""), want: "warning:diff-misses-edits"},
		"the plugin widens":          {cluster: edit(Version, release32, Ubuntu, pin), application: Replace(t, safeApplication, "  syncPolicy", "    plugin: {name: vks-cmp, env: [{name: SNAPSHOT, value: ../s.snapshot}]}\n  syncPolicy")},
		"the article's pointer":      {application: safeApplication + pointerRule, want: "error:rule-hides-field", text: "app.yaml:17"},
		"invalid jq":                 {application: safeApplication + jqRule(".a["), want: "error:rule-invalid"},
		"auto-prune":                 {application: safeApplication + "    automated: {prune: true}\n", want: "warning:unprotected-prune"},
		"autoscaled":                 {cluster: edit("          annotations:\n", "          annotations:\n            cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '1'\n            cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '5'\n"), want: "warning:autoscaled-replicas"},
		"a pool leaves":              {cluster: edit(BatchPool, ""), want: "warning:sync-deletes-entry"},
		"an old manager holds it":    {cluster: edit(BatchPool, ""), oldManager: true, want: "error:removal-blocked", text: `"manager" owns it`},
		"atomic lists":               {change: func(s *Supervisor) { s.Set("ConfigMap", "vks-cmp-snapshot", "data lists", "atomic") }, want: "error:atomic-lists", text: "loses spec.topology.variables[ntp]"},
		"a TKC left in Git":          {cluster: tkc, want: "error:tkc-left-in-git"},
		"a TKC removed early":        {change: func(s *Supervisor) { s.Add(tkc) }, want: "error:tkc-removed-early"},
		"a TKC in its place":         {cluster: tkc, change: func(s *Supervisor) { s.Add(tkc) }},
		"forbidden images": {change: func(s *Supervisor) {
			s.Drop("OSImage").Set("ConfigMap", "vks-cmp-snapshot", "data unread.OSImage", "forbidden")
		}, want: "unknown:not-checked", text: "OSImage objects was forbidden"},
		"no control plane, which the pools tell of": {change: func(s *Supervisor) { s.Drop("KubeadmControlPlane") }},
		"no node groups":     {change: func(s *Supervisor) { s.Drop("KubeadmControlPlane", "MachineDeployment") }, want: "unknown:not-checked"},
		"no managedFields":   {change: live("metadata managedFields", ""), want: "unknown:not-checked"},
		"a source elsewhere": {application: Replace(t, safeApplication, "path: clusters", "chart: vks"), want: "unknown:not-checked"},
	} {
		t.Run(name, func(t *testing.T) {
			fleet(t, cmp.Or(test.cluster, Cluster), cmp.Or(test.application, safeApplication), func(s *Supervisor) {
				if s.Synced(test.oldManager); test.change != nil {
					test.change(s)
				}
			})
			exit := 0
			if strings.Contains(test.want, "error:") {
				exit = 1
			}
			findings := decode[check.Result](t, vks(t, exit, "check . --snapshot s.snapshot -o json")).Findings
			Equal(t, rulesOf(findings), test.want)
			for _, finding := range findings {
				if finding.File == "" || finding.Line == 0 || finding.Fix == "" || report.Summaries[finding.Rule] == "" {
					t.Errorf("an incomplete finding: %+v", finding)
				}
			}
			Contains(t, vks(t, exit, "check . --snapshot s.snapshot").stdout, test.text)
		})
	}
}

func TestCheckJSONKeys(t *testing.T) {
	fleet(t, Replace(t, Cluster, Ubuntu, pin), "", synced)
	got := decode[map[string][]map[string]any](t, vks(t, 0, "check clusters --snapshot s.snapshot -o json"))
	Equal(t, manifest.Keys(got["findings"][0]), []string{"file", "fix", "line", "message", "object", "rule", "severity"})
	Equal(t, manifest.Compact(got["clusters"]), `[{"name":"payments","namespace":"prod","resolved":{"images":{"batch":"vmi-31b0","control-plane":"vmi-31a0","general":"vmi-31a0"},"release":"v1.31.4---vmware.1-fips-vkr.3","version":"v1.31.4+vmware.1-fips"}}]`)
}

func TestUnknownIsNoPassAndExitCodesAgree(t *testing.T) {
	fleet(t, Cluster, safeApplication, nil)
	for _, format := range []string{"text", "json", "markdown", "sarif", "github"} {
		Contains(t, vks(t, 0, "check . -o "+format).stdout, "unknown")
		vks(t, 0, "check . --fail-on warning -o "+format)
		vks(t, 1, "check . --fail-on unknown -o "+format)
	}
}

func TestABrokenFileIsInTheReport(t *testing.T) {
	fleet(t, Cluster, safeApplication, synced)
	Write(t, Files{"other/c.yaml": Replace(t, Cluster, "    class:", "\tclass:")})
	Equal(t, rulesOf(decode[check.Result](t, vks(t, 2, "check . --snapshot s.snapshot -o json")).Findings), "error:unreadable")
}

// The recordings are of VMware's own resolver.
func TestCheckGivesTheRecordedAnswers(t *testing.T) {
	catalog, cases := Shared(t, "resolver/snapshot.yaml"), Read(t, Shared(t, "resolver/cases.jsonl"))
	var clusters strings.Builder
	want, got := map[string]*check.Resolved{}, map[string]*check.Resolved{}
	for line := range strings.Lines(cases) {
		var recorded struct {
			Cluster  map[string]any
			Resolved *check.Resolved
		}
		Must(t, json.Unmarshal([]byte(line), &recorded))
		want[manifest.New(recorded.Cluster, "").GetName()] = recorded.Resolved
		fmt.Fprintln(&clusters, manifest.Compact(recorded.Cluster))
	}
	for _, c := range decode[check.Result](t, runWith(t.Context(), clusters.String(), nil, "check", "-", "-o", "json", "--snapshot", catalog)).Clusters {
		got[c.Name] = c.Resolved
	}
	Equal(t, got, want)
}
