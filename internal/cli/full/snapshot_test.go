package full

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// serve points a kubeconfig at a mock. The suite in e2e has a real API server; these are the answers that it cannot give.
func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	Repo(t, Files{"kubeconfig": "current-context: c\ncontexts: [{name: c, context: {cluster: c, namespace: prod}}]\nclusters: [{name: c, cluster: {server: '" + server.URL + "'}}]\n"})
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
			"/apis":                           `{"groups": [{"name": "cluster.x-k8s.io", "preferredVersion": ` + version("v1beta2") + `, "versions": [` + version("v1beta2") + "," + version("v1beta1") + `]}]}`,
			group + "v1beta2":                 `{"resources": [{"name": "clusters/status", "kind": "Cluster"}, {"name": "clusters", "kind": "Cluster", "namespaced": true}]}`,
			group + "v1beta1":                 `{"resources": [{"name": "clusterclasses", "kind": "ClusterClass", "namespaced": true}]}`,
			"/openapi/v3" + group + "v1beta2": `{"components": {"schemas": {"io.x-k8s.cluster.v1beta2.Cluster": {"properties": {"spec": {"properties": {"topology": {"properties": {"variables": {"type": "array"}}}}}}}}}}`,
		}[r.URL.Path]
		if answer == "" {
			var items []any
			for _, o := range objects {
				if strings.HasSuffix(r.URL.Path, "/namespaces/"+o.GetNamespace()+"/"+map[string]string{"Cluster": "clusters", "ClusterClass": "clusterclasses"}[o.GetKind()]) {
					items = append(items, o.Object)
				}
			}
			page, _ := strconv.Atoi(r.URL.Query().Get("continue"))
			next := ""
			if items = items[page:]; len(items) > 1 {
				items, next = items[:1], strconv.Itoa(page+1)
			}
			answer = manifest.Compact(map[string]any{"apiVersion": "v1", "kind": "List", "metadata": map[string]any{"continue": next}, "items": append([]any{}, items...)})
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
	Write(t, Files{"app.yaml": Application, "clusters/c.yaml": Cluster, ".vks-cmp.yaml": "supervisors: [{destination: 'https://supervisor.example.com', snapshot: state/a.snapshot, context: c}]"})
	vks(t, 0, "snapshot --kubeconfig kubeconfig")
	Contains(t, Read(t, "state/a.snapshot"), "name: payments")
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
