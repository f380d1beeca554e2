package full

import (
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestTheBaseComesFromTheJob(t *testing.T) {
	Table(t, map[string]string{
		"a pull request":    "GITHUB_BASE_REF=release/1",
		"a merge queue":     "GITHUB_REF=refs/heads/gh-readonly-queue/release/1/pr-7-0a1b",
		"its event":         "GITHUB_EVENT_NAME=merge_group GITHUB_EVENT_PATH=../event.json",
		"GitLab":            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=release/1",
		"no job, no change": "",
	}, func(t *testing.T, variables string) {
		Repo(t, Files{"c.yaml": Cluster, "../event.json": `{"merge_group": {"base_ref": "refs/heads/release/1"}}`})
		Commit(t)
		Git(t, "update-ref", "refs/remotes/origin/release/1", "HEAD")
		Write(t, Files{"c.yaml": Replace(t, Cluster, "large", "small")})
		Commit(t)
		refused(t, "gate", "--base is missing")

		Git(t, "update-ref", "refs/remotes/origin/main", "HEAD")
		Git(t, "symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
		result := runWith(t, "", strings.Fields(variables), "gate")
		Equal(t, strings.Contains(result.stdout, "approve --base origin/release/1"), variables != "")
		Equal(t, result.exit == 0, variables == "")
	})
}

func TestAnExpiredTokenIsNamed(t *testing.T) {
	t.Parallel()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	defer server.Close()
	token := "head." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp": 1700000000}`)) + ".signature"
	Repo(t, Files{"kubeconfig": "current-context: a\ncontexts: [{name: a, context: {cluster: a, user: a, namespace: prod}}]\n" +
		"clusters: [{name: a, cluster: {server: '" + server.URL + "', insecure-skip-tls-verify: true}}]\n" +
		"users: [{name: a, user: {token: " + token + "}}]\n"})
	refused(t, "status --live --kubeconfig kubeconfig", "expired at 2023-11-14T22:13:20Z; log in again")
}

func TestHelpShowsACommandsOwnFlagsFirst(t *testing.T) {
	t.Parallel()
	rest := vks(t, 0, "gate --help").stdout
	for _, part := range []string{"Flags:", "--base", "as in kubectl:", "--kubeconfig", "Flags for rendering:", "--argocd-version"} {
		Contains(t, rest, part)
		_, rest, _ = strings.Cut(rest, part)
	}
}
