package full

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// refusing serves the Cluster payments, and answers a patch with the status that refuse gives for its body, if any.
func refusing(t *testing.T, refuse func(body string) (code int, reason, message string)) http.HandlerFunc {
	lists, live := onePerPage(t), NewSupervisor(t).Synced(false).Live("metadata resourceVersion", "'7'").Get("Cluster", "payments")
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		body, _ := io.ReadAll(r.Body)
		switch code, reason, message := refuse(string(body)); {
		case r.Method == http.MethodPatch && code != 0:
			w.WriteHeader(code)
			_, _ = fmt.Fprintf(
				w,
				`{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": %d, "reason": %q, "message": %q}`,
				code,
				reason,
				message,
			)
		case strings.HasSuffix(r.URL.Path, "/clusters/payments"):
			_, _ = fmt.Fprint(w, manifest.Compact(live.Object))
		case strings.HasSuffix(r.URL.Path, "/apis/cluster.x-k8s.io/v1beta1"):
			_, _ = fmt.Fprint(w, `{"resources": [{"name": "clusters", "kind": "Cluster", "namespaced": true}]}`)
		default:
			lists(w, r)
		}
	}
}

func TestDriftExplainsAnEditThatTheSupervisorDenies(t *testing.T) {
	t.Parallel()
	// Under server-side diff, Argo CD's own comparison fails with the dry run.
	for status, application := range map[string]string{"Unknown": SafeApplication, "OutOfSync": Application + SafeOptions} {
		t.Run(status, func(t *testing.T) {
			serve(t, refusing(t, func(string) (int, string, string) {
				return http.StatusForbidden, "Forbidden", `admission webhook "vm" denied the request: no such VM class`
			}))
			Write(t, Files{"app.yaml": application, "clusters/payments.yaml": Replace(t, Cluster, "large", "tiny")})
			Contains(t, vks(t, 1, "drift app.yaml --live --kubeconfig kubeconfig").stdout,
				"payments: "+status, "a sync would fail", "no such VM class", "variables[vmClass].value: edited in Git")
		})
	}
}

func TestAControllersWriteDoesNotSpoilADryRun(t *testing.T) {
	t.Parallel()
	serve(t, refusing(t, func(body string) (int, string, string) {
		if strings.Contains(body, "resourceVersion") {
			return http.StatusConflict, "Conflict", "the object has been modified"
		}
		return http.StatusForbidden, "Forbidden", `admission webhook "vm" denied the request: no such VM class`
	}))
	Write(t, Files{"app.yaml": Application, "clusters/payments.yaml": Cluster})
	Contains(t, vks(t, 1, "check app.yaml --live --kubeconfig kubeconfig").stdout, "[supervisor-denied]", "no such VM class")
}
