//go:build renderers

package full

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict/merge"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// recognised are the forms in which snapshots and adopt, which must keep custom values, still find a secret. Each % is one.
var recognised = []string{
	"{password: %}", "{proxyPass: %}", "{registryAuth: %}", "{activationKey: %}",
	"[{key: HTTP_PASSWORD, value: %}]", "[{name: API_TOKEN, value: %}]",
	`'{"auths": {"registry.example.com": {"username": "%"}}}'`, "{auths: {registry.example.com: {auth: %}}}",
	`'http://CORP\a user:% and more@proxy:3128'`, "'user:a %@proxy:3128'",
	"'https://user:%@example.com/'", "'https://example.com/hook?token=%&a=b'", "'https://example.com/blob?sig=%'",
	"['pro attach %']", "['tool --token %']", "['export DB_PASSWORD=%']", "['docker login -u me -p %']", "[tool, --api-key, %]",
	`["curl -H 'Authorization: Bearer %' example.com"]`, `"a: b\nclientSecret: %\n"`,
}

// unnamed are the forms that nothing tells from a harmless value.
var unnamed = []string{
	"%",
	"{note: %}",
	"[%]",
	"[{key: %, size: 1}]",
	"'some words, then % and more'",
	`"two\n% lines"`,
	"{a: {b: [{c: %}]}}",
}

const mark = "PLANTED"

type planter struct{ *rand.Rand }

func (p planter) secret() string { return fmt.Sprintf("%s%x", mark, p.Uint64()) }

func (p planter) in(form string) string { return strings.ReplaceAll(form, "%", p.secret()) }

func (p planter) inAny() string {
	forms := slices.Concat(recognised, unnamed)
	return p.in(forms[p.IntN(len(forms))])
}

// repository has a secret in each place beside a line that a command edits.
func (p planter) repository(t *testing.T) Files {
	pinned := Replace(t, Cluster,
		"  topology:\n", "  topology:\n    # was "+p.secret()+"\n",
		"    variables:\n", "    variables:\n"+Variable("own", p.inAny()),
		Ubuntu, Pin,
	)
	live := NewSupervisor(t).Synced(false).Live("spec topology variables [own] value", p.inAny()).
		Live("spec topology variables [other] value", p.inAny())
	live.Set(
		"ClusterClass",
		"builtin-generic-v3.1.0",
		"status variables [own] definitions",
		"[{schema: {openAPIV3Schema: {x-kubernetes-preserve-unknown-fields: true}}}]",
	)
	charted := func(name, helm string) string {
		return Replace(t, Application,
			"payments", name,
			"path: clusters", "path: chart\n    helm:\n      parameters: [{name: extra, value: "+p.secret()+"}]\n"+helm,
		)
	}
	return Files{
		"clusters/payments.yaml": Annotated(pinned, "note: "+p.secret()),
		"app.yaml":               Application,
		"s.snapshot":             live.String(),
		"chart/Chart.yaml":       "{apiVersion: v2, name: c, version: 1.0.0}\n",
		"chart/values.yaml": "a: " + p.inAny() + "\nimage: " + Pin + "\nb: " + p.inAny() + "\nversion: " + Version + "\nc: " +
			p.inAny() + "\n",
		"chart/templates/cluster.yaml": Replace(t, Cluster,
			"payments", "search",
			Ubuntu, "{{ .Values.image }}",
			Version, "{{ .Values.version }}",
		) + `{{ if .Values.broken }}{{ fail (print .Values.extra " " .Values.inline " " .Values.a) }}{{ end }}` + "\n",
		"search.yaml":     charted("search", "      values: |\n        inline: "+p.inAny()+"\n      valuesObject: {object: "+p.inAny()+"}"),
		"broken/app.yaml": charted("broken", "      valuesObject: {broken: true, inline: "+p.secret()+"}"),
	}
}

func TestNoCommandPrintsAPlantedSecret(t *testing.T) {
	t.Parallel()
	lines := []string{
		"check . -o json", "check . -o sarif", "check . -o github", "check . -o markdown", "check . --verbose", "plan .",
		"plan . -o json", "plan . -o markdown", "plan . --base HEAD", "drift app.yaml", "drift app.yaml -o json",
		"status .", "status . -o json", "status . -o html", "patch . --check",
		"patch search.yaml --check --plugin --argocd-version 3.4", "fix . --check", "upgrade clusters chart --check",
		"migrate clusters chart --api v1beta2", "migrate clusters --class builtin-generic-v3.4.0", "repair payments",
	}
	for seed := range uint64(4) {
		p := planter{rand.New(rand.NewPCG(seed, 15))}
		Repo(t, p.repository(t))
		Commit(t)
		Write(t, p.repository(t))
		for _, line := range lines {
			result := runWith(t, "", nil, strings.Fields(line+" --snapshot s.snapshot")...)
			if out := result.stdout + result.stderr; out == "" || strings.Contains(out, mark) {
				t.Errorf("seed %d, %s:\n%s", seed, line, out)
			}
		}
		Lacks(t, runWith(t, "", nil, "generate", "chart", "--helm-parameters=broken=true").stderr, mark)
		// The control: the secrets are within reach of the reports.
		Contains(t, runWith(t, "", nil, strings.Fields("plan . --snapshot s.snapshot --show-values")...).stdout, mark)
	}
}

