package diff

import (
	"context"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	argodiff "github.com/argoproj/argo-cd/v2/util/argo/diff"
	"github.com/argoproj/argo-cd/v2/util/argo/normalizers"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// DryRun returns an object as a server-side apply by Manager would store it, with managedFields.
type DryRun func(declared *manifest.Object) (*manifest.Object, error)

type dryRunner DryRun

func (run dryRunner) Run(_ context.Context, config *unstructured.Unstructured, _ string) (string, error) {
	stored, err := run(manifest.New(config.Object, ""))
	if err != nil {
		return "", err
	}
	return manifest.Compact(stored.Object), nil
}

// Comparison is the two sides that Argo CD shows.
type Comparison struct {
	Live, Predicted *manifest.Object
	OutOfSync       bool
}

// Differ compares objects as Argo CD does.
type Differ struct {
	Parser *managedfields.GvkParser
	DryRun DryRun
}

// Diff compares an object with its live state under the Application's settings.
func (d Differ) Diff(app argocd.Application, live, declared *manifest.Object) (Comparison, error) {
	app = app.WithIgnoresOf(declared)
	// This names a rule that is broken or never ends, which Argo CD would not.
	if _, err := Normalize(app, live); err != nil {
		return Comparison{}, err
	}
	if !app.DiffsOnServer() || !app.Install.Version.Has(argoversion.WholeDryRun) {
		return d.stateDiff(app, app.AllIgnores(), live, declared)
	}
	// The linked code drops ignored fields before its dry run. So it runs without the rules, which are applied afterwards.
	managersOnly := app.AllIgnores()
	for i := range managersOnly {
		managersOnly[i].Pointers, managersOnly[i].JQ = nil, nil
	}
	whole, err := d.stateDiff(app, managersOnly, live, declared)
	if err != nil {
		return Comparison{}, err
	}
	var comparison Comparison
	if comparison.Live, err = Normalize(app, whole.Live); err != nil {
		return Comparison{}, err
	}
	if comparison.Predicted, err = Normalize(app, whole.Predicted); err != nil {
		return Comparison{}, err
	}
	comparison.OutOfSync = !manifest.Equal(comparison.Live.Object, comparison.Predicted.Object)
	return comparison, nil
}

func (d Differ) stateDiff(app argocd.Application, entries []argocd.Ignore, live, declared *manifest.Object) (Comparison, error) {
	ignores := []v1alpha1.ResourceIgnoreDifferences{}
	if err := manifest.Convert(append([]argocd.Ignore{}, entries...), &ignores); err != nil {
		return Comparison{}, err
	}
	// Argo CD's default is to ignore the status of every kind.
	overrides := map[string]v1alpha1.ResourceOverride{
		"*/*": {IgnoreDifferences: v1alpha1.OverrideIgnoreDiff{JSONPointers: []string{"/status"}}},
	}
	config, err := argodiff.NewDiffConfigBuilder().
		WithDiffSettings(ignores, overrides, false, normalizers.IgnoreNormalizerOpts{JQExecutionTimeout: ruleTimeout}).
		WithTracking("", "").WithNoCache().WithLogger(logr.Discard()).
		WithGVKParser(d.Parser).WithManager(argocd.Manager).
		WithStructuredMergeDiff(app.HasSyncOption(syncoption.ServerSideApply)).
		WithServerSideDiff(app.DiffsOnServer()).WithServerSideDryRunner(dryRunner(d.DryRun)).
		WithIgnoreMutationWebhook(!app.HasCompareOption(syncoption.IncludeWebhooks)).
		Build()
	if err != nil {
		return Comparison{}, err
	}
	result, err := argodiff.StateDiff(&live.Copy().Unstructured, &declared.Copy().Unstructured, config)
	if err != nil {
		return Comparison{}, err
	}
	comparison := Comparison{OutOfSync: result.Modified}
	if comparison.Live, err = manifest.FromJSON(result.NormalizedLive, live.File); err == nil {
		comparison.Predicted, err = manifest.FromJSON(result.PredictedLive, declared.File)
	}
	return comparison, err
}
