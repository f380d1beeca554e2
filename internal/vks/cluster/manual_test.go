package cluster

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

var update = flag.Bool("update", false, "rewrite the tables in docs/field-effects.md")

var confidenceWords = map[Confidence]string{
	Documented: "Documented",
	Reported:   "Several reports",
	OneReport:  "One report",
	Inferred:   "Inferred",
}

func effectRows(prefix string) (rows string) {
	reaches := map[Reach]string{AllGroups: "", ControlPlaneOnly: ", control plane only", PoolsOnly: ", pools only"}
	for _, field := range fields {
		name, isOfKind := strings.CutPrefix(field.pattern, prefix+" ")
		if !isOfKind {
			continue
		}
		effect, basis := "`"+string(field.Effect)+"`"+reaches[field.Reach], confidenceWords[field.Confidence]
		if field.InPlaceFrom != "" {
			effect += "; `in-place` on Linux from class " + string(field.InPlaceFrom)
		}
		if field.Effect == Unknown {
			basis = ""
		}
		rows += fmt.Sprintf("| `%s` | %s | %s |\n", strings.ReplaceAll(name, " ", "."), effect, basis)
	}
	return rows
}

func TestTheManualHasTheTables(t *testing.T) {
	const page = "../../../docs/field-effects.md"
	conversions := ""
	for _, move := range Moves {
		conversions += fmt.Sprintf("| `%s` | `%s` | %s |\n", move.From, move.To, confidenceWords[move.Confidence])
	}
	data, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	tables := []string{effectRows("spec"), effectRows("group"), effectRows("variable"), conversions}
	wanted := regexp.MustCompile(`\|---\|---\|---\|\n(\|.*\n)*`).ReplaceAllStringFunc(string(data), func(string) string {
		rows := tables[0]
		tables = tables[1:]
		return "|---|---|---|\n" + rows
	})
	if *update {
		err = os.WriteFile(page, []byte(wanted), 0o644)
	} else if wanted != string(data) {
		t.Error("docs/field-effects.md is stale; run this test with -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFieldWithoutARowIsUnknown(t *testing.T) {
	for _, path := range []manifest.Path{
		Spec.Field("novel"),
		Topology.Field("novel"),
		Pools.Named("a").Field("novel"),
		Variables.Named("novel"),
	} {
		if effect := Describe(path).Effect; effect != Unknown {
			t.Errorf("%s is %s", path, effect)
		}
	}
}
