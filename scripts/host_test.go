//go:build unix && renderers

package scripts

import (
	"encoding/json"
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

func TestMain(m *testing.M) { os.Exit(RunWithProgram(m)) }

const (
	marker    = "<!-- vks-cmp gate -->"
	token     = "token-of-the-job"
	strangers = 150
)

type user struct {
	ID    int    `json:"id"`
	Login string `json:"login"`
}

// comment has its user under the names of both hosts.
type comment struct {
	ID     int    `json:"id"`
	Body   string `json:"body"`
	User   user   `json:"user"`
	Author user   `json:"author"`
}

// host is a mock of the parts of GitHub's and GitLab's APIs that the scripts use.
type host struct {
	url      string
	comments []comment
	// ownCaches are those that the pull request has saved, and artifact is the base branch's cache.
	ownCaches  int
	artifact   string
	isReadOnly bool
}

// newHost has a pull request with more than a page of comments, each of which quotes the marker.
func newHost(t *testing.T) *host {
	h := &host{}
	for i := range strangers {
		h.comments = append(h.comments, comment{i, marker, user{8, "stranger"}, user{8, "stranger"}})
	}
	bot := user{7, "github-actions[bot]"}
	list := func(w http.ResponseWriter, r *http.Request) {
		page, _ := strconv.Atoi(r.FormValue("page"))
		_ = json.NewEncoder(w).Encode(h.comments[min(100*(page-1), len(h.comments)):min(100*page, len(h.comments))])
	}
	create := func(_ http.ResponseWriter, r *http.Request) {
		h.comments = append(h.comments, comment{len(h.comments), bodyOf(r), bot, bot})
	}
	update := func(_ http.ResponseWriter, r *http.Request) {
		id, _ := strconv.Atoi(r.PathValue("id"))
		h.comments[id].Body = bodyOf(r)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /repos/team/fleet/issues/5/comments", list)
	mux.HandleFunc("POST /repos/team/fleet/issues/5/comments", create)
	mux.HandleFunc("PATCH /repos/team/fleet/issues/comments/{id}", update)
	mux.HandleFunc("GET /repos/team/fleet/actions/caches", func(w http.ResponseWriter, r *http.Request) {
		Equal(t, r.FormValue("ref"), "refs/pull/5/merge")
		_, _ = fmt.Fprintf(w, `{"total_count": %d}`, h.ownCaches)
	})
	mux.HandleFunc("GET /user", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(bot) })
	mux.HandleFunc("GET /projects/3/merge_requests/5/notes", list)
	mux.HandleFunc("POST /projects/3/merge_requests/5/notes", create)
	mux.HandleFunc("PUT /projects/3/merge_requests/5/notes/{id}", update)
	mux.HandleFunc("GET /projects/3/jobs/artifacts/main/raw/vks-cmp-cache.tar.gz", func(w http.ResponseWriter, _ *http.Request) {
		if h.artifact == "" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = fmt.Fprint(w, h.artifact)
	})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		credentials := r.Header.Get("Authorization") + r.Header.Get("Private-Token") + r.URL.Query().Get("job_token")
		if !strings.Contains(credentials, token) || (h.isReadOnly && r.Method != http.MethodGet) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	h.url = server.URL
	return h
}

func bodyOf(r *http.Request) string {
	if strings.HasPrefix(r.URL.Path, "/projects/") {
		return r.FormValue("body")
	}
	var sent struct{ Body string }
	_ = json.NewDecoder(r.Body).Decode(&sent)
	return sent.Body
}

// ownComment fails unless the scripts have made exactly one.
func (h *host) ownComment(t *testing.T) string {
	t.Helper()
	if len(h.comments) != strangers+1 {
		t.Fatalf("the scripts made %d comments", len(h.comments)-strangers)
	}
	return h.comments[strangers].Body
}

func readYAML(t *testing.T, name string) *manifest.Object {
	return manifest.New(Value(t, Read(t, Project(name))), "")
}

// commitFleet makes a repository whose one Cluster is rendered by Kustomize, and leaves it on a branch off main.
func commitFleet(t *testing.T) {
	Repo(t, Files{
		"clusters/cluster.yaml": Cluster, "clusters/kustomization.yaml": "resources: [cluster.yaml]\n",
		"app.yaml": SafeApplication, "s.snapshot": NewSupervisor(t).Synced(false).String(),
		".vks-cmp.yaml": "repositories: ['https://git.example.com/fleet.git']\n" +
			"supervisors: [{destination: 'https://supervisor.example.com', snapshot: s.snapshot}]\n",
	})
	Equal(t, NewProcess(t, "vks-cmp", "patch", "--write").Exit(), 0)
	Commit(t)
	Git(t, "branch", "--move", "main")
	Git(t, "update-ref", "refs/remotes/origin/main", "HEAD")
	Git(t, "switch", "--quiet", "--create", "topic")
}

func commitEdit(t *testing.T, old, edited string) {
	Write(t, Files{"clusters/cluster.yaml": Replace(t, Cluster, old, edited)})
	Commit(t)
}

// mockProgram puts a shell script on the PATH that it returns.
func mockProgram(t *testing.T, name, script string) string {
	dir := t.TempDir()
	WriteIn(t, dir, Files{name: "#!/bin/sh\n" + script})
	Must(t, os.Chmod(dir+"/"+name, 0o755))
	return "PATH=" + dir + ":" + os.Getenv("PATH")
}

// shell runs a job's script in the work tree.
func shell(t *testing.T, script string, environ ...string) (output string, exit int) {
	p := NewProcess(t, "bash", "-eo", "pipefail", "-c", script)
	p.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TMPDIR=" + t.TempDir()}, environ...)
	exit = p.Exit()
	return p.Results.String() + p.Errors.String(), exit
}
