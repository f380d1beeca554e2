package judge_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge"
	"github.com/vks-cmp/vks-cmp/internal/judge/models"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
)

func applicationSet(generators, more string) string {
	return "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: fleet}\nspec:\n  goTemplate: true\n" +
		"  generators: [" + generators + "]\n" + more +
		"  template:\n    metadata: {name: '{{ .name }}'}\n    spec:\n      syncPolicy: {syncOptions: [ServerSideApply=true]}\n" +
		"      source: {path: '{{ .dir | default \"clusters\" }}'}\n"
}

func TestAgainstBase(t *testing.T) {
	type example struct {
		// head has the files that differ. An empty one is removed.
		base, head Files
		want, text string
	}
	const none, unknown, deleted, rolled = "none none none", "unknown unknown unknown", "delete delete delete", "roll roll roll"
	app := func(pairs ...string) Files { return Files{"app.yaml": Replace(t, SafeApplication, pairs...)} }
	const cascade = "  namespace: argocd\n  finalizers: [resources-finalizer.argocd.argoproj.io]\n"
	cascading := app("  namespace: argocd\n", cascade)
	resized := Replace(t, Cluster, "large", "small")
	set := func(generators string) Files {
		return Files{"app.yaml": applicationSet(generators, ""), "other/c.yaml": resized}
	}
	const list = "{list: {elements: [{name: a, env: prod}]}}"
	foreign := Replace(t, Application, "payments", "web", "fleet.git", "web.git")
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: prod}}"
	forcedNamespace := Replace(t, namespace, "prod", "prod, annotations: {argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}")
	second := Files{"second.yaml": Replace(t, SafeApplication, "payments", "second", "path: clusters", "path: copy"), "copy/c.yaml": Cluster}
	optedOut := Replace(t, Cluster, "  namespace: prod\n", "  namespace: prod\n  annotations: {vks-cmp/managed: 'false'}\n")
	const usedSecret = "{apiVersion: v1, kind: Secret, metadata: {name: payments-ssh}}"
	Table(t, map[string]example{
		"a Namespace is recreated": {
			base: Files{"clusters/ns.yaml": namespace},
			head: Files{"clusters/ns.yaml": forcedNamespace},
			want: deleted,
			text: "creates it again",
		},
		"a second copy changes": {second, Files{"copy/c.yaml": resized}, unknown, "a copy changes"},
		"an opt-out beside a Secret": {
			head: Files{"clusters/payments.yaml": optedOut, "clusters/x.yaml": usedSecret},
			want: unknown,
			text: "which the Cluster uses",
		},
		"an Application and an edit at once": {
			base: Files{"app.yaml": ""},
			head: app().With("clusters/payments.yaml", resized),
			want: unknown,
			text: "another spec at once",
		},
		"a file moves to an archive": {
			head: Files{"clusters/payments.yaml": "", "clusters/keep.txt": "x", "archive/c.yaml": Cluster},
			want: deleted,
			text: "leaves Application payments",
		},
		"under Prune=false": {
			base: app("=false]", "=false, Prune=false]").With(".vks-cmp.yaml", "argocd: {version: '3.4'}"),
			head: Files{"clusters/payments.yaml": "# gone"},
			want: none,
			text: "[cluster-orphaned]",
		},
		"which an unknown Argo CD may ignore": {
			base: app("=false]", "=false, Prune=false]"),
			head: Files{"clusters/payments.yaml": "# gone"},
			want: deleted,
			text: "no guard holds that",
		},
		"that option goes":              {app("=false]", "=false, Prune=false]"), app(), none, "prune whatever has left"},
		"a README":                      {nil, Files{"README.md": Cluster}, none, "no node is replaced"},
		"a program that no source runs": {nil, Files{"c.jsonnet": "{vmClass: 'a'}"}, none, "no known Application runs it"},
		"a label": {
			head: Files{"clusters/payments.yaml": Replace(t, Cluster, "  namespace: prod\n", "  namespace: prod\n  labels: {team: a}\n")},
			want: none,
			text: "also: label team",
		},
		"an object of an unknown kind": {
			head: Files{"clusters/x.yaml": "{apiVersion: example.com/v1, kind: Widget, metadata: {name: x}}"},
			want: unknown,
			text: "Widget prod/x comes",
		},
		"a Secret that the Cluster uses": {
			head: Files{"clusters/x.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: payments-ssh}}"},
			want: unknown,
			text: "which the Cluster uses",
		},
		"another Secret": {nil, Files{"clusters/x.yaml": "{apiVersion: v1, kind: Secret, metadata: {name: x}}"}, none, "no node is replaced"},
		"a second Application": {
			head: Files{"copy.yaml": Replace(t, SafeApplication, "name: payments", "name: copy")},
			want: unknown,
			text: "[cluster-shared]",
		},
		"a policy is lifted": {
			base: Files{"app.yaml": applicationSet(list, "  syncPolicy: {applicationsSync: create-update}\n")},
			head: set(list),
			want: none,
			text: "freed from the policy that deletes no Application",
		},
		"a set that Argo CD refuses": {set(list), set("{matrix: {generators: [" + list + "]}}"), unknown, "exactly two generators"},
		"another repository's values": {
			head: app("  source:\n", "  sources:\n  - {repoURL: 'https://git.example.com/web.git', ref: v}\n  - helm: {valueFiles: [$v/a.yaml]}\n"),
			want: unknown,
			text: "values from another repository",
		},
		"a cascade":  {cascading, Files{"app.yaml": ""}, deleted, "takes its objects with it"},
		"no cascade": {nil, Files{"app.yaml": ""}, none, "goes without a cascade"},
		"a renamed Application": {
			base: cascading,
			head: app("  namespace: argocd\n", cascade, "name: payments", "name: money"),
			want: unknown,
			text: "moves from Application payments to money",
		},
		"another Supervisor": {
			head: app("supervisor.example", "west.example"),
			want: unknown + " create create create",
			text: "leaves Cluster prod/payments behind",
		},
		"another namespace": {
			base: Files{"clusters/payments.yaml": Replace(t, Cluster, "  namespace: prod\n", "")},
			head: app("namespace: prod", "namespace: test"),
			want: deleted + " create create create",
			text: "DELETED",
		},
		"server-side apply goes":      {nil, app("ServerSideApply=true, ", ""), unknown, "applies client-side"},
		"a mask goes":                 {Files{"app.yaml": SafeApplication + PointerRule}, app(), unknown, "an ignore rule ends"},
		"an unknown field":            {nil, Files{"app.yaml": SafeApplication + "  novel: 1\n"}, unknown, "changes in spec.novel"},
		"a revision that is not here": {nil, app("    path:", "    targetRevision: v9\n    path:"), unknown, "the clone lacks v9"},
		"a broken Application":        {nil, app("  project", "\tproject"), none, "1 unknown"},
		"an element goes":             {set(list), set("{list: {elements: []}}"), deleted, "DELETED"},
		"a selector narrows":          {set(list), set(list[:len(list)-1] + ", selector: {matchLabels: {env: test}}}"), deleted, "DELETED"},
		"a merge overrides": {
			base: set(list),
			head: set("{merge: {mergeKeys: [name], generators: [" + list + ", {list: {elements: [{name: a, dir: other}]}}]}}"),
			want: rolled,
			text: "vmClass",
		},
		"a live generator changes": {
			base: set("{clusters: {}}"),
			head: set("{clusters: {selector: {matchLabels: {a: b}}}}"),
			want: unknown,
			text: "depends on a live generator",
		},
		"an unchanged foreign source": {Files{"web.yaml": foreign}, nil, none, "no node is replaced"},
		"a changed one": {
			base: Files{"web.yaml": foreign},
			head: Files{"web.yaml": foreign + "    targetRevision: v2\n"},
			want: none,
			text: "in another repository",
		},
		"an exclusion that is new": {nil, Files{".vks-cmp.yaml": "exclude: ['**']", "clusters/payments.yaml": resized}, rolled, "vmClass"},
		"a Namespace goes": {
			base: Files{"clusters/ns.yaml": "{apiVersion: v1, kind: Namespace, metadata: {name: prod}}"},
			head: Files{"clusters/ns.yaml": ""},
			want: deleted,
			text: "a namespace takes all that is in it",
		},
		"a skipped minor": {nil, Files{"clusters/payments.yaml": Replace(t, Cluster, Version, Release33)}, rolled, "[version-skips-minor]"},
		"a pool shrinks": {
			head: Files{"clusters/payments.yaml": Replace(t, Cluster, "replicas: 4", "replicas: 0")},
			want: "none scale none",
			text: "shrinks, replicas: 4 → 0",
		},
		"a pause of a pool ends": {
			base: Files{
				"clusters/payments.yaml": Replace(t, Cluster,
					"replicas: 4", "replicas: 4\n        metadata: {annotations: {cluster.x-k8s.io/paused: ''}}",
				),
			},
			head: Files{"clusters/payments.yaml": Cluster},
			want: "none unknown none",
			text: "pause ends",
		},
		"rollout.after goes": {
			base: Files{
				"clusters/payments.yaml": Replace(t, Cluster, "replicas: 4", "replicas: 4\n        rollout: {after: '2026-01-01T00:00:00Z'}"),
			},
			head: Files{"clusters/payments.yaml": Cluster},
			want: none,
			text: "no node is replaced",
		},
		"an empty mapping comes": {
			head: Files{"clusters/payments.yaml": Cluster + Variable("kubernetes", "{}")},
			want: unknown,
			text: "can switch defaults on",
		},
	}, func(t *testing.T, test example) {
		files := repokit.Layout(Cluster, SafeApplication)
		maps.Copy(files, test.base)
		root := committed(t, files)
		for name, content := range test.head {
			WriteIn(t, root, Files{name: content})
			if content == "" {
				Must(t, os.Remove(filepath.Join(root, name)))
			}
		}
		result := planSince(t, root)
		Equal(t, effects(result), strings.TrimSpace(test.want))
		Contains(t, result.Text(report.Style{}), test.text)
	})
}

