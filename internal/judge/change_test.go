package judge_test

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/judge"
	"github.com/vks-cmp/vks-cmp/internal/judge/models"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

// verdict is one change, and what blocks it.
type verdict struct {
	// base adds to a synced Cluster and its Application. head has the files that differ. In both, an empty file goes.
	base, head Files
	// later is committed to the base after its snapshot.
	later Files
	// live changes the Supervisor, which has only that Cluster. hasNoSnapshot leaves it unknown.
	live          func(*Supervisor)
	hasNoSnapshot bool
	// version is Argo CD's, or "" for the one that the tests run.
	version string
	// hasAllRules judges as the gate does, and not as plan.
	hasAllRules bool
	// want has each blocker as its why and its object's name.
	want string
}

const (
	clusterFile = "clusters/payments.yaml"
	listed      = "supervisors: [{destination: 'https://supervisor.example.com'}]\n"
	pruning     = "{prune: true, selfHeal: true}"
	hub         = "server: https://kubernetes.default.svc"
	workloads   = "server: https://workloads.example.com"
)

// automated is the Cluster's Application with automatic sync.
func automated(t *testing.T, policy string, pairs ...string) string {
	return Replace(t, SafeApplication, append([]string{"  syncPolicy:\n", "  syncPolicy:\n    automated: " + policy + "\n"}, pairs...)...)
}

// other is another Application, which delivers the directory other to a destination.
func other(t *testing.T, destination, namespace string) Files {
	application := automated(t, pruning, "name: payments", "name: other", "path: clusters", "path: other",
		"server: https://supervisor.example.com", destination, "namespace: prod", "namespace: "+namespace)
	return Files{"other.yaml": application, "other/keep.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: keep}}"}
}

func checkVerdict(t *testing.T, test verdict) {
	base := repokit.Layout(Cluster, automated(t, pruning)).With("clusters/keep.txt", "x", ".vks-cmp.yaml", listed)
	if !test.hasNoSnapshot {
		supervisor := NewSupervisor(t).Synced(false).OnlyPayments()
		if test.live != nil {
			test.live(supervisor)
		}
		base["snapshots/supervisor.example.com.snapshot"] = supervisor.String()
	}
	maps.Copy(base, test.base)
	maps.DeleteFunc(base, func(_, content string) bool { return content == "" })

	request := repokit.Change(t, base, test.later)
	if test.version != "" {
		request.Query.Settings = repokit.Settings(t, test.version)
	}
	if test.later != nil {
		Commit(t)
	}
	repokit.Edit(t, test.head)
	c := repokit.ReadChange(t, request)
	plan := judge.Change(c, judge.Options{Models: models.All, AllRules: test.hasAllRules})
	var got []string
	for _, blocker := range plan.Ledger.Blockers() {
		got = append(got, blocker.Why+" "+path.Base(blocker.Subject.Name))
	}
	if strings.Join(slices.Compact(got), ", ") != test.want {
		t.Errorf("want %q, got %q:\n%s", test.want, got, plan.Text(report.Style{Verbose: true}))
	}
}

// leftBehind is a live Cluster that an Application tracks, and that Git lacks.
func leftBehind(t *testing.T, application string) func(*Supervisor) {
	return func(s *Supervisor) {
		s.Add(Replace(t, Cluster, "name: payments", "name: old\n  labels: {app.kubernetes.io/instance: "+application+"}"))
	}
}

