package full

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// serve points a kubeconfig at a mock. The suite in e2e has a real API server; these are the answers that it cannot give.
func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	Repo(t, Files{
		"kubeconfig": "current-context: c\ncontexts: [{name: c, context: {cluster: c, namespace: prod}}]\n" +
			"clusters: [{name: c, cluster: {server: '" + server.URL + "'}}]\n",
	})
	return server
}

// onePerPage serves the Clusters and classes of the example snapshot, the classes in an older version only.
func onePerPage(t *testing.T) http.HandlerFunc {
	objects := NewSupervisor(t).Objects
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		const group = "/apis/cluster.x-k8s.io/"
		version := func(v string) string { return `{"groupVersion": "cluster.x-k8s.io/` + v + `", "version": "` + v + `"}` }
		answer := map[string]string{
			"/apis": `{"groups": [{"name": "cluster.x-k8s.io", "preferredVersion": ` + version("v1beta2") + `, "versions": [` +
				version("v1beta2") + "," + version("v1beta1") + `]}]}`,
			group + "v1beta2": `{"resources": [{"name": "clusters/status", "kind": "Cluster"}, ` +
				`{"name": "clusters", "kind": "Cluster", "namespaced": true}]}`,
			group + "v1beta1": `{"resources": [{"name": "clusterclasses", "kind": "ClusterClass", "namespaced": true}]}`,
			"/openapi/v3" + group + "v1beta2": `{"components": {"schemas": {"io.x-k8s.cluster.v1beta2.Cluster": {"properties": {"spec": ` +
				`{"properties": {"topology": {"properties": {"variables": {"type": "array"}}}}}}}}}}`,
		}[r.URL.Path]
		if answer == "" {
			var items []any
			for _, o := range objects {
				plural := map[string]string{"Cluster": "clusters", "ClusterClass": "clusterclasses"}[o.GetKind()]
				if strings.HasSuffix(r.URL.Path, "/namespaces/"+o.GetNamespace()+"/"+plural) {
					items = append(items, o.Object)
				}
			}
			page, _ := strconv.Atoi(r.URL.Query().Get("continue"))
			next := ""
			if items = items[page:]; len(items) > 1 {
				items, next = items[:1], strconv.Itoa(page+1)
			}
			answer = manifest.Compact(map[string]any{
				"apiVersion": "v1",
				"kind":       "List",
				"metadata":   map[string]any{"continue": next},
				"items":      append([]any{}, items...),
			})
		}
		_, _ = fmt.Fprint(w, answer)
	}
}

func TestSnapshotDiscoversVersionsAndPages(t *testing.T) {
	t.Parallel()
	serve(t, onePerPage(t))
	result := vks(t, 0, "snapshot --kubeconfig kubeconfig")
	Equal(t, []int{strings.Count(result.stdout, "\nkind: Cluster\n"), strings.Count(result.stdout, "\nkind: ClusterClass\n")}, []int{3, 2})
	Contains(t, result.stdout, "lists: atomic", "unread.OSImage: absent")
	Contains(t, result.stderr, "not read: OSImage (absent)")

	vks(t, 0, "snapshot --kubeconfig kubeconfig --catalog --out catalog.snapshot")
	Lacks(t, Read(t, "catalog.snapshot"), "\nkind: Cluster\n")
	Contains(t, Read(t, "catalog.snapshot"), "kind: ClusterClass", "unread.Cluster: skipped")
}

func TestAFailingSupervisorGivesOneLine(t *testing.T) {
	t.Parallel()
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	body := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, text) }
	}
	for want, handler := range map[string]http.HandlerFunc{
		"log in again":                 status(http.StatusUnauthorized),
		"access is forbidden":          status(http.StatusForbidden),
		"no answer in time":            func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"not that of a Kubernetes API": body("<html>\nlogin</html>"),
		"not a workload cluster's":     body(`{"groups": []}`),
		"connection refused":           nil,
	} {
		t.Run(want, func(t *testing.T) {
			if server := serve(t, handler); handler == nil {
				server.Close()
			}
			result := vks(t, 2, "snapshot --kubeconfig kubeconfig --request-timeout 1s --out s.snapshot")
			Contains(t, result.stderr, want)
			_, err := os.Stat(In(t, "s.snapshot"))
			Equal(t, []any{strings.Count(result.stderr, "\n"), os.IsNotExist(err)}, []any{1, true})
		})
	}
}

func TestSnapshotWritesEachSupervisorOfTheProject(t *testing.T) {
	t.Parallel()
	serve(t, onePerPage(t))
	Write(t, Files{
		"app.yaml":        Application,
		"clusters/c.yaml": Cluster,
		".vks-cmp.yaml":   "supervisors: [{destination: 'https://supervisor.example.com', snapshot: state/a.snapshot, context: c}]",
	})
	vks(t, 0, "snapshot --kubeconfig kubeconfig")
	Contains(t, Read(t, "state/a.snapshot"), "name: payments")
}

