package argocd_test

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func application(t *testing.T, text, version string) argocd.Application {
	t.Helper()
	parsed, err := argoversion.Parse(version)
	Must(t, err)
	return argocd.Application{Object: Objects(t, text)[0], Install: argocd.Install{Version: parsed}}
}

func TestWhichDiffAnApplicationGets(t *testing.T) {
	type example struct {
		text, version string
		onServer      bool
	}
	spelledOut := Annotated(Application, "argocd.argoproj.io/compare-options: ServerSideDiff=false") + SafeOptions
	Table(t, map[string]example{
		"the default":                   {Application, "3.6", false},
		"the annotation":                {SafeApplication, "2.14", true},
		"server-side apply before 3.6":  {Application + SafeOptions, "3.5", false},
		"server-side apply from 3.6 on": {Application + SafeOptions, "3.6", true},
		"unless it is turned off":       {spelledOut, "3.6", false},
	}, func(t *testing.T, test example) {
		Equal(t, application(t, test.text, test.version).DiffsOnServer(), test.onServer)
	})
}

func TestARuleIsAddedOnceAndItsEmptyEntryGoesWithIt(t *testing.T) {
	t.Parallel()
	app, scope := application(t, Application, ""), argocd.Ignore{Group: "cluster.x-k8s.io", Kind: "Cluster"}
	app.AddRules(scope, ".a", ".a")
	Equal(t, app.Ignores()[0].Rules(), []argocd.Rule{{Text: ".a"}})
	app.RemoveRule(scope, argocd.Rule{Text: ".a"})
	Equal(t, app.Has(argocd.IgnorePath), false)
}