func TestSnapshotsAndAdoptLeaveOutWhatTheyRecognise(t *testing.T) {
	t.Parallel()
	p, state := planter{rand.New(rand.NewPCG(15, 0))}, NewSupervisor(t)
	var keep redact.Keep
	for i, form := range recognised {
		name := fmt.Sprint("own", i)
		state.Live("spec topology variables ["+name+"] value", "{setting: "+p.in(form)+"}")
		keep.Names = append(keep.Names, name)
	}
	// Not even --keep lets a secret through that is recognised.
	objects, _, err := snapshot.Export(snapshot.Record{}, state.Objects, keep)
	Must(t, err)
	exported, err := manifest.Encode(objects)
	Must(t, err)
	Lacks(t, regexp.MustCompile(`(?m)^.*`+mark+`.*$`).FindString(string(exported)), mark)
	Repo(t, Files{"s.snapshot": state.String()})
	result := vks(t, 0, "adopt payments --snapshot s.snapshot --keep "+strings.Join(keep.Names, ","))
	Lacks(t, result.stdout+result.stderr, mark)
}

func TestFreeTextGoesIntoGitOnlyForAReason(t *testing.T) {
	t.Parallel()
	state := NewSupervisor(t).Live("metadata annotations example.com/hook", "annotation-text")
	for _, name := range []string{"unknown", "named", "held"} {
		state.Live("spec topology variables ["+name+"] value", "{setting: "+name+"-text, size: 3}")
	}
	Repo(t, Files{"s.snapshot": state.String(), "other.yaml": Replace(t, Cluster, "payments", "other") + Variable("own", "held-text")})
	result := vks(t, 0, "adopt payments --snapshot s.snapshot --keep named")
	Contains(t, result.stdout, "named-text", "held-text", "size: 3")
	Lacks(t, result.stdout+result.stderr, "unknown-text", "annotation-text")
	Contains(t, result.stderr, "variables[unknown].value.setting may hold a secret", "--keep")

	objects, hidden, err := snapshot.Export(snapshot.Record{}, state.Objects, redact.Keep{Names: []string{"named", "held"}})
	Must(t, err)
	exported, err := manifest.Encode(objects)
	Must(t, err)
	Lacks(t, string(exported), "unknown-text", "annotation-text")
	Equal(t, hidden, []string{"example.com/hook", "unknown"})
}

func TestAdoptNeverRemovesWhatItLeavesOut(t *testing.T) {
	t.Parallel()
	state := NewSupervisor(t).Synced(false).Live("spec topology variables [own] value", "free-text")
	argo := manifest.New(state.Get("Cluster", "payments").List(merge.ManagedFields)[0], "")
	argo.Set(Path(`fieldsV1 f:spec f:topology f:variables k:{"name":"own"}`), Value(t, `{.: {}, "f:name": {}, "f:value": {}}`))
	Repo(t, Files{"s.snapshot": state.String()})
	Contains(t, vks(t, 1, "adopt payments --snapshot s.snapshot").stderr, "a sync without it would remove it")
	Contains(t, vks(t, 0, "adopt payments --snapshot s.snapshot --keep own").stdout, "free-text")
}

func TestAJsonnetErrorShowsNoValue(t *testing.T) {
	Table(t, map[string][2]string{
		"a literal":        {`{password "hunter2"}`, "c.jsonnet:1:11"},
		"its own error":    {`error "bad " + std.base64Decode("aHVudGVyMg==")`, "may hold a value"},
		"a library's":      {`std.parseInt("hunter2")`, "may hold a value"},
		"too much at once": {`std.makeArray(2000000000, function(i) i)`, "c.jsonnet: Jsonnet did not end within the limit of 1024 MiB"},
	}, func(t *testing.T, test [2]string) {
		Repo(t, Files{"c.jsonnet": test[0]})
		result := vks(t, 2, "generate .")
		Contains(t, result.stderr, test[1])
		Lacks(t, result.stderr, "hunter2")
	})
}

func TestALoginInADestinationReachesNoReport(t *testing.T) {
	t.Parallel()
	fleet(t, Cluster, Replace(t, Application, "https://supervisor", "https://bob:hunter2@supervisor"), nil)
	for _, line := range []string{"plan . -o json --snapshot s.snapshot", "status . --snapshot s.snapshot", "init"} {
		Lacks(t, vks(t, 0, line).stdout, "hunter2")
	}
	Lacks(t, Read(t, ".vks-cmp.yaml"), "hunter2")
}

func TestAServersReplyShowsNoValue(t *testing.T) {
	t.Parallel()
	lists, secret := onePerPage(t), planter{rand.New(rand.NewPCG(15, 1))}.secret()
	for _, code := range []int{http.StatusUnprocessableEntity, http.StatusInternalServerError} {
		serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodPatch {
				lists(w, r)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(code)
			_, _ = fmt.Fprintf(
				w,
				`{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": %d, "message": "cannot use %s here"}`,
				code,
				secret,
			)
		})
		Write(t, Files{
			"cluster.yaml": Replace(t, Cluster,
				"v1beta1", "v1beta2",
				"class: builtin-generic-v3.1.0", "classRef: {name: builtin-generic-v3.1.0}",
			) + Variable("own", secret),
		})
		Contains(t, vks(t, 1, "check cluster.yaml --live --kubeconfig kubeconfig").stdout, "cannot use <hidden> here")
		Contains(t, vks(t, 1, "check cluster.yaml --live --kubeconfig kubeconfig --show-values").stdout, "cannot use "+secret+" here")
	}
}