func TestWaitingWork(t *testing.T) {
	resized, grown := Replace(t, Cluster, "large", "small"), Replace(t, Cluster, "replicas: 4", "replicas: 5")
	resizedAndGrown := Replace(t, grown, "large", "small")
	app := func(text string) Files { return Files{"app.yaml": text} }
	waiting := func(application string) Files { return app(application).With(clusterFile, resized) }
	project := func(spec string) Files {
		return Files{"project.yaml": "{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default}, spec: " + spec + "}"}
	}
	frozen := project("{syncWindows: [{kind: deny, schedule: '* * * * *', duration: 24h, applications: ['*']}]}")
	skipping := Replace(t, automated(t, pruning), "annotations: {", "annotations: {argocd.argoproj.io/skip-reconcile: 'true', ")
	denied := Replace(t, Cluster, Version, Release33)
	const freezeHook = "{apiVersion: batch/v1, kind: Job, metadata: {name: freeze, annotations: {argocd.argoproj.io/hook: PreSync}}}"
	Table(t, map[string]verdict{
		"auto-sync starts":            {base: waiting(SafeApplication), head: app(automated(t, "{}")), want: "roll payments"},
		"with nothing waiting":        {base: app(SafeApplication), head: app(automated(t, pruning))},
		"and nobody knows what waits": {base: app(SafeApplication), head: app(automated(t, "{}")), hasNoSnapshot: true, want: "unknown payments"},
		"auto-sync stops":             {base: waiting(automated(t, pruning)), head: app(SafeApplication)},
		"it is enabled":               {base: waiting(automated(t, "{enabled: false}")), head: app(automated(t, "{}")), want: "roll payments"},
		"skip-reconcile ends":         {base: waiting(skipping), head: app(automated(t, pruning)), want: "roll payments"},
		"an object's own ignore rule goes": {
			base: Files{clusterFile: Annotated(resized, "argocd.argoproj.io/ignore-differences: 'jsonPointers: [/spec/topology/variables]'")},
			head: Files{clusterFile: resized}, want: "roll payments", version: "3.6",
		},
		"a label ends resource.selectors": {
			base: Files{clusterFile: resized, "cm.yaml": ArgoConfig("resource.selectors: '[{kinds: [Cluster], selector: gitops}]'")},
			head: Files{clusterFile: Replace(t, resized, "  namespace: prod\n", "  namespace: prod\n  labels: {gitops: a}\n")},
			want: "roll payments", version: "3.6",
		},
		"a deny window ends":   {base: frozen.With(clusterFile, resized), head: project("{}"), want: "roll payments"},
		"a deny window starts": {base: project("{}").With(clusterFile, resized), head: frozen},
		"a project allows more": {
			base: project("{}").With(clusterFile, resized), head: project("{sourceRepos: ['*']}"), want: "roll payments",
		},
		"a project gets a text": {base: project("{}").With(clusterFile, resized), head: project("{description: x}")},

		"a README under manual sync":       {base: waiting(SafeApplication), head: Files{"README.md": "x"}},
		"an edit under manual sync":        {base: waiting(SafeApplication), head: Files{clusterFile: resizedAndGrown}, want: "roll payments"},
		"an undo before anyone has synced": {base: waiting(SafeApplication), head: Files{clusterFile: Cluster}},
		"one that may come too late": {
			base: app(SafeApplication), later: Files{clusterFile: resized}, head: Files{clusterFile: Cluster}, want: "roll payments",
		},
		"self-heal starts": {base: waiting(automated(t, "{}")), head: app(automated(t, "{selfHeal: true}")), want: "roll payments"},
		"a hook that stops each sync goes": {
			base: Files{clusterFile: resized, "clusters/job.yaml": freezeHook}, head: Files{"clusters/job.yaml": ""}, want: "roll payments",
		},
		"a base that arrives by itself": {base: Files{clusterFile: resized}, head: Files{clusterFile: resizedAndGrown}},
		"a hidden edit arrives with a neighbour": {
			base: waiting(automated(t, pruning) + PointerRule),
			head: Files{"clusters/cm.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: x}}"},
			want: "roll payments",
		},

		"a denial is undone": {base: Files{clusterFile: denied}, head: Files{clusterFile: Cluster}},
		"a denial is cured": {
			base: Files{clusterFile: Replace(t, resized, "replicas: 3", "replicas: 4")},
			head: Files{clusterFile: resized},
			want: "roll payments",
		},

		"a size below the live one": {
			base: Files{clusterFile: Replace(t, Cluster, "replicas: 4", "replicas: 1")},
			head: Files{clusterFile: Replace(t, Cluster, "replicas: 4", "replicas: 3")},
			want: "shrink payments",
		},

		"pruning starts": {base: app(automated(t, "{}")), head: app(automated(t, pruning)), live: leftBehind(t, "payments"), want: "delete old"},
		"allowEmpty comes": {
			base: Files{clusterFile: ""},
			head: app(automated(t, "{prune: true, allowEmpty: true}")),
			want: "delete payments",
		},
		"an empty Application gets an object": {
			base: Files{clusterFile: ""},
			head: Files{"clusters/cm.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: x}}"},
			want: "delete payments",
		},
		"a lost path is mended": {
			base: app(automated(t, pruning, "path: clusters", "path: lost")),
			head: app(automated(t, pruning)).With(clusterFile, Replace(t, Cluster, "replicas: 4", "replicas: 2")),
			want: "shrink payments",
		},
	}, checkVerdict)
}

