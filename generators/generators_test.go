package generators_test

import (
	"math/rand/v2"
	"os"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v2/util/argo/normalizers"

	"github.com/vks-cmp/vks-cmp/generators"
	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestMain(m *testing.M) {
	argocd.Silence()
	os.Exit(m.Run())
}

// normalizerFor patches an Application of the Cluster, and gives its rules to Argo CD's own normalizer.
func normalizerFor(t *testing.T, cluster string, options generators.Options) func(*manifest.Object) manifest.Value {
	t.Helper()
	Write(t, Files{"clusters/c.yaml": cluster})
	patcher, err := generators.New(t.Context(), options)
	Must(t, err)
	result, err := patcher.File(t.Context(), "app.yaml", []byte(Application))
	Must(t, err)
	var app v1alpha1.Application
	Must(t, manifest.Convert(Objects(t, string(result.Data))[0].Object, &app))
	normalizer, err := normalizers.NewIgnoreNormalizer(app.Spec.IgnoreDifferences, nil, normalizers.IgnoreNormalizerOpts{})
	Must(t, err)
	return func(o *manifest.Object) manifest.Value {
		normalized := o.Copy()
		Must(t, normalizer.Normalize(&normalized.Unstructured))
		return normalized.Object
	}
}

var injected = []string{"TKR_DATA", "user", "clusterEncryptionConfigYaml", "ntp", "extensionCert"}

func TestInjectedVariablesVanish(t *testing.T) {
	Repo(t, nil)
	live := Cluster
	for _, name := range injected {
		live += Variable(name, "{a: b}")
	}
	Equal(t, normalizerFor(t, Cluster, generators.Options{})(Objects(t, live)[0]), manifest.Value(Objects(t, Cluster)[0].Object))

	bare := Objects(t, Cluster)[0]
	bare.Remove(Path("spec topology variables"))
	Equal(t, normalizerFor(t, Cluster, generators.Options{LocalDiff: true})(bare), manifest.Value(bare.Object))
}

func TestAnyEditToADeclaredFieldStaysVisible(t *testing.T) {
	Repo(t, nil)
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		declared := Objects(t, Cluster)[0]
		if seed%3 == 0 {
			declared.Set(Path("spec topology class"), "builtin-generic-v3.4.0")
		}
		for _, name := range append(injected, "kubernetes", "User", "user2") {
			for _, list := range []string{"variables", "workers machineDeployments [batch] variables overrides"} {
				if random.IntN(3) == 0 {
					declared.Set(Path("spec topology "+list+" ["+name+"] value "+[]string{"certificateRotation enabled", "other"}[random.IntN(2)]), "declared")
				}
			}
		}
		normalize := normalizerFor(t, manifest.Compact(declared.Object), generators.Options{LocalDiff: seed%2 == 0})
		for _, path := range leaves(declared.Get(Path("spec")), Path("spec")) {
			changed, removed := declared.Copy(), declared.Copy()
			changed.Set(path, "edited")
			removed.Remove(path)
			if manifest.Equal(normalize(changed), normalize(declared)) || manifest.Equal(normalize(removed), normalize(declared)) {
				t.Fatalf("seed %d: an edit to %s is hidden", seed, path)
			}
		}
	}
}

func leaves(value manifest.Value, at manifest.Path) (paths []manifest.Path) {
	items, _ := value.([]any)
	for _, item := range items {
		paths = append(paths, leaves(item, at.Named(manifest.New(item, "").Text(Path("name"))))...)
	}
	for _, key := range manifest.Keys(value) {
		paths = append(paths, leaves(manifest.New(value, "").Object[key], at.Field(key))...)
	}
	if paths == nil {
		return []manifest.Path{at}
	}
	return paths
}
