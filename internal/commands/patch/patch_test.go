package patch_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/commands/patch"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/testkit/repokit"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

func TestPatch(t *testing.T) {
	type example struct {
		cluster, application string
		options              patch.Options
		// has and lacks are parts of the patched file, and says is a part of the notes or the error.
		has, lacks, says string
		fails            bool
	}
	withSecret := Cluster + "---\n{apiVersion: v1, kind: Secret, metadata: {name: ca}}"
	set := "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: s}\nspec:\n" +
		"  syncPolicy: {applicationsSync: create-only}\n  template: {spec: {source: {path: clusters}}}\n"
	Table(t, map[string]example{
		"local diff": {
			application: SafeApplication,
			options:     patch.Options{LocalDiff: true},
			has:         "ServerSideDiff=false",
			lacks:       "Webhook",
			says:        "removed ServerSideDiff=true and",
		},
		"Prune=false stays": {
			application: Application + "  syncPolicy: {syncOptions: [Prune=false]}\n",
			has:         "[Prune=false, ServerSideApply=true",
		},
		"a Secret": {cluster: withSecret, has: "IncludeMutationWebhook=true", says: "warning: on Argo CD 3.2.0"},
		"on an affected version": {
			cluster: withSecret,
			options: patch.Options{Settings: repokit.Settings(t, "3.2.10")},
			fails:   true,
			says:    "`vks-cmp patch --plugin`, or `--diff local`",
		},
		"by way of the plugin": {
			cluster:     withSecret,
			application: SafeApplication,
			options:     patch.Options{Settings: repokit.Settings(t, "3.2.10"), Plugin: true},
			lacks:       "Webhook",
		},
		"a hook": {
			cluster: Annotated(Cluster, "argocd.argoproj.io/hook: PreSync"),
			fails:   true,
			says:    "not patched: the annotation argocd.argoproj.io/hook",
		},
		"a template held back": {
			application: set,
			has:         "ServerSideApply=true",
			says:        "app.yaml:5: ApplicationSet s: warning: with applicationsSync: create-only",
		},
		"a rule for many kinds": {
			application: Application + "  ignoreDifferences: [{group: '*', kind: '*', jsonPointers: [/spec/topology]}]\n",
			fails:       true,
			says:        "covers other kinds too",
		},
		"a marked file, on 3.1": {options: patch.Options{Plugin: true, Settings: repokit.Settings(t, "3.1")}, has: "skip-file-rendering"},
		"a marked file, on any": {
			cluster: "# +argocd:skip-file-rendering\n" + Replace(t, Cluster, "payments", "old"),
			options: patch.Options{Plugin: true},
			fails:   true,
			says:    "--argocd-version",
		},
		"comments move to plugin": {
			application: Application + "    directory:\n      exclude: old.yaml # retired\n",
			options:     patch.Options{Plugin: true},
			has:         "string: old.yaml # retired",
		},
	}, func(t *testing.T, test example) {
		test.options.Repo = RepoAt(t, Files{
			"clusters/a.yaml": cmp.Or(test.cluster, Cluster),
			"clusters/b.yaml": Replace(t, Cluster, "payments", "b"),
		})
		patcher, err := patch.New(t.Context(), test.options)
		Must(t, err)
		result, err := patcher.File(t.Context(), manifest.NewContent("app.yaml", []byte(cmp.Or(test.application, Application))))
		if test.fails {
			Fails(t, err, test.says)
			return
		}
		Must(t, err)
		if test.says != "" {
			Contains(t, strings.Join(result.Notes, "\n"), test.says)
		}
		Contains(t, string(result.Content.Data), cmp.Or(test.has, "ServerSideApply=true"))
		Lacks(t, string(result.Content.Data), cmp.Or(test.lacks, "RespectIgnoreDifferences"))
	})
}

func TestTheSettingsThatAnApplicationGets(t *testing.T) {
	current := Replace(t, Cluster, "v3.1.0", "v3.4.0")
	type example struct {
		cluster        string
		options        patch.Options
		compareOptions []string
		// ignored are the variables that its rules name.
		ignored []string
	}
	byWebhook := []string{"ServerSideDiff=true", "IncludeMutationWebhook=true"}
	injected := []string{"TKR_DATA", "clusterEncryptionConfigYaml", "extensionCert", "ntp", "user"}
	Table(t, map[string]example{
		"a legacy class": {Cluster, patch.Options{}, byWebhook, injected},
		"a variable of its own": {
			Cluster + Variable("ntp", "time.example.com"), patch.Options{}, byWebhook, syncoption.Without(injected, "ntp"),
		},
		"a current class": {current, patch.Options{}, byWebhook, nil},
		"the plugin":      {Cluster, patch.Options{Plugin: true}, []string{"ServerSideDiff=true"}, injected},
	}, func(t *testing.T, test example) {
		root := RepoAt(t, Files{"clusters/a.yaml": test.cluster})
		patched, err := test.options.One(t.Context(), root, manifest.NewContent("app.yaml", []byte(Application)))
		Must(t, err)
		app := argocd.Application{Object: Objects(t, patched.Text)[0]}
		Equal(t, app.SyncOptions(), []string{"ServerSideApply=true", "ClientSideApplyMigration=false"})
		Equal(t, app.CompareOptions(), test.compareOptions)

		var ignored []string
		for _, entry := range app.Ignores() {
			for _, rule := range entry.JQ {
				ignored = append(ignored, strings.Split(rule, `"`)[1])
			}
		}
		slices.Sort(ignored)
		Equal(t, ignored, test.ignored)
	})
}