func TestAnApplicationThatMovesStillPrunes(t *testing.T) {
	t.Parallel()
	pruning := func(name, path string) string {
		const automated = "  syncPolicy:\n    automated: {prune: true}\n"
		return Replace(t, SafeApplication, "payments", name, "path: clusters", "path: "+path, "  syncPolicy:\n", automated)
	}
	root := committed(t, Files{
		"one.yaml": pruning("one", "one"), "one/keep.txt": "x", "one/child.yaml": pruning("child", "clusters"),
		"two.yaml": pruning("two", "two"), "two/keep.txt": "x",
		"clusters/payments.yaml": Cluster, "clusters/keep.txt": "x",
	})
	Git(t, "-C", root, "mv", "one/child.yaml", "two")
	Git(t, "-C", root, "rm", "--quiet", "clusters/payments.yaml")
	Equal(t, effects(planSince(t, root)), "delete delete delete")
}

func committed(t *testing.T, files Files) (root string) {
	root = RepoAt(t, files)
	Git(t, "-C", root, "init", "--quiet", "--initial-branch=main")
	Git(t, "-C", root, "remote", "add", "origin", "https://git.example.com/fleet.git")
	Git(t, "-C", root, "add", "--all")
	Git(t, "-C", root, "commit", "--quiet", "--message=base")
	return root
}

