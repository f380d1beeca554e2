package full

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

var legacyVariables = "TKR_DATA user clusterEncryptionConfigYaml ntp extensionCert"

// patched runs patch twice, expects the second run to change nothing, and returns the Application or template.
func patched(t *testing.T, flags string) (argocd.Application, string) {
	t.Helper()
	result := vks(t, 0, "patch app.yaml --write "+flags)
	vks(t, 0, "patch app.yaml --check "+flags)
	o := Objects(t, Read(t, "app.yaml"))[0]
	if argocd.IsApplicationSet(o) {
		o = manifest.New(o.Get(Path("spec template")), "")
	}
	return argocd.Application{Object: o}, result.stderr
}

var ruleName = regexp.MustCompile(`select\(\.name == "(\w+)"\)$`)

// ruled lists the variables that have a rule, by the entry's Cluster name.
func ruled(app argocd.Application) map[string]string {
	names := map[string]string{}
	for _, entry := range app.Ignores() {
		for _, rule := range entry.JQ {
			if match := ruleName.FindStringSubmatch(rule); match != nil && rule != cluster.PoolRule {
				names[entry.Name] = strings.TrimSpace(names[entry.Name] + " " + match[1])
			}
		}
	}
	return names
}

func TestPatchSettings(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string][]string{
		"":             {"ServerSideDiff=true", "IncludeMutationWebhook=true"},
		"--plugin":     {"ServerSideDiff=true"},
		"--diff local": {"ServerSideDiff=false"},
	} {
		t.Run(flags, func(t *testing.T) {
			fleet(t, Cluster, Application+"  syncPolicy:\n    syncOptions: [CreateNamespace=true] # mine\n", nil)
			app, _ := patched(t, flags)
			Equal(t, app.SyncOptions(), []string{"CreateNamespace=true", "ServerSideApply=true", "ClientSideApplyMigration=false"})
			Equal(t, app.CompareOptions(), want)
			Equal(t, ruled(app), map[string]string{"": legacyVariables})
			Equal(t, app.Sources()[0].UsesPlugin(), flags == "--plugin")
			Equal(t, strings.Contains(Read(t, "app.yaml"), "machineDeployments[]?"), flags == "--diff local")
			Contains(t, Read(t, "app.yaml"), "# mine")
		})
	}
}

func TestRulesFollowTheClusters(t *testing.T) {
	t.Parallel()
	other := Replace(t, Cluster, "payments", "other")
	custom := Replace(t, Cluster, "builtin-generic-v3.1.0", "mine")
	for name, test := range map[string]struct {
		clusters, flags string
		want            map[string]string
	}{
		"a declared variable has none": {
			clusters: Cluster + Variable("user", "{}"),
			want:     map[string]string{"": "TKR_DATA clusterEncryptionConfigYaml ntp extensionCert"},
		},
		"scoped where Clusters differ": {
			clusters: Cluster + Variable("ntp", "x") + "---\n" + other,
			want:     map[string]string{"": "TKR_DATA user clusterEncryptionConfigYaml extensionCert", "other": "ntp"},
		},
		"a current class has none":         {Replace(t, Cluster, "v3.1.0", "v3.4.0"), "", map[string]string{}},
		"a custom class counts as legacy":  {custom, "", map[string]string{"": legacyVariables}},
		"unless a snapshot says otherwise": {custom, "--snapshot s.snapshot", map[string]string{}},
	} {
		t.Run(name, func(t *testing.T) {
			fleet(t, test.clusters, Application, func(s *Supervisor) { s.Add(OwnClass) })
			app, _ := patched(t, test.flags)
			Equal(t, ruled(app), test.want)
		})
	}
}

func TestLaterRunsRemoveRulesAndNeverAddThem(t *testing.T) {
	t.Parallel()
	fleet(t, Cluster, Application, nil)
	patched(t, "")
	Write(t, Files{"clusters/payments.yaml": Cluster + Variable("ntp", "time")})
	Contains(t, vks(t, 1, "patch app.yaml --check").stdout, `-        - '.spec.topology.variables[]? | select(.name == "ntp")'`)
	patched(t, "")
	Write(t, Files{"clusters/payments.yaml": Cluster})
	app, _ := patched(t, "")
	Lacks(t, ruled(app)[""], "ntp")
}

func TestMachineDeploymentsGetTheirRules(t *testing.T) {
	t.Parallel()
	fleet(t, Cluster+"---\napiVersion: cluster.x-k8s.io/v1beta1\nkind: MachineDeployment\nmetadata: {name: extra}\n", Application, nil)
	app, _ := patched(t, "")
	Equal(t, app.Ignores()[1].Kind, "MachineDeployment")
	Equal(t, app.Ignores()[1].JQ, []string{
		`.metadata.annotations["cluster.x-k8s.io/cloned-from-group"]`, `.metadata.annotations["cluster.x-k8s.io/cloned-from-kind"]`,
	})
}

