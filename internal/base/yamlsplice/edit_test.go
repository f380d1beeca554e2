package yamlsplice

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestEditsKeepTheForm(t *testing.T) {
	for name, test := range map[string]struct{ before, value, after string }{
		"comments and blank lines": {
			before: "a: 1   # one\n\n# two\nb:\n    c: x\n",
			value:  "{a: 2, b: {c: x, d: {e: f}}}",
			after:  "a: 2   # one\n\n# two\nb:\n    c: x\n    d:\n        e: f\n",
		},
		"quoting":                 {"a: \"x\"\nb: 'x'\nc: x\n", "{a: z, b: z, c: 'on'}", "a: \"z\"\nb: 'z'\nc: 'on'\n"},
		"a compact sequence":      {"a:\n- x\nb: 1\n", "{a: [x, z], b: 1}", "a:\n- x\n- z\nb: 1\n"},
		"a flow sequence":         {"a: [x]  # list\n", "{a: [x, 'p,q']}", "a: [x, 'p,q']  # list\n"},
		"a removal":               {"a: 1\nb:\n  - x\n  - z\nc: 3\n", "{b: [z], c: 3}", "b:\n  - z\nc: 3\n"},
		"CRLF without a last one": {"a: 1\r\nb: 2", "{a: 1, b: 2, c: 3}", "a: 1\r\nb: 2\r\nc: 3"},
		"wide characters":         {"é: {ü: 1, b: 2}\n", "{é: {ü: 1, b: 3}}", "é: {ü: 1, b: 3}\n"},
		"JSON":                    {"{\n  \"a\": 1\n}\n", "{a: 1, b: [x]}", "{\n  \"a\": 1,\n  \"b\": [\n    \"x\"\n  ]\n}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			file, err := manifest.Parse("f", []byte(test.before))
			Must(t, err)
			edited, err := Edit(file, []manifest.Value{Value(t, "# flow\n"+test.value)})
			Must(t, err)
			Equal(t, string(edited.Data), test.after)
		})
	}
}

func TestASharedValueIsRefused(t *testing.T) {
	file, err := manifest.Parse("f", []byte("a: &x {b: 1}\nc: *x\n"))
	Must(t, err)
	_, err = Edit(file, []manifest.Value{Value(t, "a: {b: 2}\nc: {b: 1}")})
	Fails(t, err, "f:1", "anchor")
}

var words = []string{
	"x", "on", "1.30", "", "a: b", "# c", "it's", `"q"`, "p,q", "é", "- z", "two\nlines", "{{ .x }}", "*a", " pad ",
	"null",
}

func randomValue(random *rand.Rand, depth int) manifest.Value {
	switch kind := random.IntN(5); {
	case kind == 0 && depth > 0:
		items := []any{}
		for range random.IntN(4) {
			items = append(items, randomValue(random, depth-1))
		}
		return items
	case kind <= 2 && depth > 0:
		return randomMapping(random, depth)
	case kind == 3:
		return int64(random.IntN(100))
	}
	return words[random.IntN(len(words))]
}

func randomMapping(random *rand.Rand, depth int) map[string]any {
	fields := map[string]any{}
	for range 1 + random.IntN(4) {
		fields[fmt.Sprint("k", random.IntN(6))] = randomValue(random, depth-1)
	}
	return fields
}

// layOut spells a value in one of the many layouts that mean it.
func layOut(random *rand.Rand, value manifest.Value, indent string) string {
	tail := func() string {
		return []string{"\n", "\n", " # note\n", "\n\n", "\n" + indent + "# note\n"}[random.IntN(5)]
	}
	fields, isMapping := value.(map[string]any)
	items, _ := value.([]any)
	choosesFlow := func() bool { return indent != "" && random.IntN(5) == 0 }
	if len(fields)+len(items) == 0 || choosesFlow() {
		if text, _ := value.(string); text == "two\nlines" {
			return " |-\n" + indent + "two\n" + indent + "lines\n"
		}
		return " " + manifest.Compact(value) + tail()
	}
	var out strings.Builder
	out.WriteString(tail())
	inner := indent + strings.Repeat(" ", 2+2*random.IntN(2))
	for _, key := range manifest.Keys(fields) {
		out.WriteString(indent + key + ":" + layOut(random, fields[key], inner))
	}
	for i := 0; !isMapping && i < len(items); i++ {
		out.WriteString(indent + "-" + layOut(random, items[i], inner))
	}
	return out.String()
}

func mutate(random *rand.Rand, value manifest.Value) manifest.Value {
	switch typed := value.(type) {
	case map[string]any:
		for _, key := range manifest.Keys(typed) {
			if random.IntN(8) == 0 {
				delete(typed, key)
			} else {
				typed[key] = mutate(random, typed[key])
			}
		}
		if random.IntN(3) == 0 {
			typed[words[random.IntN(len(words))]] = randomValue(random, 2)
		}
	case []any:
		var items []any
		for _, item := range typed {
			if random.IntN(6) > 0 {
				items = append(items, mutate(random, item))
			}
		}
		return append(items, randomValue(random, 1))
	default:
		if random.IntN(4) == 0 {
			return randomValue(random, 1)
		}
	}
	return value
}