func planSince(t *testing.T, root string) judge.Plan {
	return judged(t, repokit.Compare(t, root, "HEAD", ""))
}

func TestARevisionThatMovesIsRenderedFromTheClone(t *testing.T) {
	t.Parallel()
	at := func(tag string) string {
		return Replace(t, SafeApplication, "    path:", "    targetRevision: "+tag+"\n    path:")
	}
	root := committed(t, repokit.Layout(Cluster, at("v1")))
	Git(t, "-C", root, "tag", "v1")
	WriteIn(t, root, Files{"clusters/payments.yaml": Replace(t, Cluster, "large", "small")})
	Git(t, "-C", root, "commit", "--quiet", "--all", "--message=resize")
	Git(t, "-C", root, "tag", "v2")
	WriteIn(t, root, Files{"app.yaml": at("v2")})
	Equal(t, effects(planSince(t, root)), "roll roll roll")
}

func TestASubmoduleIsReadOnBothSides(t *testing.T) {
	t.Parallel()
	root := committed(t, Files{"app.yaml": SafeApplication})
	Git(t, "-C", root, "-c", "protocol.file.allow=always", "submodule", "--quiet", "add", committed(t, Files{"c.yaml": Cluster}), "clusters")
	Git(t, "-C", root, "commit", "--quiet", "--message=submodule")
	WriteIn(t, root, Files{"clusters/c.yaml": Replace(t, Cluster, "large", "small")})
	Equal(t, effects(planSince(t, root)), "roll roll roll")
}

func TestNoClusterIsNoAssurance(t *testing.T) {
	t.Parallel()
	Equal(t, judge.Syncs(nil, nil).Summary(), "0 Clusters: none was found in Git, so nothing is planned")
}

func TestAnEditBehindAPinReachesNothingYet(t *testing.T) {
	t.Parallel()
	root := committed(t, repokit.Layout(Cluster, Replace(t, SafeApplication, "    path:", "    targetRevision: v1\n    path:")))
	Git(t, "-C", root, "tag", "v1")
	WriteIn(t, root, Files{"clusters/payments.yaml": Replace(t, Cluster, "large", "small")})
	Equal(t, effects(planSince(t, root)), "none none none")
}

func TestAnIgnoredFileDoesNotCount(t *testing.T) {
	t.Parallel()
	root := committed(t, repokit.Layout(Cluster, SafeApplication).With(".gitignore", "*.local.yaml\n", "clusters/keep.txt", "x"))
	Must(t, os.Rename(filepath.Join(root, "clusters/payments.yaml"), filepath.Join(root, "clusters/payments.local.yaml")))
	Equal(t, effects(planSince(t, root)), "delete delete delete")
}

// judged knows no state.
func judged(t *testing.T, both repo.Comparison) judge.Plan {
	return judge.Change(change.List(t.Context(), both, nil, nil), judge.Options{Models: models.All})
}
