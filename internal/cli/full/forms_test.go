package full

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// forms are ways in which people save or type one manifest. Each keeps its start through an edit.
func forms(t *testing.T, text string) map[string]string {
	t.Helper()
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
	Must(t, err)
	value := Objects(t, text)[0].Object
	indented, err := json.MarshalIndent(value, "", "\t")
	Must(t, err)
	doubled := regexp.MustCompile(`(?m)^( *)(- )?`).ReplaceAllStringFunc(text, func(lead string) string {
		return strings.NewReplacer("- ", "-   ", " ", "  ").Replace(lead)
	})
	return map[string]string{
		"CRLF":             strings.ReplaceAll(text, "\n", "\r\n"),
		"BOM":              "\uFEFF" + text,
		"UTF-16":           utf16,
		"four spaces":      doubled,
		"no final newline": strings.TrimSuffix(text, "\n"),
		"empty documents":  "# header\n---\n---\n" + text + "---\n# the end\n",
		"document end":     text + "...\n",
		"trailing spaces":  strings.ReplaceAll(text, "\n", "  \n"),
		"flow style":       "# flow\n" + strings.ReplaceAll(manifest.Compact(value), `"kind":`, "kind: ") + "\n",
		"JSON":             string(indented) + "\n",
		"in a List":        "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ") + "\n",
		"merge key":        Replace(t, text, "\nmetadata:\n  name: payments\n", "\nmetadata:\n  <<: &identity {name: payments}\n"),
	}
}

func values(t *testing.T, text string) manifest.Value {
	t.Helper()
	return Objects(t, text)[0].Object
}

func TestFilesAsTypedGiveTheCleanResult(t *testing.T) {
	t.Parallel()
	const path = "my clüsters/zahlungs verkehr.yaml"
	pinned, application := Replace(t, Cluster, Ubuntu, "name=vmi-31b0"), Replace(t, Application, "path: clusters", "path: my clüsters")
	run := func(t *testing.T, cluster, application string) (rendered, fixed, patched string) {
		Repo(t, Files{path: cluster, "app.yaml": application})
		rendered = vks(t, 0, "generate --os "+Ubuntu, "my clüsters").stdout
		for _, mode := range []string{"--write", "--check"} {
			vks(t, 0, "fix --os "+Ubuntu+" "+mode, path)
			vks(t, 0, "patch app.yaml "+mode)
		}
		return rendered, Read(t, path), Read(t, "app.yaml")
	}
	rendered, fixed, patched := run(t, pinned, application)
	applications := forms(t, application)
	for name, text := range forms(t, pinned) {
		t.Run(name, func(t *testing.T) {
			gotRendered, gotFixed, gotPatched := run(t, text, applications[name])
			Equal(t, gotRendered, rendered)
			Equal(t, values(t, gotFixed), values(t, fixed))
			Equal(t, values(t, gotPatched), values(t, patched))
			Equal(t, gotPatched[:12], applications[name][:12])
			if name == "CRLF" {
				Equal(t, gotPatched, strings.ReplaceAll(patched, "\n", "\r\n"))
			}
		})
	}
}

func TestAPastedLiveExport(t *testing.T) {
	t.Parallel()
	exported := Replace(t, Cluster,
		"  namespace: prod\n", "  namespace: prod\n  uid: abc\n  resourceVersion: '7'\n  managedFields: [{manager: kubectl}]\n",
	) + "status: {phase: Provisioned}\n"
	Repo(t, Files{"clean.yaml": Cluster, "export.yaml": exported})
	Equal(t, vks(t, 0, "generate export.yaml").stdout, vks(t, 0, "generate clean.yaml").stdout)
	fixed := vks(t, 0, "fix export.yaml")
	Equal(t, fixed.stdout, vks(t, 0, "fix clean.yaml").stdout)
	Contains(t, fixed.stderr, "removed status")
}