// editsOrRefuses holds the splicer's promise, with Argo CD's YAML library as the judge.
func editsOrRefuses(t *testing.T, text string, random *rand.Rand) (edited bool) {
	t.Helper()
	file, err := manifest.Parse("f", []byte(text))
	if err != nil || len(file.Documents) != 1 {
		return false
	}
	intended := mutate(random, Values(file)[0])
	result, err := Edit(file, []manifest.Value{intended})
	if err != nil {
		if refusal := new(Refusal); !errors.As(err, &refusal) {
			t.Fatalf("%v is no refusal, for:\n%s", err, text)
		}
		return false
	}
	var got, want any
	Must(t, yaml.Unmarshal([]byte(result.Text), &got))
	Must(t, manifest.Convert(intended, &want))
	Must(t, manifest.Convert(got, &got))
	if manifest.Compact(got) != manifest.Compact(want) {
		t.Fatalf("from:\n%s\ngot:\n%s\nwant %s", text, result.Text, manifest.Compact(want))
	}
	return true
}

func TestAnyLayoutGivesTheIntendedValue(t *testing.T) {
	const rounds = 2000
	edited := 0
	for seed := range uint64(rounds) {
		random := rand.New(rand.NewPCG(seed, 0))
		text := layOut(random, randomMapping(random, 4), "")
		if seed%3 == 0 {
			text = strings.ReplaceAll(text, "\n", "\r\n")
		}
		if editsOrRefuses(t, text, random) {
			edited++
		}
	}
	if edited < rounds*95/100 {
		t.Errorf("only %d of %d layouts could be edited", edited, rounds)
	}
}

func FuzzEdit(f *testing.F) {
	for _, text := range []string{
		Cluster,
		"a: &x [1, 2]\nb: *x\nc:\n  <<: {d: 1}\n",
		"a: >-\n  folded\n  text\n? b\n: !!str 1\n",
		"a:\n- - 1\n-\n- b: |+\n    x\n\n",
	} {
		f.Add(text, uint64(1))
	}
	f.Add("0:\n? 1", uint64(34))
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		// Argo CD's library reads JSON as YAML, and so refuses some of its escapes.
		if !strings.HasPrefix(strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")), "{") {
			editsOrRefuses(t, text, rand.New(rand.NewPCG(seed, 0)))
		}
	})
}

func TestCommentsStayWithTheirItems(t *testing.T) {
	t.Parallel()
	const flow = "l: [\n  A=1, # a\n  # above b\n  B=1, # b\n  C=1 # c\n]\n"
	const helm = "s:\n  # the chart\n  helm: # prod\n    releaseName: mine # short\n    valueFiles:\n      # first\n      - a.yaml\n" +
		"      - b.yaml # wins\n    skipCrds: true # managed\n  path: p\n"
	const plugin = "s:\n  path: p\n  # the chart\n  plugin: # prod\n    parameters:\n      - name: helm-release-name\n" +
		"        string: mine # short\n" +
		"      - name: helm-value-files\n        array:\n          # first\n          - a.yaml\n          - b.yaml # wins\n" +
		"      - name: helm-skip-crds # managed\n        string: 'true'\n"
	for name, test := range map[string]struct{ before, after string }{
		"flow, one goes":              {flow, "l: [\n  A=1, # a\n  C=1 # c\n]\n"},
		"flow, the last goes":         {flow, "l: [\n  A=1, # a\n  # above b\n  B=1, # b\n]\n"},
		"flow, one comes":             {flow, "l: [\n  A=1, # a\n  # above b\n  B=1, # b\n  C=1, # c\n  D=1\n]\n"},
		"flow, another in its place":  {flow, "l: [\n  A=1, # a\n  # above b\n  B=1, # b\n  D=1\n]\n"},
		"flow, another value":         {flow, "l: [\n  A=2, # a\n  # above b\n  B=1, # b\n  C=1 # c\n]\n"},
		"flow, on the bracket's line": {"l: [A=1, # a\n    B=1]\n", "l: [A=1, # a\n    C=1,\n    B=1]\n"},
		"block, another in its place": {"l:\n  - A=1 # a\n  # above b\n  - B=1 # b\n", "l:\n  - A=1 # a\n  - C=1\n"},
		"block, one goes":             {"l:\r\n  # above a\r\n  - A=1\r\n  - B=1 # b\r\n", "l:\r\n  - B=1 # b\r\n"},
		"a block that moves":          {helm, plugin},
		"and moves back": {
			before: plugin,
			after: "s:\n  path: p\n  # the chart\n  helm: # prod\n    releaseName: mine # short\n    skipCrds: true # managed\n" +
				"    valueFiles:\n      # first\n      - a.yaml\n      - b.yaml # wins\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			file, err := manifest.Parse("f", []byte(test.before))
			Must(t, err)
			edited, err := Edit(file, []manifest.Value{Value(t, test.after)})
			Must(t, err)
			Equal(t, string(edited.Data), test.after)
		})
	}
}
