package kubeclient_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/predict/kubeclient"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestADryRunTellsADenialFromAFailure(t *testing.T) {
	type example struct {
		code            int
		reason, message string
		denied          bool
		says            string
	}
	Table(t, map[string]example{
		"a webhook":   {http.StatusForbidden, "Forbidden", "admission webhook denied the request: " + SecretValue, true, "denied the request"},
		"a schema":    {http.StatusUnprocessableEntity, "Invalid", "spec.x is invalid", true, "spec.x is invalid"},
		"the account": {http.StatusForbidden, "Forbidden", "user cannot patch", false, "forbidden"},
		"a conflict":  {http.StatusConflict, "Conflict", "modified", false, "has changed since it was read"},
	}, func(t *testing.T, test example) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			answer := `{"groups": [{"name": "cluster.x-k8s.io", "versions": [{"groupVersion": "cluster.x-k8s.io/v1beta1", "version": "v1beta1"}]}],
				"resources": [{"name": "clusters", "kind": "Cluster", "namespaced": true}]}`
			if r.Method == http.MethodPatch {
				w.WriteHeader(test.code)
				answer = fmt.Sprintf(
					`{"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": %d, "reason": %q, "message": %q}`,
					test.code,
					test.reason,
					test.message,
				)
			}
			_, _ = fmt.Fprint(w, answer)
		}))
		defer server.Close()
		root := RepoAt(t, Files{
			"kubeconfig": "{current-context: c, contexts: [{name: c, context: {cluster: c}}], " +
				"clusters: [{name: c, cluster: {server: '" + server.URL + "'}}]}",
		})
		client, err := kubeclient.Connect(t.Context(), kubeclient.Options{Kubeconfig: filepath.Join(root, "kubeconfig")})
		Must(t, err)
		_, err = client.DryRun(t.Context(), Objects(t, Cluster+Variable("clusterEncryptionConfigYaml", SecretValue))[0])
		Fails(t, err, test.says)
		Lacks(t, err.Error(), SecretValue)
		Equal(t, errors.As(err, new(*predict.Denial)), test.denied)
	})
}
