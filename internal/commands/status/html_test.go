//go:build renderers

package status_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/commands/status"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

var picture = flag.String("picture", "", "write a screenshot of the page of three Clusters to this file")

// probe measures the page from outside, since the page itself allows no script.
const probe = `<iframe src="/page" width="1000" height="600" onload="
  const page = this.contentDocument, all = query => [...page.querySelectorAll(query)];
  this.contentWindow.scrollTo(0, 5000);
  document.body.textContent = JSON.stringify({
    Rows: all('th[scope=row]').length, Causes: all('li').length,
    Overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    HeadingInSight: all('thead th')[0].getBoundingClientRect().top >= 0,
    DeadLinks: all('a').filter(a => !page.querySelector(a.getAttribute('href'))).length,
    Foreign: all('script, img, link, iframe').length,
    Text: page.body.innerText})"></iframe>`

type measures struct {
	Rows, Causes, DeadLinks, Foreign int
	Overflows, HeadingInSight        bool
	Text                             string
}

func chromium(t *testing.T, args ...string) string {
	t.Helper()
	args = append(args, strings.Fields("--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync")...)
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	// Its helpers may still write there when it has ended, which would fail a TempDir's clean-up.
	profile, err := os.MkdirTemp("", "chromium-")
	Must(t, err)
	defer func() { _ = os.RemoveAll(profile) }()
	p := NewProcess(t, cmp.Or(os.Getenv("CHROMIUM"), "chromium"), append(args, "--user-data-dir="+profile)...)
	if err := p.Run(); err != nil {
		t.Fatalf("%v\n%s", err, &p.Errors)
	}
	return p.Results.String()
}

// open serves a page, and returns its address and what Chromium makes of it.
func open(t *testing.T, page string) (address string, seen measures) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, map[string]string{"/": probe, "/page": page}[r.URL.Path])
	}))
	t.Cleanup(server.Close)
	dom := chromium(t, "--dump-dom", server.URL)
	Must(t, json.Unmarshal([]byte(html.UnescapeString(regexp.MustCompile(`(?s)\{.*\}`).FindString(dom))), &seen))
	return server.URL + "/page", seen
}

func TestThePageOfThreeClusters(t *testing.T) {
	files := Files{}
	for _, name := range []string{"orders", "payments", "search"} {
		files[name+".yaml"] = Replace(t, Cluster, "payments", name)
	}
	state := repokit.State(t, false, func(s *Supervisor) {
		s.Live("metadata annotations "+cluster.AnnotationSkipRebase, "").Set("Cluster", "search", "metadata managedFields", "[{manager: manager, operation: Update, fieldsType: FieldsV1, fieldsV1: {}}]")
	})
	address, seen := open(t, run(t, files, status.Request{ToNewest: true}, state).HTML())
	Contains(t, seen.Text, "● runs v1.31.4", "→ ready for v1.32.3", "✕ blocked v1.33.1", "moves to builtin-generic-v3.4.0", "vks-cmp repair orders")
	Equal(t, []any{seen.Rows, seen.DeadLinks, seen.Foreign, seen.Overflows}, []any{3, 0, 0, false})
	if *picture != "" {
		chromium(t, "--screenshot="+*picture, "--window-size=1100,760", "--hide-scrollbars", address)
	}
}

func TestThePageOfFiveHundredClusters(t *testing.T) {
	const hostile = "<img src=x>"
	files := Files{"hostile.yaml": Replace(t, Cluster, "payments", hostile+strings.Repeat("x", 200))}
	for i := range 496 {
		files[fmt.Sprint(i, ".yaml")] = Annotated(Replace(t, Cluster, "payments", fmt.Sprint("c", i)), cluster.AnnotationSkipRebase+": ''")
	}
	address, seen := open(t, run(t, files, status.Request{ToNewest: true}, repokit.State(t, false, nil)).HTML())
	Contains(t, seen.Text, hostile)
	Equal(t, []any{seen.Rows, seen.DeadLinks, seen.Foreign, seen.Overflows, seen.HeadingInSight}, []any{500, 0, 0, false, true})
	if seen.Causes > 10 {
		t.Errorf("%d causes stand under the grid; a shared one should stand once", seen.Causes)
	}
	printed := filepath.Join(t.TempDir(), "page.pdf")
	chromium(t, "--print-to-pdf="+printed, address)
	if pages := strings.Count(Read(t, printed), "/Type /Page\n"); pages < 10 || pages > 50 {
		t.Errorf("it prints on %d pages", pages)
	}
}
