package full

import (
	"os"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {big: '9007199254740993', on: 'yes'}\n"

func generated(t *testing.T, line string) *manifest.Object {
	t.Helper()
	return Objects(t, vks(t, 0, "generate "+line).stdout)[0]
}

func annotation(o *manifest.Object, key string) string {
	value, _ := o.Annotation(key)
	return value
}

func batchSelector(o *manifest.Object) string {
	return o.Text(Path("spec topology workers machineDeployments [batch] metadata annotations " + cluster.AnnotationOSSelector))
}

func TestGenerateChangesOnlyAnnotations(t *testing.T) {
	t.Parallel()
	other := "apiVersion: example.com/v1\nkind: Cluster\nmetadata: {name: db}\n" +
		"spec: {id: 9007199254740993, topology: {class: builtin-generic}}\n"
	Repo(t, Files{"a.yaml": Cluster + Variable("ntp", "time") + "---\n" + other})
	output := vks(t, 0, "generate").stdout
	got := Objects(t, output)
	Equal(t, got[1].Object, Objects(t, other)[0].Object)
	Equal(t, annotation(got[0], cluster.AnnotationSyncOptions), "ServerSideApply=true,Prune=false,Delete=false")
	Contains(t, annotation(got[0], cluster.AnnotationIgnore), `select(.name == \"TKR_DATA\")`)
	Lacks(t, annotation(got[0], cluster.AnnotationIgnore), "ntp")
	got[0].Remove(cluster.Annotations)
	Equal(t, got[0].Object, Objects(t, Cluster+Variable("ntp", "time"))[0].Object)

	Equal(t, runWith(t, output, nil, "generate", "-").stdout, output)
}

func TestTheDigestFollowsEditsAndNotForm(t *testing.T) {
	t.Parallel()
	digest := func(text string) string {
		return annotation(Objects(t, runWith(t, text, nil, "generate", "-").stdout)[0], cluster.AnnotationDigest)
	}
	plain := digest(Cluster)
	for _, same := range []string{
		"# note\n" + Cluster,
		manifest.Compact(Objects(t, Cluster)[0].Object),
		Annotated(Cluster, "argocd.argoproj.io/sync-wave: '1'"),
	} {
		Equal(t, digest(same), plain)
	}
	for _, edited := range []string{
		Replace(t, Cluster, "gold", "silver"),
		Annotated(Cluster, "team: a"),
		Replace(t, Cluster, Version, Version+"-vkr.3"),
	} {
		if digest(edited) == plain {
			t.Errorf("the digest misses an edit:\n%s", edited)
		}
	}
}

func TestSyncOptionsAreMerged(t *testing.T) {
	t.Parallel()
	for own, want := range map[string]string{
		"Validate=false":                    "Validate=false,ServerSideApply=true,Prune=confirm,Delete=confirm",
		"Prune=false, ServerSideApply=true": "Prune=false,ServerSideApply=true,Delete=confirm",
	} {
		Repo(t, Files{"c.yaml": Annotated(Cluster, cluster.AnnotationSyncOptions+": '"+own+"'")})
		Equal(t, annotation(generated(t, "--protect"), cluster.AnnotationSyncOptions), want)
	}
}

func TestWhatIsAVKSCluster(t *testing.T) {
	t.Parallel()
	custom := "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata:\n  name: c\nspec:\n  topology:\n" +
		"    classRef: {name: mine}\n    version: v1.31.4\n    variables:\n"
	for name, test := range map[string]struct {
		text string
		want bool
	}{
		"another provider's":          {custom + Variable("region", "eu"), false},
		"standalone TKG's":            {custom + Variable("TKR_DATA", "{}"), false},
		"a custom class with vmClass": {custom + Variable("vmClass", "small"), true},
		"opted in":                    {Annotated(custom, "vks-cmp/managed: true"), true},
		"opted out":                   {Annotated(Cluster, "vks-cmp/managed: 'false'"), false},
	} {
		t.Run(name, func(t *testing.T) {
			Repo(t, Files{"c.yaml": test.text})
			Equal(t, annotation(generated(t, "."), cluster.AnnotationDigest) != "", test.want)
		})
	}
}

func TestPinsAreWidenedOnlyWithEvidence(t *testing.T) {
	t.Parallel()
	const snapshot = "--snapshot s.snapshot"
	recorded := Variable("TKR_DATA", "{"+Version+": {osImageRef: {name: vmi-old}, labels: {os-name: ubuntu, os-version: 24.10}}}")
	for name, test := range map[string]struct{ pin, version, more, flags, want, warning string }{
		"by name":                   {pin: "name=vmi-31b0", flags: snapshot, want: Ubuntu},
		"with ==":                   {pin: "name==vmi-31b0", flags: snapshot, want: Ubuntu},
		"with in":                   {pin: "name in (vmi-31b0)", flags: snapshot, want: Ubuntu},
		"by vmi-name":               {pin: "vmi-name=vmi-31b0", flags: snapshot, want: Ubuntu},
		"by the image label":        {pin: "run.tanzu.vmware.com/os-image=vmi-31b0", flags: snapshot, want: Ubuntu},
		"other terms stay":          {pin: "os-arch=amd64, name=vmi-31b0", flags: snapshot, want: Ubuntu + ",os-arch=amd64"},
		"after the version moved":   {pin: "name=vmi-31b0", version: "v1.33.1+vmware.1-fips-vkr.2", flags: snapshot, want: Ubuntu},
		"from TKR_DATA as typed":    {pin: "name=vmi-old", more: recorded, want: "os-name=ubuntu,os-version=24.10"},
		"from --os":                 {pin: "name=vmi-old", flags: "--os " + Ubuntu, want: Ubuntu},
		"no evidence":               {pin: "name=vmi-old", warning: "nothing tells the OS"},
		"several images":            {pin: "name in (vmi-31a0,vmi-31b0)", flags: snapshot, warning: "several images"},
		"choosing among releases":   {pin: "name=vmi-old", version: "v1.31", flags: "--os " + Ubuntu, warning: "among several releases"},
		"a family stays as spelled": {pin: "os-name = ubuntu , os-arch!=arm64", flags: snapshot},
	} {
		t.Run(name, func(t *testing.T) {
			text := Replace(t, Cluster, Ubuntu, test.pin) + test.more
			if test.version != "" {
				text = Replace(t, text, Version, test.version)
			}
			fleet(t, text, "", nil)
			got := generated(t, "clusters "+test.flags)
			if test.want == "" {
				test.want = test.pin
			}
			Equal(t, batchSelector(got), test.want)
			Equal(t, annotation(got, cluster.AnnotationWarnings) == "", test.warning == "")
			if Contains(t, annotation(got, cluster.AnnotationWarnings), test.warning); test.warning != "" {
				refused(t, "generate clusters --strict "+test.flags, "payments.yaml:25", test.warning)
			}
		})
	}
}

func TestAKeptPinStays(t *testing.T) {
	t.Parallel()
	fleet(t, Annotated(Replace(t, Cluster, Ubuntu, "name=vmi-31b0"), "vks-cmp/keep-os-image: 'true'"), "", nil)
	Equal(t, batchSelector(generated(t, "clusters --strict --snapshot s.snapshot")), "name=vmi-31b0")
}

func TestAWrongOSIsRefused(t *testing.T) {
	t.Parallel()
	fleet(t, Replace(t, Cluster, Ubuntu, "name=vmi-31b0"), "", nil)
	refused(t, "generate clusters --snapshot s.snapshot --os os-name=photon", "contradicts the evidence")
	Write(t, Files{"clusters/other.yaml": Replace(t, Cluster, Ubuntu, "name=vmi-other", "payments", "other")})
	refused(t, "generate clusters --os "+Ubuntu, "different pins")
}

func TestGenerateRefusesWhatWouldLoseOrConfuseACluster(t *testing.T) {
	t.Parallel()
	option := func(option string) Files {
		return Files{"c.yaml": Annotated(Cluster, cluster.AnnotationSyncOptions+": "+option)}
	}
	edited := func(pairs ...string) Files { return Files{"c.yaml": Replace(t, Cluster, pairs...)} }
	for name, test := range map[string]struct {
		files Files
		flags string
		want  string
	}{
		"Replace":              {option("Replace=true"), "", "c.yaml:4: Cluster prod/payments: the sync option Replace=true replaces"},
		"Force":                {option("Force=true"), "", "Force=true deletes"},
		"client-side":          {option("ServerSideApply=false"), "", "applies client-side"},
		"a file Argo CD skips": {Files{"c.yaml": Cluster, "d.yaml": "a: [1\nb"}, "", "d.yaml:"},
		"a tab":                {edited("      replicas: 3", "\treplicas: 3"), "", "c.yaml:14: a tab"},
		"a duplicate key":      {edited("    controlPlane:", "    version: v1\n    controlPlane:"), "", `c.yaml:13: duplicate key "version"`},
		"a variable in version": {
			files: edited(Version, "${VERSION}"),
			want:  "c.yaml:12: Cluster prod/payments: the version holds the unexpanded variable ${VERSION}",
		},
		"a variable in selector": {edited(Ubuntu, "os-name=${OS}"), "", "c.yaml:25: Cluster prod/payments: the selector holds the unexpanded"},
		"a numeric version":      {edited(Version, "1.30"), "", "such as v1.30"},
		"a merge conflict":       {edited("kind:", "<<<<<<< HEAD\nkind:"), "", "c.yaml:2: an unresolved Git merge conflict"},
		"a misspelled kind":      {edited("kind: Cluster", "kind: cluster"), "", "c.yaml:2: cluster prod/payments: only a Cluster has"},
		"quoted replicas":        {edited("replicas: 4", "replicas: '4'"), "", "c.yaml:19: Cluster prod/payments: the replicas of pool"},
		"no kind":                {edited("kind: Cluster\n", ""), "", "has no kind"},
		"a variable twice":       {Files{"c.yaml": Cluster + Variable("vmClass", "x")}, "", `lists "vmClass" twice`},
		"a snapshot's marker":    {Files{"c.yaml": Cluster + Variable("token", "'"+cluster.Marker+"'")}, "", "snapshot's marker"},
		"a Cluster twice":        {Files{"c.yaml": Cluster, "d.yaml": Cluster}, "", "declared twice, first at c.yaml:1"},
		"a subdirectory":         {Files{"sub/c.yaml": Cluster}, "", "sub/c.yaml:1: Cluster prod/payments: stands in a subdirectory"},
		"an invalid glob":        {Files{"c.yaml": Cluster}, "--include [a", "not a valid glob"},
		"the named snapshot":     {Files{"c.yaml": Cluster, "s.yaml": configMap}, "--snapshot s.yaml", "s.yaml: the snapshot is among the files"},
		"any snapshot":           {Files{"s.yaml": NewSupervisor(t).String()}, "", "s.yaml: the snapshot is among the files"},
		"deep nesting":           {Files{"c.yaml": "a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300)}, "", "limit of 200 levels"},
	} {
		t.Run(name, func(t *testing.T) {
			Repo(t, test.files)
			refused(t, "generate . "+test.flags, test.want)
		})
	}
}

func TestSymlinksMustLeadToFilesOfTheRepository(t *testing.T) {
	t.Parallel()
	outside := t.TempDir() + "/c.yaml"
	Repo(t, Files{outside: Cluster, "shared/c.yaml": Cluster, "clusters/README.md": ""})
	Must(t, os.Symlink("../shared/c.yaml", In(t, "clusters/c.yaml")))
	Equal(t, generated(t, "clusters").GetName(), "payments")
	for target, message := range map[string]string{"gone.yaml": "a symlink to nothing", outside: "leads out of the repository"} {
		Must(t, os.Symlink(target, In(t, "clusters/link.yaml")))
		refused(t, "generate clusters", "clusters/link.yaml", message)
		Must(t, os.Remove(In(t, "clusters/link.yaml")))
	}
}

func TestPluginParameters(t *testing.T) {
	t.Parallel()
	fleet(t, Replace(t, Cluster, Ubuntu, "name=vmi-31b0"), "", nil)
	Enter(t, "clusters")
	run := func(environ ...string) printed {
		return runWith(t, "", append(environ, "ARGOCD_APP_SOURCE_PATH=clusters"), "generate")
	}
	got := Objects(t, run(`ARGOCD_APP_PARAMETERS=[{"name": "snapshot", "string": "../s.snapshot"}]`, "ARGOCD_ENV_PROTECT=true").stdout)[0]
	Equal(t, batchSelector(got), Ubuntu)
	Contains(t, annotation(got, cluster.AnnotationSyncOptions), "Prune=confirm")
	Equal(t, run("ARGOCD_APP_PARAMETERS=null").exit, 0)
	for variable, message := range map[string]string{
		`ARGOCD_APP_PARAMETERS=[{"name": "protcet", "string": "true"}]`: `unknown parameter "protcet"`,
		"ARGOCD_ENV_BOGUS=1":                   "unknown parameter ARGOCD_ENV_BOGUS",
		"ARGOCD_ENV_PROTECT=maybe":             "not true or false",
		"ARGOCD_ENV_SNAPSHOT=../../x.snapshot": "leads out of the repository",
		"ARGOCD_ENV_SNAPSHOT=/etc/hostname":    "leads out of the repository",
	} {
		result := run(variable)
		Equal(t, []any{result.exit, result.stdout}, []any{2, ""})
		Contains(t, result.stderr, message)
	}
}

func TestAMissingRendererIsNamed(t *testing.T) {
	Examples(t)
	t.Setenv("PATH", t.TempDir())
	refused(t, "generate examples/helm/chart", "needs helm")
	refused(t, "generate examples/kustomize/base", "needs kustomize")
}

func TestSkipFileRenderingIsExplicit(t *testing.T) {
	t.Parallel()
	Repo(t, Files{"c.yaml": Cluster, "values.yaml": "# +argocd:skip-file-rendering\n" + configMap})
	Equal(t, len(Objects(t, vks(t, 0, "generate").stdout)), 2)
	Equal(t, len(Objects(t, vks(t, 0, "generate --skip-file-rendering").stdout)), 1)
}
