package manifest_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/argoproj/gitops-engine/pkg/utils/kube"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

const awkward = `apiVersion: v1
kind: Odd
spec:
  booleans: [yes, on, n, "no"]
  numbers: [22.04, 24.10, 0644, 1e3, 9007199254740993, 18446744073709551615, 0x1F]
  date: 2024-01-01
  1: integer key
  base: &base {a: 1, b: 2}
  merged: {b: 3, <<: *base}
  "<<x": null
  folded: >
    one
    two
`

func TestValuesAreArgoCDs(t *testing.T) {
	theirs, err := kube.SplitYAML([]byte(awkward))
	Must(t, err)
	ours := Objects(t, awkward)
	Equal(t, ours[0].Object, theirs[0].Object)

	ours[0].Set(manifest.At("spec", "<<"), "not a merge")
	data, err := manifest.Encode(ours)
	Must(t, err)
	theirs, err = kube.SplitYAML(data)
	Must(t, err)
	Equal(t, theirs[0].Object, ours[0].Object)
}

func TestPositionsAndSpelling(t *testing.T) {
	o := Objects(t, "# comment\n---\n"+Cluster+Variable("os", "24.10"))[0]
	for path, want := range map[string]int{
		"spec topology version": 14,
		"spec topology workers machineDeployments [batch] replicas": 24,
		"spec topology variables [absent]":                          28,
	} {
		_, line := o.Place(Path(path))
		Equal(t, line, want)
	}
	Equal(t, o.Spelling(Path("spec topology variables [os] value")), "24.10")
}

func TestFaultsNameLineAndCause(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	for text, want := range map[string]string{
		"a: 1\nb: caf\xe9\n":               "f:2: not UTF-8",
		"a:\n\u00a0\u00a0b: 1\n":           "f:2: indented with a no-break space",
		"a: 1\n---\n\uFEFFb: 1\n":          "f:3: a byte order mark inside",
		"apiVersion: v1\napiVersion: v1\n": "is a --- missing",
		"a:\n  b: 1\n  c: 2\n d: 3\n":      "f:4: not valid YAML",
		"```yaml\na: 1\n```\n":             "f:1: a Markdown code fence",
		"a:\u00a0x\nb: 1\n":                "f:1: a no-break space",
		"a: 1\nb:\u00a0x\nc: 1\n":          "f:2: a no-break space",
		"a: 1\n~: 2\n":                     "a mapping key is empty, null",
		"a: {{name}}\n":                    "f:1: a mapping key is not text",
		"a: !!int hunter2\n":               "f:1: cannot decode !!str as a !!int",
		bomb:                               "aliases expand past the limit",
		strings.Repeat(`{"a":`, 20000):     "limit of 200 levels",
	} {
		_, err := manifest.Parse("f", []byte(text))
		Fails(t, err, want)
	}
}

type endless struct{}

func (endless) Read(data []byte) (int, error) { return len(data), nil }

func TestInputPastTheLimitIsRefused(t *testing.T) {
	_, err := manifest.Read("stream", endless{}, 1<<20)
	Fails(t, err, "stream: larger than the limit of 1 MiB")
	data, err := manifest.Read("stream", io.LimitReader(endless{}, 1<<20), 1<<20)
	Must(t, err)
	Equal(t, len(data), 1<<20)
}

func TestDiffGoesByName(t *testing.T) {
	var got []string
	for _, change := range manifest.Diff(
		Value(t, "l: [{name: a, v: 1}, {name: b}, {name: c}]"),
		Value(t, "l: [{name: c}, {name: a, v: 2}]\nm: {a.b: 1}"),
	) {
		got = append(got, fmt.Sprint(change.Path, " ", change.Reordered))
	}
	Equal(t, got, []string{"l[a].v false", "l[b] false", "l true", `m["a.b"] false`})
}

// Argo CD reads YAML 1.1 and the emitter writes 1.2, so they could disagree on which text needs quotes.
func TestEncodedTextReadsBackInArgoCD(t *testing.T) {
	t.Parallel()
	pieces := []string{
		"", " ", "\n", "\t", "\r", "y", "No", "on", "~", "null", "0", "1", "7", "0x", "0o", "0b", "e3", "_", ".", "-",
		"+", ":", "#", "<<", "=", "---", "2026-01-02", ".inf", "é", "\u2028", "'", `"`, "long words ",
	}
	random := rand.New(rand.NewPCG(1, 0))
	text := func() (text string) {
		for range random.IntN(5) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 5000 {
		o := manifest.New(
			map[string]any{"apiVersion": "v1", "kind": "Odd", "a": map[string]any{text(): []any{text(), []any{text()}}}, "z": text()},
			"",
		)
		data, err := manifest.Encode([]*manifest.Object{o})
		Must(t, err)
		theirs, err := kube.SplitYAML(data)
		if err != nil || len(theirs) != 1 || !manifest.Equal(theirs[0].Object, o.Object) {
			t.Fatalf("%s is written as\n%s%v", manifest.Compact(o.Object), data, err)
		}
	}
}

func TestTooManyValuesAreRefusedBeforeParsing(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"a: b\n---\na: [" + strings.Repeat("1,", 1<<20) + "1]":         "f:2: this document has more than the limit of 400000 values",
		strings.Repeat("- - - - 1\n", 1<<17):                           "f:1: this document has more than",
		strings.Repeat("["+strings.Repeat("1,", 1<<18)+"1]\n---\n", 8): "more than the limit of 2000000 values; split the file",
	} {
		_, err := manifest.Parse("f", []byte(text))
		Fails(t, err, want)
	}
}

func TestSharedValuesAreThoseOfAPlainReading(t *testing.T) {
	t.Parallel()
	data := []byte(NewSupervisor(t).String() + "---\n{a: [1, '1', 1.5, {}, [], null, true, 'true'], b: [[1, 2], [2, 1]]}\n")
	plain, err := manifest.ParseValues("f", data)
	Must(t, err)
	shared, err := manifest.ParseShared("f", data)
	Must(t, err)
	Equal(t, shared.Documents, plain.Documents)
}

func TestALargeListFromKubectlIsReadItemByItem(t *testing.T) {
	t.Parallel()
	const count, item = 3000, "- apiVersion: v1\n  kind: ConfigMap\n  data:\n    text: |\n      - no item\n\n# a comment\n  numbers: [%s%d]\n"
	text := "apiVersion: v1\nitems:\n"
	for i := range count {
		text += fmt.Sprintf(item, strings.Repeat("0, ", 150), i)
	}
	for _, lineEnd := range []string{"\n", "\r\n"} {
		file, err := manifest.ParseShared("f", []byte(strings.ReplaceAll(text+"kind: List\n", "\n", lineEnd)))
		Must(t, err)
		objects, err := file.Objects()
		Must(t, err)
		last := objects[len(objects)-1]
		Equal(t,
			[]any{len(objects), last.Text(Path("data text")), last.List(Path("numbers"))[150]},
			[]any{count, "- no item\n", int64(count - 1)},
		)
	}
	_, err := manifest.ParseShared("f", []byte(text+"- a: b\n  c: d: e\nkind: List\n"))
	Fails(t, err, fmt.Sprintf("f:%d: ", 2+8*count+2))
}