func TestMasksAreRemovedWithCare(t *testing.T) {
	t.Parallel()
	const respect = "  syncPolicy:\n    syncOptions: [RespectIgnoreDifferences=true]\n"
	t.Run("under manual sync", func(t *testing.T) {
		fleet(t, Cluster, Application+PointerRule+respect, nil)
		_, notes := patched(t, "")
		Contains(t, notes, "removed the ignore rule /spec/topology/variables", "removed RespectIgnoreDifferences=true")
		Lacks(t, Read(t, "app.yaml"), "jsonPointers", "Respect")
	})
	t.Run("RespectIgnoreDifferences stays for other rules", func(t *testing.T) {
		fleet(t, Cluster, Application+"  ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]\n"+respect, nil)
		app, notes := patched(t, "")
		Contains(t, notes, "warning: with RespectIgnoreDifferences=true", "it stays")
		Equal(t, ruled(app), map[string]string{})
	})
	t.Run("under auto-sync", func(t *testing.T) {
		fleet(t, Replace(t, Cluster, "gold", "silver"), Application+PointerRule+AutoSync, nil)
		refused(t, "patch app.yaml", "--unmask", "no snapshot shows")
		refused(t, "patch app.yaml --snapshot s.snapshot", "would change spec.topology.variables[storageClass].value")
		vks(t, 0, "patch app.yaml --unmask")
		Write(t, Files{"clusters/payments.yaml": Cluster})
		Contains(t, vks(t, 0, "patch app.yaml --snapshot s.snapshot").stderr, "--release-ownership")
	})
}

func TestPatchRefuses(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ application, want string }{
		"a path that is not there":     {Replace(t, Application, "path: clusters", "path: gone"), "its source cannot be read"},
		"a path out of the repository": {Replace(t, Application, "path: clusters", "path: ../.."), "leads out of the repository"},
		"Replace":                      {Application + "  syncPolicy: {syncOptions: [Replace=true]}\n", "Replace=true replaces"},
		"a misspelled kind":            {Replace(t, Application, "kind: Application", "kind: application"), "is the kind misspelled"},
		"invalid jq":                   {Application + JQRule(".spec["), "not valid jq"},
		"endless jq":                   {Application + JQRule("last(repeat(.))"), "timed out"},
		"a shared anchor":              {Application + "  info: &policy {syncOptions: []}\n  syncPolicy: *policy\n", "Set these fields by hand"},
	} {
		t.Run(name, func(t *testing.T) {
			fleet(t, Cluster, test.application, nil)
			refused(t, "patch app.yaml --write", "app.yaml:", test.want)
			Equal(t, Read(t, "app.yaml"), test.application)
		})
	}
	t.Run("atomic lists", func(t *testing.T) {
		fleet(t, Cluster, Application, func(s *Supervisor) { s.Set("ConfigMap", "vks-cmp-snapshot", "data lists", "atomic") })
		refused(t, "patch app.yaml --snapshot s.snapshot", "atomic lists")
	})
}

func TestAnApplicationWithoutClustersIsLeftAlone(t *testing.T) {
	t.Parallel()
	fleet(t, configMap, Application+PointerRule, nil)
	Equal(t, vks(t, 0, "patch app.yaml --plugin").stdout, Application+PointerRule)
}

func TestPatchReadsStdin(t *testing.T) {
	t.Parallel()
	fleet(t, Cluster, Application, nil)
	Equal(t, runWith(t, Application, nil, "patch", "-").stdout, vks(t, 0, "patch app.yaml").stdout)
}

func TestOneBadFileAmongMany(t *testing.T) {
	t.Parallel()
	files := Files{
		"apps/bad.yaml":       Replace(t, Application, "  project", "\tproject"),
		"clusters/bad/c.yaml": Replace(t, Cluster, "    class:", "\tclass:"),
	}
	for i := range 500 {
		files[fmt.Sprintf("apps/%d.yaml", i)] = Replace(t, Application, "path: clusters", fmt.Sprintf("path: clusters/%d", i))
		files[fmt.Sprintf("clusters/%d/c.yaml", i)] = Cluster
	}
	outside := t.TempDir() + "/app.yaml"
	files[outside] = Application
	Repo(t, files)
	Must(t, os.Symlink(outside, In(t, "apps/link.yaml")))
	Must(t, os.Chmod(In(t, "apps/7.yaml"), 0o640))
	Contains(t, vks(t, 2, "patch apps --write").stderr, "apps/bad.yaml:7: a tab", "apps/link.yaml: leads out of the repository")
	Contains(t, vks(t, 2, "fix clusters --write").stderr, "clusters/bad/c.yaml:11: a tab")
	refused(t, "patch apps/link.yaml --write", "leads out of the repository")
	refused(t, "fix apps/link.yaml --write", "leads out of the repository")
	after := Tree(t)
	Equal(t, len(after), len(files)-1)
	for path, content := range after {
		if strings.Contains(content, "ServerSideApply=true") == strings.Contains(path, "bad") {
			t.Errorf("%s:\n%s", path, content)
		}
	}
	info, err := os.Stat(In(t, "apps/7.yaml"))
	Must(t, err)
	Equal(t, []any{info.Mode().Perm(), Read(t, outside)}, []any{os.FileMode(0o640), Application})
}