func TestGuards(t *testing.T) {
	guarded := func(options string) Files {
		return Files{clusterFile: Annotated(Cluster, "argocd.argoproj.io/sync-options: '"+options+"'")}
	}
	liveGuard := func(s *Supervisor) { s.Live("metadata annotations argocd.argoproj.io/sync-options", "Prune=false") }
	gone := Files{clusterFile: ""}
	Table(t, map[string]verdict{
		"one that is live":          {base: guarded("Prune=false"), head: gone, live: liveGuard},
		"one that only Git has":     {base: guarded("Prune=false"), head: gone, want: "delete payments"},
		"one that the base removes": {head: gone, live: liveGuard, want: "delete payments"},
		"one that may not be synced": {
			base: guarded("Prune=false").With("app.yaml", SafeApplication), head: gone, hasNoSnapshot: true, want: "unknown payments",
		},
		"it is taken away":   {base: guarded("Prune=confirm,Delete=confirm"), head: guarded("Prune=confirm"), want: "unprotect payments"},
		"it is made another": {base: guarded("Prune=false,Delete=false"), head: guarded("Prune=confirm,Delete=confirm")},
		"it is put in place": {head: guarded("Prune=false,Delete=false")},
	}, checkVerdict)
}

func TestHarmlessThingsAreListed(t *testing.T) {
	object := func(apiVersion, kind, name, more string) string {
		return "{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {name: " + name + "}, " + more + "}"
	}
	widget := object("example.com/v1", "Widget", "w", "spec: {}")
	onHub := func(text string) verdict {
		return verdict{base: other(t, hub, "argocd"), head: Files{"other/x.yaml": text}}
	}
	with := func(test verdict, want string) verdict {
		test.want = want
		return test
	}
	beside := func(text string) verdict { return verdict{head: Files{"clusters/x.yaml": text}} }
	Table(t, map[string]verdict{
		"a Deployment":                        beside(object("apps/v1", "Deployment", "web", "spec: {}")),
		"an unfamiliar kind of a known group": with(beside(object("apps/v1", "Novel", "x", "spec: {}")), "unknown payments"),
		"an unfamiliar kind on a Supervisor": {
			base: other(t, "server: https://supervisor.example.com", "empty"), head: Files{"other/x.yaml": widget}, want: "unknown w",
		},
		"where Argo CD runs":    with(onHub(widget), "unknown w"),
		"on a workload cluster": {base: other(t, workloads, "prod"), head: Files{"other/x.yaml": widget}},
		"that nothing applies":  {head: Files{"notes/x.yaml": Replace(t, widget, "name: w", "name: w, namespace: other")}},
		"a banner in argocd-cm": onHub(object("v1", "ConfigMap", "argocd-cm", "data: {ui.bannercontent: x}")),
		"a key that we lack":    with(onHub(object("v1", "ConfigMap", "argocd-cm", "data: {novel: x}")), "unknown argocd-cm"),
		"Argo CD's own object":  with(onHub(object("argoproj.io/v1beta1", "ArgoCD", "a", "spec: {version: v3}")), "unknown a"),
		"its repo-server": with(onHub(object("apps/v1", "Deployment", "argocd-repo-server", "spec: {paused: true}")),
			"unknown argocd-repo-server"),
		"a Certificate's Secret": with(beside(object("cert-manager.io/v1", "Certificate", "c", "spec: {secretName: payments-ca}")),
			"unknown payments"),
		"another Certificate": beside(object("cert-manager.io/v1", "Certificate", "c", "spec: {secretName: web}")),

		"an annotation of the team":   {head: Files{clusterFile: Annotated(Cluster, "example.com/owner: a")}},
		"one that a controller reads": {head: Files{clusterFile: Annotated(Cluster, "cluster.x-k8s.io/novel: a")}, want: "unknown payments"},
		"an owner": {
			head: Files{clusterFile: Replace(t, Cluster, "  namespace: prod\n", "  namespace: prod\n  ownerReferences: [{name: x}]\n")},
			want: "unknown payments",
		},
	}, checkVerdict)
}