// withArgoCD adds an Argo CD to onePerPage. Its one Application has synced the revision.
func withArgoCD(t *testing.T, revision *atomic.Value) http.HandlerFunc {
	lists := onePerPage(t)
	return func(w http.ResponseWriter, r *http.Request) {
		const group = "/apis/argoproj.io/v1alpha1"
		const version = `{"groupVersion": "argoproj.io/v1alpha1", "version": "v1alpha1"}`
		w.Header().Set("Content-Type", "application/json")
		switch {
		case r.URL.Path == "/apis":
			groups := httptest.NewRecorder()
			lists(groups, r)
			added := `"groups": [{"name": "argoproj.io", "preferredVersion": ` + version + `, "versions": [` + version + `]}, `
			_, _ = fmt.Fprint(w, Replace(t, groups.Body.String(), `"groups": [`, added))
		case r.URL.Path == group:
			_, _ = fmt.Fprint(w, `{"resources": [{"name": "applications", "kind": "Application", "namespaced": true}]}`)
		case r.URL.Path == group+"/applications":
			app := Objects(t, SafeApplication+LiveStatus(revision.Load().(string), "cluster.x-k8s.io", "Cluster", "payments"))[0]
			_, _ = fmt.Fprint(w, `{"apiVersion": "v1", "kind": "List", "items": [`+manifest.Compact(app.Object)+`]}`)
		case strings.Contains(r.URL.Path, "/configmaps/"):
			http.NotFound(w, r)
		default:
			lists(w, r)
		}
	}
}

// Live Clusters are compared with the commit that Argo CD has synced, so that commit must be as new as they are.
func TestANewRevisionIsSavedOnlyBesideNewsFromASupervisor(t *testing.T) {
	t.Parallel()
	older, newer := strings.Repeat("a", 40), strings.Repeat("b", 40)
	var revision atomic.Value
	revision.Store(older)
	serve(t, withArgoCD(t, &revision))
	Write(t, Files{
		"app.yaml":        SafeApplication,
		"clusters/c.yaml": Cluster,
		".vks-cmp.yaml":   Replace(t, projectWithArgoCD, "version:", "context: c, version:"),
	})
	const line = "snapshot --kubeconfig kubeconfig"
	vks(t, 0, line)

	revision.Store(newer)
	vks(t, 0, line)
	Contains(t, Read(t, "argocd.snapshot"), older)

	Write(t, Files{"s.snapshot": Replace(t, Read(t, "s.snapshot"), "replicas: 4", "replicas: 5")})
	vks(t, 0, line)
	Contains(t, Read(t, "argocd.snapshot"), newer)
}

func TestAPersistent429IsNamed(t *testing.T) {
	t.Parallel()
	for _, wait := range []string{"0", "5"} {
		serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", wait)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		refused(t, "snapshot --kubeconfig kubeconfig --request-timeout 300ms", "keeps answering 429")
	}
}

// forbidding answers 403 to each path that holds the text.
func forbidding(t *testing.T, text *atomic.Value) http.HandlerFunc {
	lists := onePerPage(t)
	return func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, text.Load().(string)) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		lists(w, r)
	}
}

func TestAGoodSnapshotIsNeverReplacedByAPoorerOne(t *testing.T) {
	t.Parallel()
	var forbidden atomic.Value
	forbidden.Store("nothing")
	serve(t, forbidding(t, &forbidden))
	Write(t, Files{
		"app.yaml": Application, "clusters/c.yaml": Cluster, "clusters/d.yaml": Replace(t, Cluster, "prod", "dev"),
		".vks-cmp.yaml": "supervisors: [{destination: 'https://supervisor.example.com', snapshot: a.snapshot}]",
	})
	const line = "snapshot --kubeconfig kubeconfig"
	vks(t, 0, line)
	good := Read(t, "a.snapshot")
	for text, message := range map[string]string{"/clusters": "listing Clusters is forbidden", "/dev/": "Cluster in dev"} {
		forbidden.Store(text)
		refused(t, line, message)
		Equal(t, Read(t, "a.snapshot"), good)
	}

	forbidden.Store("/dev/")
	Remove(t, "a.snapshot")
	Contains(t, vks(t, 0, line).stderr, "not read: Cluster (forbidden in dev)")
	state, err := snapshot.Load(In(t, "a.snapshot"))
	Must(t, err)
	Equal(t, []bool{state.CoversClusters("prod"), state.CoversClusters("dev")}, []bool{true, false})

	Write(t, Files{"clusters/d.yaml": Replace(t, Cluster, "    class:", "\tclass:")})
	refused(t, line, "a.snapshot stays as it is", "clusters/d.yaml")
}

