package argocd

import (
	"context"
	"slices"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	argodiff "github.com/argoproj/argo-cd/v2/util/argo/diff"
	"github.com/argoproj/argo-cd/v2/util/argo/normalizers"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/vks-cmp/vks-cmp/internal/manifest"
)

// Manager is Argo CD's field manager.
const Manager = "argocd-controller"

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

// Diff compares an object with its live state as Argo CD does under the Application's settings.
func (a Application) Diff(live, declared *manifest.Object, parser *managedfields.GvkParser, dryRun DryRun) (Comparison, error) {
	// This names a rule that is broken or never ends, which Argo CD would not.
	if _, err := a.Normalize(live); err != nil {
		return Comparison{}, err
	}
	ignores := []v1alpha1.ResourceIgnoreDifferences{}
	if err := manifest.Convert(append([]Ignore{}, a.Ignores()...), &ignores); err != nil {
		return Comparison{}, err
	}
	// Argo CD's default is to ignore the status of every kind.
	overrides := map[string]v1alpha1.ResourceOverride{"*/*": {IgnoreDifferences: v1alpha1.OverrideIgnoreDiff{JSONPointers: []string{"/status"}}}}
	config, err := argodiff.NewDiffConfigBuilder().
		WithDiffSettings(ignores, overrides, false, normalizers.IgnoreNormalizerOpts{JQExecutionTimeout: ruleTimeout}).
		WithTracking("", "").WithNoCache().WithLogger(logr.Discard()).
		WithGVKParser(parser).WithManager(Manager).
		WithStructuredMergeDiff(a.HasSyncOption(ServerSideApply)).
		WithServerSideDiff(a.DiffsOnServer()).WithServerSideDryRunner(dryRunner(dryRun)).
		WithIgnoreMutationWebhook(!slices.Contains(a.CompareOptions(), IncludeWebhooks)).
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