func TestAFileIsHarmlessOnlyIfNoUntracedRouteCanReadIt(t *testing.T) {
	values, untraced := Files{"values/a.yaml": "size: 1"}, leftBehind(t, "made-by-hand")
	otherPlugin := other(t, "server: https://supervisor.example.com", "prod")
	otherPlugin["other.yaml"] = Replace(t, otherPlugin["other.yaml"], "path: other", "path: other\n    plugin: {name: other}")
	Table(t, map[string]verdict{
		"all are traced":           {head: values},
		"one is not":               {head: values, live: untraced, want: "unknown old"},
		"prose":                    {head: Files{"docs/a.md": "x", ".github/workflows/ci.yaml": "on: push"}, live: untraced},
		"what both sides exclude":  {base: Files{".vks-cmp.yaml": listed + "exclude: [values]"}, head: values, live: untraced},
		"what the change excludes": {head: values.With(".vks-cmp.yaml", listed+"exclude: [values]"), live: untraced, want: "unknown old"},
		"an input":                 {head: Files{clusterFile: Cluster + "# a comment\n"}, live: untraced},
		"another plugin":           {base: otherPlugin, head: values, want: "unknown a.yaml"},
		"a program that may run":   {head: Files{"a.jsonnet": "{}"}, want: "unknown a.jsonnet"},
	}, checkVerdict)
}

func TestWhatTakesApplicationsWithIt(t *testing.T) {
	cascading := automated(t, pruning, "  namespace: argocd\n", "  namespace: team\n  finalizers: [resources-finalizer.argocd.argoproj.io]\n")
	namespace := func(name string) string { return "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}" }
	gone := Files{"other/ns.yaml": ""}
	Table(t, map[string]verdict{
		"their namespace": {
			base: other(t, hub, "argocd").With("app.yaml", cascading, "other/ns.yaml", namespace("team")),
			head: gone,
			want: "delete payments, unknown team",
		},
		"a namesake of the Cluster's": {base: other(t, hub, "argocd").With("other/ns.yaml", namespace("prod")), head: gone},
		"a cascade, with what left earlier": {
			base: Files{"app.yaml": cascading, clusterFile: ""}, head: Files{"app.yaml": ""}, want: "delete payments",
		},
		"and nobody knows what that is": {
			base: Files{"app.yaml": cascading, clusterFile: ""}, head: Files{"app.yaml": ""}, hasNoSnapshot: true, want: "unknown payments",
		},
	}, checkVerdict)
}

// The Cluster's Application has left Git, and its parent may not have pruned it yet.
func TestAParentThatIsHeldBackStillOwnsWhatHasLeftIt(t *testing.T) {
	goes := func(policy, want string) verdict {
		root := Replace(t, SafeApplication, "name: payments", "name: root\n  finalizers: [resources-finalizer.argocd.argoproj.io]",
			"path: clusters", "path: apps", "server: https://supervisor.example.com", hub, "namespace: prod", "namespace: argocd",
			"  syncPolicy:\n", "  syncPolicy:\n"+policy)
		child := other(t, workloads, "web")
		base := Files{"app.yaml": "", "root.yaml": root, "apps/other.yaml": child["other.yaml"], "other/keep.yaml": child["other/keep.yaml"]}
		return verdict{base: base, head: Files{"root.yaml": ""}, want: want}
	}
	held := goes("    automated: "+pruning+"\n", "unknown payments")
	held.base["root.yaml"] = Replace(t, held.base["root.yaml"], "annotations: {", "annotations: {argocd.argoproj.io/skip-reconcile: 'true', ")
	ignoring := goes("    automated: "+pruning+"\n", "")
	ignoring.base["root.yaml"] = Replace(t, ignoring.base["root.yaml"], "syncOptions: [", "syncOptions: [RespectIgnoreDifferences=true, ")
	Table(t, map[string]verdict{
		"it only spares fields": ignoring,
		"nothing holds it":      goes("    automated: "+pruning+"\n", ""),
		"it does not prune":     goes("    automated: {selfHeal: true}\n", "unknown payments"),
		"it does not reconcile": held,
	}, checkVerdict)
}

func TestANodeMaySeeTheNewFilesFirst(t *testing.T) {
	set := func(pattern string) string {
		return "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: fleet, namespace: argocd}\nspec:\n" +
			"  generators: [{git: {repoURL: 'https://git.example.com/fleet.git', directories: [{path: '" + pattern + "'}]}}]\n" +
			"  template:\n    metadata: {name: payments}\n    spec:\n      source: {path: '{{path}}'}\n" +
			"      destination: {server: 'https://supervisor.example.com'}\n      syncPolicy: {syncOptions: [ServerSideApply=true]}\n"
	}
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: prod}}"
	namespaces := other(t, "server: https://supervisor.example.com", "prod").With("other/ns.yaml", namespace)
	recursing := Replace(t, namespaces["other.yaml"], "path: other", "path: other\n    directory: {recurse: true}")
	Table(t, map[string]verdict{
		"a set's directories are renamed": {
			base: Files{"app.yaml": set("clusters"), "clusters/keep.txt": ""},
			head: Files{"app.yaml": set("fleet"), clusterFile: "", "fleet/c.yaml": Cluster},
			want: "unknown payments",
		},
		"its pattern only gets wider": {base: Files{"app.yaml": set("clusters")}, head: Files{"app.yaml": set("cluster*")}},
		"a Namespace moves into a folder": {
			base: namespaces,
			head: Files{"other.yaml": recursing, "other/ns.yaml": "", "other/prod/ns.yaml": namespace},
			want: "unknown payments",
		},
	}, checkVerdict)
}

