package standin

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/argoproj/gitops-engine/pkg/utils/kube"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

type answer struct {
	Release, Version string
	Images           map[string]string
}

// The recordings are of VMware's own resolver, and are not part of this repository.
func TestTheStandInGivesTheRecordedAnswers(t *testing.T) {
	dir := filepath.Join("..", "..", "..", "shared", "resolver")
	cases, err := os.ReadFile(filepath.Join(dir, "cases.jsonl"))
	if err != nil {
		t.Skip("the recorded answers are not beside this checkout")
	}
	catalog := NewCatalog(readObjects(t, filepath.Join(dir, "snapshot.yaml")))
	for line := range strings.Lines(string(cases)) {
		var recorded struct {
			Cluster  *unstructured.Unstructured
			Resolved *answer
		}
		if err := json.Unmarshal([]byte(line), &recorded); err != nil {
			t.Fatal(err)
		}
		var got *answer
		// That resolver knew only the legacy class, and no rebase.
		if catalog.resolve(recorded.Cluster, at[map[string]any](recorded.Cluster.Object, "spec", "topology"), true) == nil {
			got = answerOf(recorded.Cluster)
		}
		if diff := cmp.Diff(recorded.Resolved, got); diff != "" {
			t.Errorf("%s:\n%s", recorded.Cluster.GetName(), diff)
		}
	}
}

func answerOf(cluster *unstructured.Unstructured) *answer {
	topology := at[map[string]any](cluster.Object, "spec", "topology")
	version := text(topology, "version")
	shared := text(variables{topology, []string{"variables"}}.tkrData(), version, "osImageRef", "name")
	got := &answer{cluster.GetLabels()[labelRelease], version, map[string]string{"control-plane": shared}}
	for _, pool := range mappings(topology, "workers", "machineDeployments") {
		got.Images[text(pool, "name")] = shared
		if own := (variables{pool, []string{"variables", "overrides"}}).tkrData(); own != nil {
			got.Images[text(pool, "name")] = text(own, version, "osImageRef", "name")
		}
	}
	return got
}

func readObjects(t *testing.T, path string) (objects []*unstructured.Unstructured) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	documents, err := kube.SplitYAML(data)
	if err != nil {
		t.Fatal(err)
	}
	for _, document := range documents {
		objects = append(objects, document)
		_ = document.EachListItem(func(item runtime.Object) error {
			if o, ok := item.(*unstructured.Unstructured); ok {
				objects = append(objects, o)
			}
			return nil
		})
	}
	return objects
}
