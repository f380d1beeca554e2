package pluginspec

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite plugin.yaml and the table in docs/parameters.md from Table")

// generated checks that the text between a marker line and the end of a file is want.
func generated(t *testing.T, path, marker, want string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	head, got, _ := strings.Cut(string(data), marker)
	if *update {
		if err := os.WriteFile(path, []byte(head+marker+want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s is stale; run go test ./internal/argocd/pluginspec -update:\n%s", path, diff)
	}
}

func TestPluginYAMLAnnouncesEveryParameter(t *testing.T) {
	var want strings.Builder
	for _, p := range Table {
		fmt.Fprintf(&want, "      - name: %s\n        tooltip: %s\n", p.Name, manifest.Compact(p.Help))
		switch {
		case p.Kind == Switch:
			want.WriteString("        itemType: boolean\n")
		case p.Kind == Pairs:
			want.WriteString("        collectionType: map\n")
		case p.Kind.Repeats():
			want.WriteString("        collectionType: array\n")
		}
	}
	generated(t, testkit.Project("plugin.yaml"), "    static:\n", want.String())
}

func TestTheManualListsEveryParameter(t *testing.T) {
	var want strings.Builder
	for _, p := range Table {
		meaning, field := strings.ToUpper(p.Help[:1])+p.Help[1:], ""
		if p.Field != "" {
			field = "`" + p.Field + "`"
		}
		form := map[Kind]string{Text: "text", Switch: "switch", List: "list", Pairs: "map", Items: "list", Document: "text"}[p.Kind]
		fmt.Fprintf(&want, "| `%s` | %s | %s | %s |\n", p.Name, form, meaning, field)
	}
	generated(t, testkit.Project("docs/parameters.md"), "|---|---|---|---|\n", want.String())
}
