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
	"time"

	"github.com/vks-cmp/vks-cmp/internal/commands/status"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

var picture = flag.String("picture", "", "write a screenshot of the page of three Clusters to this file")

// probe measures the page from outside, since the page allows no script but its own.
const probe = `<iframe src="/page" width="1000" height="600" onload="
  const page = this.contentDocument, all = query => [...page.querySelectorAll(query)];
  const shown = () => all('tr.cluster:not([hidden])').map(row => row.dataset.name);
  const choose = (query, value, event) => Object.assign(page.querySelector(query), {value}).dispatchEvent(new Event(event));
  choose('#search', 'C00 dev', 'input');
  const Found = shown();
  choose('#search', '', 'input');
  choose('#state', 'upgrading', 'change');
  const Upgrading = shown().length;
  choose('#state', '', 'change');
  const sortByName = () => page.querySelector('[data-key=name]').click();
  sortByName();
  sortByName();
  const Last = shown()[0];
  sortByName();
  this.contentWindow.scrollTo(0, 5000);
  document.body.textContent = JSON.stringify({Found, Upgrading, Last,
    Rows: all('th[scope=row]').length, Causes: all('ol li').length, Bars: all('progress').length,
    Overflows: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    HeadingInSight: all('thead th')[0].getBoundingClientRect().top >= 0,
    DeadLinks: all('a').filter(a => !page.querySelector(a.getAttribute('href'))).length,
    Foreign: all('script[src], img, link, iframe').length,
    Text: page.body.innerText})"></iframe>`

type measures struct {
	Rows, Causes, Bars, DeadLinks, Foreign int
	Overflows, HeadingInSight              bool
	Text                                   string
	// Found, Upgrading and Last are what a search, a choice of state and a descending order show.
	Found     []string
	Upgrading int
	Last      string
}

func chromium(t *testing.T, args ...string) string {
	t.Helper()
	args = append(
		args,
		strings.Fields(
			"--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync",
		)...,
	)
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
		s.Live("metadata annotations "+cluster.AnnotationSkipRebase, "").
			Set("Cluster", "search", "metadata managedFields", "[{manager: manager, operation: Update, fieldsType: FieldsV1, fieldsV1: {}}]")
	})
	address, seen := open(t, run(t, files, status.Request{ToNewest: true, Now: time.Now()}, state).HTML())
	Contains(t,
		seen.Text,
		"● runs v1.31.4",
		"→ ready for v1.32.3",
		"✕ blocked v1.33.1",
		"moves to builtin-generic-v3.4.0",
		"vks-cmp repair orders",
	)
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

// campaign is 300 Clusters in three stages. In the first, some are rolling and ten of those are stuck for one cause.
func campaign(t *testing.T) status.Result {
	const pool = `{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachineDeployment, metadata: {name: %[1]s-%[2]s, namespace: prod,
		labels: {topology.cluster.x-k8s.io/deployment-name: %[2]s}}, spec: {clusterName: %[1]s, replicas: 4, template: {spec: {version: %[3]s}}},
		status: {replicas: 4, readyReplicas: 4, upToDateReplicas: %[4]d, conditions: [{type: ScalingDown, message: %[5]q}]}}`
	var project config.Project
	for _, name := range []string{"dev", "stage", "prod"} {
		project.Stages = append(project.Stages, config.Stage{Name: name, Selector: "env=" + name})
	}
	files, s := Files{}, NewSupervisor(t).Drop("Cluster", "MachineDeployment", "KubeadmControlPlane")
	for i := range 300 {
		name, stage := fmt.Sprintf("c%03d", i), project.Stages[i%3].Name
		files[name+".yaml"] = Replace(t, Cluster, "name: payments", "name: "+name+"\n  labels: {env: "+stage+"}", "v3.1.0", "v3.4.0")
		s.Add(files[name+".yaml"]).Set("Cluster", name, "metadata labels "+release.LabelRelease, "v1.31.4---vmware.1-fips-vkr.3")
		updated, cause := 4, ""
		if stage == "dev" && i < 90 {
			updated = 1 + i/3%3
		}
		if stage == "dev" && i < 30 {
			cause = "it would violate the pod's disruption budget"
		}
		s.Add(fmt.Sprintf(pool, name, "general", Version, updated, cause)).Add(fmt.Sprintf(pool, name, "batch", Version, 4, ""))
	}
	return run(t, files, status.Request{ToNewest: true, Project: project}, repokit.Index(t, s))
}

func TestThePageOfACampaign(t *testing.T) {
	_, seen := open(t, campaign(t).HTML())
	Equal(t, []any{seen.Rows, seen.Bars, seen.DeadLinks, seen.Overflows, seen.HeadingInSight}, []any{300, 30, 0, false, true})
	Equal(t, regexp.MustCompile(`Stage \d: \w+`).FindAllString(seen.Text, -1), []string{"Stage 1: dev", "Stage 2: stage", "Stage 3: prod"})
	Equal(t, seen.Found, []string{"prod/c000", "prod/c003", "prod/c006", "prod/c009"})
	Equal(t, []any{seen.Upgrading, seen.Last}, []any{30, "prod/c297"})
	Contains(t, seen.Text, "300 v1.31.4", "30 upgrading", "A rollout does not get on: 10 Clusters, such as prod/c000")
	Equal(t, strings.Count(seen.Text, "a disruption budget blocks the drain"), 10)
	if seen.Causes > 10 {
		t.Errorf("%d causes stand under the grid; a shared one should stand once", seen.Causes)
	}
}
