//go:build renderers

package examples

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// commentService is a mock of the part of GitHub's and GitLab's APIs that keeps a pull request's comments.
type commentService struct{ comments []map[string]any }

func (s *commentService) handler() http.Handler {
	bodyOf := func(r *http.Request) string {
		if strings.HasPrefix(r.URL.Path, "/projects/") {
			return r.FormValue("body")
		}
		var sent struct{ Body string }
		_ = json.NewDecoder(r.Body).Decode(&sent)
		return sent.Body
	}
	list := func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(s.comments) }
	create := func(_ http.ResponseWriter, r *http.Request) {
		bot := map[string]any{"id": 7, "login": "github-actions[bot]"}
		s.comments = append(s.comments, map[string]any{"id": len(s.comments), "body": bodyOf(r), "user": bot, "author": bot})
	}
	update := func(_ http.ResponseWriter, r *http.Request) { s.comments[1]["body"] = bodyOf(r) }
	mux := http.NewServeMux()
	mux.HandleFunc("GET /repos/team/fleet/issues/5/comments", list)
	mux.HandleFunc("POST /repos/team/fleet/issues/5/comments", create)
	mux.HandleFunc("PATCH /repos/team/fleet/issues/comments/1", update)
	mux.HandleFunc("GET /user", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(`{"id": 7}`)) })
	mux.HandleFunc("GET /projects/3/merge_requests/5/notes", list)
	mux.HandleFunc("POST /projects/3/merge_requests/5/notes", create)
	mux.HandleFunc("PUT /projects/3/merge_requests/5/notes/1", update)
	return mux
}

func TestTheCommentScriptsKeepOneComment(t *testing.T) {
	github := manifest.New(Value(t, Read(t, Project("examples/ci/github.yaml"))), "").List(Path("jobs comment steps"))
	gitlab := manifest.New(Value(t, Read(t, Project("examples/ci/gitlab-ci.yml"))), "").Texts(Path("comment script"))
	scripts := map[string]string{"GitHub": manifest.New(github[len(github)-1], "").Text(Path("run")), "GitLab": gitlab[0]}
	Table(t, scripts, func(t *testing.T, script string) {
		// Someone else has quoted the marker.
		stranger := map[string]any{"id": 8, "login": "stranger"}
		service := &commentService{[]map[string]any{{"id": 0, "body": "<!-- vks-cmp gate -->", "user": stranger, "author": stranger}}}
		server := httptest.NewServer(service.handler())
		defer server.Close()

		for _, report := range []string{"## Blocked: \"$(true)\" & more\n", "## Passes\n", ""} {
			command := exec.Command("sh", "-ec", script)
			command.Dir = t.TempDir()
			command.Env = []string{
				"PATH=" + os.Getenv("PATH"), "GITHUB_API_URL=" + server.URL, "GITHUB_REPOSITORY=team/fleet", "PULL=5",
				"CI_API_V4_URL=" + server.URL, "CI_MERGE_REQUEST_PROJECT_ID=3", "CI_MERGE_REQUEST_IID=5",
			}
			if report != "" {
				WriteIn(t, command.Dir, Files{"comment.md": report})
			} else {
				report = "vks-cmp made no report; see the log.\n"
			}
			if out, err := command.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			Equal(t, len(service.comments), 2)
			Equal(t, service.comments[1]["body"], "<!-- vks-cmp gate -->\n"+report)
		}
	})
}