func TestAChildStandsInItsParentsDestinationNamespace(t *testing.T) {
	child := automated(t, pruning, "  namespace: argocd\n", "  finalizers: [resources-finalizer.argocd.argoproj.io]\n")
	base := other(t, hub, "team").With("app.yaml", "", "other/child.yaml", child)
	Table(t, map[string]verdict{
		"that namespace changes": {base: base, head: Files{"other.yaml": other(t, hub, "crew")["other.yaml"]}, want: "unknown payments"},
		"it is spelled out": {
			base: base, head: Files{"other/child.yaml": Replace(t, child, "  finalizers", "  namespace: team\n  finalizers")},
		},
	}, checkVerdict)
}

func TestAClusterWithoutAnApplication(t *testing.T) {
	loose := Files{"app.yaml": ""}
	Table(t, map[string]verdict{
		"its file is renamed":  {base: loose, head: Files{clusterFile: "", "clusters/new.yaml": Cluster}},
		"its file is archived": {base: loose, head: Files{clusterFile: "", "archive/c.yaml": Cluster}, want: "unknown payments"},
		"a copy gets its own name": {
			base: loose.With("clusters/copy.yaml", Cluster),
			head: Files{"clusters/copy.yaml": Replace(t, Cluster, "payments", "new", "v3.1.0", "v3.4.0", Version, Release32)},
		},
	}, checkVerdict)
}

func TestTheValuesOfARemoteChart(t *testing.T) {
	remote := func(valuesFile string) Files {
		sources := "  sources:\n  - {repoURL: 'https://git.example.com/fleet.git', ref: values}\n" +
			"  - {repoURL: 'https://charts.example.com', chart: c, helm: {valueFiles: ['" + valuesFile + "']}}\n"
		application := automated(t, pruning, "  source:\n    repoURL: https://git.example.com/fleet.git\n    path: clusters\n", sources)
		return Files{"app.yaml": application, clusterFile: "", "values/payments.yaml": "size: 1"}
	}
	edit := Files{"values/payments.yaml": "size: 2"}
	Table(t, map[string]verdict{
		"by their name":             {base: remote("$values/values/payments.yaml"), head: edit, want: "unknown payments"},
		"by the Application's name": {base: remote("$values/values/$ARGOCD_APP_NAME.yaml"), head: edit, want: "unknown payments"},
		"another file":              {base: remote("$values/values/other.yaml"), head: edit},
	}, checkVerdict)
}

func TestWhatASlipOfTheHandDoes(t *testing.T) {
	const finalizer = "  finalizers: [resources-finalizer.argocd.argoproj.io]\n"
	cascading := automated(t, pruning, "  namespace: argocd\n", "  namespace: argocd\n"+finalizer)
	const hook = "{apiVersion: v1, kind: Namespace, metadata: {name: prod, annotations: {argocd.argoproj.io/hook: PreSync}}}"
	onDelete := Replace(t, Cluster, "replicas: 4", "replicas: 4\n        strategy: {type: OnDelete}")
	inV1Beta2 := Replace(t, Cluster, "v1beta1", "v1beta2", "class: builtin-generic-v3.1.0", "classRef: {name: builtin-generic-v3.1.0}")
	Table(t, map[string]verdict{
		"a copied Application keeps its name": {
			head: Files{"copy.yaml": automated(t, pruning, "path: clusters", "path: copy"), "copy/keep.txt": "x"}, want: "unknown payments",
		},
		"a running namespace enters Git as a hook": {head: Files{"clusters/ns.yaml": hook}, want: "delete payments"},
		"a root is archived": {
			base: Files{"app.yaml": cascading}, head: Files{"app.yaml": "", "archive/app.yaml": cascading}, want: "unknown payments",
		},
		"a hold is lost with the API version": {
			base: Files{clusterFile: onDelete}, head: Files{clusterFile: inV1Beta2}, want: "unknown payments",
		},
	}, checkVerdict)
}
