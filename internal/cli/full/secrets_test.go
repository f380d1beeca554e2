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
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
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
var unnamed = []string{"%", "{note: %}", "[%]", "[{key: %, size: 1}]", "'some words, then % and more'", `"two\n% lines"`, "{a: {b: [{c: %}]}}"}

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
	pinned := Replace(t, Cluster, "  topology:\n", "  topology:\n    # was "+p.secret()+"\n", "    variables:\n", "    variables:\n"+Variable("own", p.inAny()), Ubuntu, Pin)
	live := NewSupervisor(t).Synced(false).Live("spec topology variables [own] value", p.inAny()).Live("spec topology variables [other] value", p.inAny())
	live.Set("ClusterClass", "builtin-generic-v3.1.0", "status variables [own] definitions", "[{schema: {openAPIV3Schema: {x-kubernetes-preserve-unknown-fields: true}}}]")
	charted := func(name, helm string) string {
		return Replace(t, Application, "payments", name, "path: clusters", "path: chart\n    helm:\n      parameters: [{name: extra, value: "+p.secret()+"}]\n"+helm)
	}
	return Files{
		"clusters/payments.yaml":       Annotated(pinned, "note: "+p.secret()),
		"app.yaml":                     Application,
		"s.snapshot":                   live.String(),
		"chart/Chart.yaml":             "{apiVersion: v2, name: c, version: 1.0.0}\n",
		"chart/values.yaml":            "a: " + p.inAny() + "\nimage: " + Pin + "\nb: " + p.inAny() + "\nversion: " + Version + "\nc: " + p.inAny() + "\n",
		"chart/templates/cluster.yaml": Replace(t, Cluster, "payments", "search", Ubuntu, "{{ .Values.image }}", Version, "{{ .Values.version }}") + `{{ if .Values.broken }}{{ fail (print .Values.extra " " .Values.inline " " .Values.a) }}{{ end }}` + "\n",
		"search.yaml":                  charted("search", "      values: |\n        inline: "+p.inAny()+"\n      valuesObject: {object: "+p.inAny()+"}"),
		"broken/app.yaml":              charted("broken", "      valuesObject: {broken: true, inline: "+p.secret()+"}"),
	}
}

func TestNoCommandPrintsAPlantedSecret(t *testing.T) {
	t.Parallel()
	lines := []string{
		"check . -o json", "check . -o sarif", "check . -o github", "check . -o markdown", "check . --verbose",
		"plan .", "plan . -o json", "plan . -o markdown", "plan . --base HEAD", "drift app.yaml", "drift app.yaml -o json",
		"status .", "status . -o json", "status . -o html", "patch . --check", "patch search.yaml --check --plugin --argocd-version 3.4", "fix . --check",
		"upgrade clusters chart --check", "migrate clusters chart --api v1beta2", "migrate clusters --class builtin-generic-v3.4.0", "repair payments",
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
	for i, form := range recognised {
		state.Live(fmt.Sprintf("spec topology variables [own%d] value", i), "{setting: "+p.in(form)+"}")
	}
	state.Live("spec topology variables [kept] value", "harmless")
	exported, err := manifest.Encode(snapshot.Export(snapshot.Record{}, state.Objects))
	Must(t, err)
	Lacks(t, regexp.MustCompile(`(?m)^.*`+mark+`.*$`).FindString(string(exported)), mark)
	Contains(t, strings.Join(snapshot.CustomVariables(Objects(t, string(exported))), " "), "kept")
	Repo(t, Files{"s.snapshot": state.String()})
	result := vks(t, 0, "adopt payments --snapshot s.snapshot")
	Lacks(t, result.stdout+result.stderr, mark)
	Contains(t, result.stderr, "read them for secrets before you commit it: kept")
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
			_, _ = fmt.Fprintf(w, `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": %d, "message": "cannot use %s here"}`, code, secret)
		})
		Write(t, Files{"cluster.yaml": Replace(t, Cluster, "v1beta1", "v1beta2", "class: builtin-generic-v3.1.0", "classRef: {name: builtin-generic-v3.1.0}") + Variable("own", secret)})
		Contains(t, vks(t, 1, "check cluster.yaml --live --kubeconfig kubeconfig").stdout, "cannot use <hidden> here")
		Contains(t, vks(t, 1, "check cluster.yaml --live --kubeconfig kubeconfig --show-values").stdout, "cannot use "+secret+" here")
	}
}
