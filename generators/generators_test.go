package generators_test

import (
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v2/util/argo/normalizers"
	"github.com/sirupsen/logrus"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/generators"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/plugin"
)

// normalizerFor patches an Application of the Cluster, and gives its rules to Argo CD's own normalizer.
func normalizerFor(t *testing.T, cluster string, options generators.Options) func(*manifest.Object) manifest.Value {
	t.Helper()
	Write(t, Files{"clusters/c.yaml": cluster})
	patcher, err := generators.New(t.Context(), options)
	Must(t, err)
	result, err := patcher.File(t.Context(), In(t, "app.yaml"), []byte(Application))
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
	t.Parallel()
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
	t.Parallel()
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
					declared.Set(
						Path("spec topology "+list+" ["+name+"] value "+[]string{"certificateRotation enabled", "other"}[random.IntN(2)]),
						"declared",
					)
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
		paths = append(paths, leaves(item, at.ItemOf(item))...)
	}
	for _, key := range manifest.Keys(value) {
		paths = append(paths, leaves(manifest.New(value, "").Object[key], at.Field(key))...)
	}
	if paths == nil {
		return []manifest.Path{at}
	}
	return paths
}

func TestAFaultHasItsFileAndLine(t *testing.T) {
	t.Parallel()
	Repo(t, Files{"clusters/c.yaml": Cluster})
	patcher, err := generators.New(t.Context(), generators.Options{})
	Must(t, err)
	for text, line := range map[string]int{
		Replace(t, Application, "  project", "\tproject"):                          7,
		Application + "  syncPolicy: {syncOptions: [Replace=true]}\n":              14,
		Application + "  info: &policy {syncOptions: []}\n  syncPolicy: *policy\n": 15,
	} {
		_, err := patcher.File(t.Context(), In(t, "app.yaml"), []byte(text))
		fault := &generators.Error{}
		Equal(t, []any{errors.As(err, &fault), fault.File, fault.Line}, []any{true, In(t, "app.yaml"), line})
	}
	_, err = plugin.Generate(t.Context(), plugin.Request{Path: "absent.yaml"})
	fault := &plugin.Error{}
	Equal(t, []any{errors.As(err, &fault), fault.File, errors.Is(err, fs.ErrNotExist)}, []any{true, "absent.yaml", true})
}

func TestTheCallersGlobalStateIsLeftAlone(t *testing.T) {
	t.Parallel()
	Repo(t, nil)
	normalizerFor(t, Cluster, generators.Options{Plugin: true})
	_, err := plugin.Generate(t.Context(), plugin.Request{Path: In(t, "clusters")})
	Must(t, err)
	folded, err := yaml.Marshal(strings.Repeat("word ", 30) + "end")
	Must(t, err)
	Equal(t, strings.Count(string(folded), "\n"), 2)
	Equal(t, logrus.GetLevel(), logrus.InfoLevel)
	Equal(t, logrus.StandardLogger().Out == io.Discard, false)
}
