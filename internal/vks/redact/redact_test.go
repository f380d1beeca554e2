package redact_test

import (
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
)

func TestShow(t *testing.T) {
	class := &cluster.Class{Object: Objects(t, Replace(t, OwnClass, "{name: vmClass, schema: {openAPIV3Schema: {type: string}}}",
		"{name: own, schema: {openAPIV3Schema: {properties: {modes: {items: {enum: [fast]}}}}}}"))[0]}
	const variables = "spec topology variables "
	type example struct{ path, value, want, lifted string }
	Table(t, map[string]example{
		"the table":           {variables + "[vmClass] value", "large", `"large"`, `"large"`},
		"a custom text":       {variables + "[own] value note", "abc", "<hidden>", `"abc"`},
		"numbers, switches":   {variables + "[own] value", "{a: 1, b: true}", `{"a":1,"b":true}`, `{"a":1,"b":true}`},
		"an enum":             {variables + "[own] value modes", "[fast, slow]", `["fast","<hidden>"]`, `["fast","slow"]`},
		"an annotation":       {"metadata annotations note", "abc", "<hidden>", `"abc"`},
		"a password in a URL": {variables + "[proxy] value httpProxy", "http://a:b@c", `"http://<redacted by vks-cmp>@c"`, `"http://a:b@c"`},
		"the key, never":      {variables + "[clusterEncryptionConfigYaml] value", "abc", `"<redacted by vks-cmp>"`, `"<redacted by vks-cmp>"`},
		"a large mapping": {
			path:   variables + "[node] value labels",
			value:  "{a: " + strings.Repeat("x", 99) + ", b: c}",
			want:   "{a, b}",
			lifted: `{"a":"` + strings.Repeat("x", 99) + `","b":"c"}`,
		},
	}, func(t *testing.T, test example) {
		Equal(t, redact.Policy{Class: class}.Show(Path(test.path), Value(t, test.value)), test.want)
		Equal(t, redact.Policy{ShowValues: true}.Show(Path(test.path), Value(t, test.value)), test.lifted)
	})
}

func TestLines(t *testing.T) {
	type example struct{ text, want string }
	Table(t, map[string]example{
		"a Cluster": {Cluster, Cluster},
		"settings":  {SafeApplication + PointerRule, SafeApplication + PointerRule},
		"values": {
			text: "a: word # why\nb: 3 # why\n# c: word\nd: [1, word]\ne: " + Version + "\n",
			want: "a: <hidden>\nb: 3 # …\n# …\nd: [1, <hidden>]\ne: " + Version + "\n",
		},
		"a block":    {"a: |\n  one two\n  three\n", "a: |\n  <hidden>\n  <hidden>\n"},
		"YAML in it": {"a: |\n  b: word\n  c: 1\n", "a: |\n  b: <hidden>\n  c: 1\n"},
		"a template": {
			text: "{{ if .a }}\nb: {{ .Values.b }}\nc: {{ .c | default \"word\" }}\n{{ end }}\n",
			want: "{{ if .a }}\nb: {{ .Values.b }}\nc: <hidden>\n{{ end }}\n",
		},
		"JSON": {
			text: "{\n  \"a\": \"word, 1\",\n  \"b\": 2,\n  \"c\": {\"d\":\"word\"}\n}\n",
			want: "{\n  \"a\": <hidden>,\n  \"b\": 2,\n  \"c\": {<hidden>}\n}\n",
		},
		"a secret code": {"password: 1234\n", "password: <hidden>\n"},
	}, func(t *testing.T, test example) {
		mask, got := redact.Policy{}.Lines("f", test.text), ""
		for line := range strings.Lines(test.text) {
			got += mask(line)
		}
		Equal(t, got, test.want)
	})
}

func TestText(t *testing.T) {
	t.Parallel()
	o := Objects(t, Cluster+Variable("own", "'the word x9-token'"))[0]
	Equal(t,
		redact.Policy{}.Text(`the x9-token of gold: Invalid value: "other", Invalid value: "gold"`, o),
		`the <hidden> of gold: Invalid value: <hidden>, Invalid value: "gold"`,
	)
}

func TestAPlainAddressStaysWhole(t *testing.T) {
	t.Parallel()
	const address = "https://argoproj.github.io/argo-helm"
	values := manifest.New(Value(t, "{provider: github, proxy: 'https://bob:hunter2@proxy'}"), "")
	text := redact.Policy{}.Text("no chart at "+address+" for github", values, redact.Addresses([]string{address}))
	Equal(t, text, "no chart at "+address+" for "+redact.Hidden)
}
