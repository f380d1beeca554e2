package livestate_test

import (
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd/livestate"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
)

func parse(t *testing.T, text string) *livestate.State {
	t.Helper()
	state, err := livestate.Parse("argocd.snapshot", []byte(text))
	Must(t, err)
	return state
}

func exported(t *testing.T, text string, keep redact.Keep) (saved string, hidden []string) {
	t.Helper()
	objects, hidden := livestate.Reading{Objects: Objects(t, text)}.Export(keep)
	data, err := manifest.Encode(objects)
	Must(t, err)
	return string(data), hidden
}

func TestEachFormOfAnExportGivesTheSameApplication(t *testing.T) {
	live := Objects(t, Application+HoldsPayments)[0]
	withoutKind := manifest.Compact(live.Pick("metadata", "spec", "status").Object)
	saved, _ := exported(t, Application+HoldsPayments, redact.Keep{})
	Table(t, map[string]string{
		"a document":      Application + HoldsPayments,
		"kubectl's List":  `{"apiVersion": "v1", "kind": "List", "items": [` + manifest.Compact(live.Object) + `]}`,
		"argocd app list": "- " + withoutKind + "\n",
		"a snapshot":      saved,
	}, func(t *testing.T, text string) {
		apps := parse(t, text).Applications
		Equal(t, len(apps), 1)
		Equal(t, []any{apps[0].Title(), apps[0].Sync, apps[0].NamespacesOfClusters()}, []any{live.Title(), "Synced", []string{"prod"}})
		Equal(t, apps[0].Get(manifest.At("spec")), live.Get(manifest.At("spec")))
	})
}

func TestAMalformedSnapshotIsNamed(t *testing.T) {
	const record = "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + livestate.RecordName + "}, data: {format: '2'}}"
	Table(t, map[string][2]string{
		"empty":              {"# nothing\n", "is empty"},
		"no YAML":            {"items: [\n", "argocd.snapshot:"},
		"an error's text":    {"No resources found\n", "no kind or no name"},
		"a Supervisor's":     {Cluster, "nothing of Argo CD's"},
		"cut short":          {Application[:strings.Index(Application, "\nspec:")+1], "has no spec"},
		"of a later release": {record, `it has format "2"`},
	}, func(t *testing.T, test [2]string) {
		_, err := livestate.Parse("argocd.snapshot", []byte(test[0]))
		Fails(t, err, "argocd.snapshot", test[1])
	})
}

func TestNoCredentialOrFreeTextIsSaved(t *testing.T) {
	const source = `    helm:
      values: "token: MARK # MARK"
      valuesObject: {deep: [{key: MARK}]}
      parameters: [{name: size, value: MARK}]
    kustomize: {patches: [{patch: "- {op: add, path: /a, value: MARK}"}], commonAnnotations: {a: MARK}}
    plugin: {env: [{name: A, value: MARK}], parameters: [{name: a, string: MARK, array: [MARK], map: {a: MARK}}]}
    directory: {jsonnet: {extVars: [{name: a, value: MARK}], tlas: [{name: a, value: MARK}]}}
  info: [{name: a, value: MARK}]
  unheardOf: MARK
operation: {initiatedBy: {username: MARK}}
status: {history: [{source: {helm: {values: MARK}}}], conditions: [{message: MARK}], resources: [{kind: Job, name: a, health: MARK}]}
---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: fleet}
spec:
  generators: [{list: {elements: [{token: MARK}]}}, {plugin: {input: {parameters: {a: MARK}}}}]
  templatePatch: MARK
  template: {metadata: {name: a, annotations: {a: MARK}}, spec: {source: {helm: {values: MARK}}}}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec: {description: MARK, roles: [{jwtTokens: [{id: MARK}]}], sourceRepos: ['https://a:MARK@git.example.com/a']}
---
apiVersion: v1
kind: Secret
metadata:
  name: east
  labels: {argocd.argoproj.io/secret-type: cluster}
  annotations: {kubectl.kubernetes.io/last-applied-configuration: MARK, note: MARK}
stringData: {name: east, server: 'https://a:MARK@east.example.com', config: MARK}
---
`
	live := Annotated(Replace(t, Application, "https://git.", "https://bot:MARK@git."), "note: MARK") + source +
		ArgoConfig("dex.config: MARK, oidc.config: MARK, application.resourceTrackingMethod: label")
	saved, hidden := exported(t, strings.ReplaceAll(live, "MARK", SecretValue), redact.Keep{})
	Lacks(t, saved, SecretValue)
	Equal(t, hidden, []string{"east", "fleet", "payments"})
	Contains(t, saved, "https://git.example.com/fleet.git", "https://east.example.com", "application.resourceTrackingMethod: label")
}

func TestAValueStaysForAReason(t *testing.T) {
	live := Application + "    helm: {parameters: [{name: size, value: enormous}, {name: replicas, value: '5'}]}\n"
	var published redact.Keep
	published.AddDocument(Value(t, "{sizes: [enormous]}"))
	Table(t, map[string]redact.Keep{"the user names its Application": {Names: []string{"payments"}}, "Git has it": published},
		func(t *testing.T, keep redact.Keep) {
			saved, hidden := exported(t, live, keep)
			Contains(t, saved, "enormous", `"5"`)
			Equal(t, hidden, []string(nil))
		})
}

func TestWhatAReadingWouldLose(t *testing.T) {
	type example struct {
		now  livestate.Reading
		want []string
	}
	earlier := parse(t, Application+"---\n"+DestinationSecret("east", ""))
	earlier.Server = "https://hub"
	reading := func(server, text string, forbidden ...string) livestate.Reading {
		return livestate.Reading{Record: livestate.Record{Server: server}, Objects: Objects(t, text), Forbidden: forbidden}
	}
	Table(t, map[string]example{
		"a destination has left": {reading("https://hub", Application), nil},
		"what was never read":    {reading("https://hub", Application, "AppProject", livestate.OtherNamespaces), nil},
		"a permission":           {reading("https://hub", Application, "Secret"), []string{"it would lose Secret (forbidden)"}},
		"every Application":      {reading("https://hub", ArgoConfig("")), []string{"it would lose every Application"}},
		"another server":         {reading("https://lab", Application), []string{"it is of https://hub, and this is https://lab"}},
	}, func(t *testing.T, test example) {
		state, err := test.now.State("")
		Must(t, err)
		Equal(t, test.now.LossesSince(state, earlier), test.want)
	})
}
