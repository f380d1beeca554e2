package render

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestParseRemoteBase(t *testing.T) {
	t.Parallel()
	for reference, want := range map[string]string{
		"https://git.example.com/team/fleet.git//base?ref=v1": "https://git.example.com/team/fleet.git base v1",
		"github.com/team/fleet/a/b":                           "https://github.com/team/fleet a/b HEAD",
		"git@git.example.com:team/fleet.git/base?version=v2":  "git@git.example.com:team/fleet.git base v2",
		"https://git.example.com/org/project/_git/fleet/base": "https://git.example.com/org/project/_git/fleet base HEAD",
		"file:///srv/fleet//base":                             "a file:// address leads out of the repository; use a relative path, https or ssh",
		"https://git.example.com/a/b?ref=--option":            "its ref is not the name of a branch, a tag or a commit",
		"https://git.example.com/a/b//../c":                   "its path leads out of that repository",
	} {
		base, err := parseRemoteBase(reference)
		got := base.url + " " + base.dir + " " + base.ref
		if err != nil {
			got = err.Error()
		}
		testkit.Equal(t, got, want)
	}
}

func TestABaseThatNeedsCredentialsIsNotPublic(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/public.git/info/refs":
			_, _ = io.WriteString(w, strings.Repeat("a", 40)+"\trefs/heads/main\n")
		case "/public.git/HEAD":
			_, _ = io.WriteString(w, "ref: refs/heads/main\n")
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	t.Cleanup(server.Close)
	for address, want := range map[string]bool{
		server.URL + "/public.git":  true,
		server.URL + "/private.git": false,
		"git@localhost:a/b.git":     false,
	} {
		if got := IsPublic(t.Context(), address); got != want {
			t.Errorf("%s: public is %t", address, got)
		}
	}
}
