package full

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// twoSupervisors is a project in which payments runs on east, and each snapshot has a stalled Cluster orders.
func twoSupervisors(t *testing.T) {
	t.Helper()
	west := NewSupervisor(t)
	west.Objects = slices.DeleteFunc(west.Objects, func(o *manifest.Object) bool { return o.GetName() == "payments" })
	Repo(t, Files{
		"app.yaml":               Replace(t, SafeApplication, "server: https://supervisor.example.com", "name: east"),
		"clusters/payments.yaml": Replace(t, Cluster, BatchPool, ""),
		"east.snapshot":          NewSupervisor(t).Synced(true).String(),
		"west.snapshot":          west.String(),
		".vks-cmp.yaml": "supervisors:\n- {destination: west, snapshot: west.snapshot, context: west}\n" +
			"- {destination: east, snapshot: east.snapshot, context: east}\n",
	})
}

func TestACommandOnOneClusterFindsItsSupervisor(t *testing.T) {
	t.Parallel()
	twoSupervisors(t)
	Contains(t, vks(t, 0, "repair payments --release-ownership").stderr, "sends this patch to east")
	Contains(t, vks(t, 0, "adopt payments --repo-url https://git.example.com/fleet.git").stdout, "name: east")
	refused(t, "repair orders", "several Supervisors have a Cluster orders", "--supervisor west or --supervisor east")
	refused(t, "repair orders --apply", "several Supervisors have a Cluster orders")
	refused(t, "adopt -A", "--supervisor west")
	refused(t, "repair orders --supervisor north", "lists no Supervisor north")
	refused(t, "patch --live --apply", "say where Argo CD runs")
	refused(t, "snapshot -n prod", "say which one to read")
	Contains(t, vks(t, 0, "repair orders --supervisor west").stderr, "sends this patch to west")
}

func TestAPrintedCommandGoesToTheSupervisorThatWasJudged(t *testing.T) {
	t.Parallel()
	twoSupervisors(t)
	var asked sync.Map
	address := func(name string) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			asked.Store(name, true)
			w.WriteHeader(http.StatusUnauthorized)
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	Write(t, Files{"kubeconfig": fmt.Sprintf(`current-context: west
contexts: [{name: west, context: {cluster: west}}, {name: east, context: {cluster: east}}]
clusters: [{name: west, cluster: {server: %q}}, {name: east, cluster: {server: %q}}]`, address("west"), address("east"))})
	command := regexp.MustCompile("`vks-cmp (repair [^`]*)`").FindStringSubmatch(vks(t, 1, "check").stdout)[1]
	Contains(t, command, "--supervisor east")
	vks(t, 2, command+" --kubeconfig kubeconfig")
	_, askedEast := asked.Load("east")
	_, askedWest := asked.Load("west")
	Equal(t, []bool{askedEast, askedWest}, []bool{true, false})
}