func applicationSet(header, generators, path string) string {
	name := "{{name}}"
	switch {
	case strings.Contains(generators, "directories") && header == "":
		name = "{{path.basename}}"
	case strings.Contains(generators, "directories"):
		name = "'{{ .path.basename }}'"
	case header != "":
		name = "'{{ .name }}'"
	}
	return "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: fleet}\nspec:\n" + header + "  generators:\n" +
		generators +
		"  template:\n    metadata:\n      name: " + name + "\n    spec:\n      source:\n        repoURL: x\n        path: " + path + "\n"
}

func TestApplicationSets(t *testing.T) {
	t.Parallel()
	const goTemplate = "  goTemplate: true\n"
	both := map[string]string{"": "TKR_DATA user clusterEncryptionConfigYaml extensionCert", "east": "ntp"}
	east := map[string]string{"": legacyVariables}
	for name, test := range map[string]struct {
		text, flags string
		want        map[string]string
	}{
		"list":            {applicationSet("", "  - list: {elements: [{name: east}]}\n", "clusters/{{name}}"), "", east},
		"Git directories": {applicationSet(goTemplate, "  - git: {directories: [{path: clusters/*}]}\n", "'{{ .path.path }}'"), "", both},
		"an excluded directory": {
			text: applicationSet("", "  - git: {directories: [{path: clusters/*}, {path: clusters/west, exclude: true}]}\n", "{{path}}"),
			want: east,
		},
		"Git files in a matrix": {
			text: applicationSet(
				goTemplate,
				"  - matrix: {generators: [{clusters: {}}, {git: {files: [{path: sites/*.json}]}}]}\n",
				"clusters/{{ .site | lower }}",
			),
			want: east,
		},
		"a wildcard": {applicationSet("", "  - clusters: {}\n", "clusters/{{name}}"), "", both},
		"--clusters": {applicationSet("", "  - clusters: {}\n", "'{{metadata.annotations.path}}'"), "--clusters clusters/east", east},
	} {
		t.Run(name, func(t *testing.T) {
			Repo(t, Files{
				"app.yaml":             test.text,
				"sites/a.json":         `{"site": "EAST"}`,
				"clusters/east/c.yaml": Replace(t, Cluster, "payments", "east"),
				"clusters/west/c.yaml": Replace(t, Cluster, "payments", "west") + Variable("ntp", "x"),
			})
			template, _ := patched(t, test.flags)
			Equal(t, ruled(template), test.want)
			for line := range strings.Lines(test.text) {
				Contains(t, Read(t, "app.yaml"), line)
			}
		})
	}
}

func TestLaterLayersOfAnApplicationSetGetTheSettingsToo(t *testing.T) {
	t.Parallel()
	generator := "  - list:\n      elements: [{name: payments}]\n" +
		"      template: {metadata: {}, spec: {syncPolicy: {syncOptions: [Validate=false]}}}\n"
	patch := "  templatePatch: |\n    spec:\n      {{- if .name }}\n      syncPolicy:\n        syncOptions:\n          - PruneLast=true\n" +
		"      {{- end }}\n"
	fleet(t, Cluster, applicationSet("  goTemplate: true\n", generator, "clusters")+patch, nil)
	patched(t, "")
	Equal(t, strings.Count(Read(t, "app.yaml"), "ServerSideApply=true"), 3)
	Contains(t, Read(t, "app.yaml"), "Validate=false", "PruneLast=true", "{{- if .name }}")
}

func TestAnExplicitRecurseFalseGoesToThePlugin(t *testing.T) {
	t.Parallel()
	fleet(t, Cluster, Application+"    directory: {recurse: false}\n", nil)
	Write(t, Files{"clusters/old/c.yaml": Replace(t, Cluster, "payments", "old")})
	app, _ := patched(t, "--plugin --argocd-version 2.14")
	Equal(t, app.Get(Path("spec source plugin parameters")), Value(t, "[{name: recurse, string: 'false'}]"))
}