func TestASnapshotIsKeptUnlessItsLossIsMeant(t *testing.T) {
	type example struct {
		// Each request whose path ends so gets the code. old and edited are replaced in the first snapshot.
		path        string
		code        int
		old, edited string
		want        string
	}
	Table(t, map[string]example{
		"the schema fails": {
			path: "v3/apis/cluster.x-k8s.io/v1beta2", code: http.StatusBadRequest, want: "CustomResourceDefinition (failed)",
		},
		"the schema is gone": {
			path: "v3/apis/cluster.x-k8s.io/v1beta2", code: http.StatusNotFound, want: "CustomResourceDefinition (absent)",
		},
		"a listed kind is gone":    {path: "/clusterclasses", code: http.StatusNotFound, want: "answers 404"},
		"another address":          {old: "server: http://127.0.0.1", edited: "server: http://west.example.com", want: "another Supervisor"},
		"none of the old Clusters": {old: "\n  name: ", edited: "\n  name: old-", want: "none of its Clusters"},
	}, func(t *testing.T, test example) {
		lists := onePerPage(t)
		var isFaulty atomic.Bool
		serve(t, func(w http.ResponseWriter, r *http.Request) {
			if isFaulty.Load() && test.code != 0 && strings.HasSuffix(r.URL.Path, test.path) {
				w.WriteHeader(test.code)
				return
			}
			lists(w, r)
		})
		const line = "snapshot --kubeconfig kubeconfig --out s.snapshot"
		vks(t, 0, line)
		good := Replace(t, Read(t, "s.snapshot"), test.old, test.edited)
		Write(t, Files{"s.snapshot": good})
		isFaulty.Store(true)
		refused(t, line, "s.snapshot stays as it is", test.want)
		Equal(t, Read(t, "s.snapshot"), good)
		vks(t, 0, line+" --allow-loss")
		Equal(t, Read(t, "s.snapshot") == good, false)
	})
}

func TestAWaitOutlastsAnExpiredLogin(t *testing.T) {
	t.Parallel()
	lists := onePerPage(t)
	var hasExpired, isRenewed atomic.Bool
	renewed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isRenewed.Store(true)
		lists(w, r)
	}))
	t.Cleanup(renewed.Close)
	var first *httptest.Server
	first = serve(t, func(w http.ResponseWriter, r *http.Request) {
		if hasExpired.Load() {
			Write(t, Files{"kubeconfig": strings.ReplaceAll(Read(t, "kubeconfig"), first.URL, renewed.URL)})
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		// The schemas are the last request of a reading.
		hasExpired.Store(strings.HasSuffix(r.URL.Path, "/openapi/v3/apis/cluster.x-k8s.io/v1beta1"))
		lists(w, r)
	})
	Contains(t, vks(t, 1, "status --live --kubeconfig kubeconfig --wait 6s").stderr, "log in again", "the time is up")
	Equal(t, isRenewed.Load(), true)
}

func TestAReadThatMayWorkLaterIsRetried(t *testing.T) {
	codes := map[string]int{"429": http.StatusTooManyRequests, "503": http.StatusServiceUnavailable, "an expired token": http.StatusGone}
	Table(t, codes, func(t *testing.T, code int) {
		lists := onePerPage(t)
		var hasFailed atomic.Bool
		serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Query().Has("continue") && !hasFailed.Swap(true) {
				w.WriteHeader(code)
				return
			}
			lists(w, r)
		})
		Equal(t, strings.Count(vks(t, 0, "snapshot --kubeconfig kubeconfig").stdout, "\nkind: Cluster\n"), 3)
		Equal(t, hasFailed.Load(), true)
	})
}

func TestAKubeconfigWithOIDC(t *testing.T) {
	t.Parallel()
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 99999999999}`)) + ".x"
	lists := onePerPage(t)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		Equal(t, r.Header.Get("Authorization"), "Bearer "+token)
		lists(w, r)
	}))
	t.Cleanup(server.Close)
	Repo(t, Files{"kubeconfig": fmt.Sprintf(
		`current-context: c
contexts: [{name: c, context: {cluster: c, user: u, namespace: prod}}]
clusters: [{name: c, cluster: {server: %[1]q, insecure-skip-tls-verify: true}}]
users: [{name: u, user: {auth-provider: {name: oidc, config: {idp-issuer-url: %[1]q, client-id: c, id-token: %[2]s}}}}]`,
		server.URL,
		token,
	)})
	Contains(t, vks(t, 0, "snapshot --kubeconfig kubeconfig").stdout, "name: payments")
}
