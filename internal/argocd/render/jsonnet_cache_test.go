package render_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/diskcache"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// jsonnetChoices has the texts that each file may have. "" leaves it out, so that one of another library counts.
var jsonnetChoices = []struct {
	file  string
	texts []string
}{
	{"src/main.jsonnet", []string{
		"function(t='') {apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: (import 'name.libsonnet') + t}}",
		"function(t='') {apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: std.extVar('v') + importstr 'word.txt'}}",
	}},
	{"src/name.libsonnet", []string{"", "", "'own'", "-> ../a/name.libsonnet"}},
	{"a/name.libsonnet", []string{"'a'", "importstr 'word.txt'", "if std.extVar('v') == 'x' then 'x' else importstr 'word.txt'"}},
	{"b/name.libsonnet", []string{"", "", "'b'", "std.thisFile", "error 'none'"}},
	{"src/word.txt", []string{"", "one", "two"}},
	{"a/word.txt", []string{"", "three"}},
}

var jsonnetOptions = []string{
	"{libs: [a, b], extVars: [{name: v, value: x}]}",
	"{libs: [b, a], extVars: [{name: v, value: x}]}",
	"{libs: [a, b], extVars: [{name: v, value: z}]}",
	"{libs: [a, b], extVars: [{name: v, value: x}], tlas: [{name: t, value: t}]}",
	`{libs: [a, b], extVars: [{name: v, code: true, value: "importstr 'word.txt'"}]}`,
}

func TestARecalledEvaluationReadsAndGivesWhatANewOneDoes(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(36, 1))
	ofOneRun, dir := render.NewCache(), t.TempDir()
	defer ofOneRun.Close()
	files, options := Files{}, jsonnetOptions[0]
	for _, choice := range jsonnetChoices {
		files[choice.file] = choice.texts[0]
	}
	names := map[string]bool{}
	for range 150 {
		// One difference at a time is what a recalled evaluation could miss.
		if i := random.IntN(len(jsonnetChoices) + 1); i < len(jsonnetChoices) {
			files[jsonnetChoices[i].file] = jsonnetChoices[i].texts[random.IntN(len(jsonnetChoices[i].texts))]
		} else {
			options = jsonnetOptions[random.IntN(len(jsonnetOptions))]
		}
		present := Files{"b/README": "A library."}
		for name, text := range files {
			if text != "" {
				present[name] = text
			}
		}
		root := RepoAt(t, present)

		wanted := evaluateIn(t, root, options, render.Request{})
		Equal(t, evaluateIn(t, root, options, render.Request{Cache: ofOneRun}), wanted)
		ofLaterRun := render.Request{Settings: render.Settings{Outputs: diskcache.Open(dir, "test", 1<<20)}}
		Equal(t, evaluateIn(t, root, options, ofLaterRun), wanted)
		names[wanted.Name] = true
	}
	entries, err := os.ReadDir(dir)
	Must(t, err)
	if len(names) < 8 || len(entries) == 0 {
		t.Errorf("the generated programs give only %v, and %d are kept", names, len(entries))
	}
}

type evaluated struct{ Name, Fault, Inputs string }

func evaluateIn(t *testing.T, root, options string, request render.Request) (e evaluated) {
	t.Helper()
	var inputs *filetree.Inputs
	request.Dir, inputs = filetree.RootAt(root).Join("src").Watched()
	request.Source = render.Source{Object: manifest.New(Value(t, "{path: src, directory: {jsonnet: "+options+"}}"), "")}
	rendering, err := render.Render(t.Context(), request)
	if err == nil {
		e.Name = rendering.Objects[0].GetName()
	}
	e.Fault, e.Inputs = fmt.Sprint(err), inputs.Digest()
	return e
}
