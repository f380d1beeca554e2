package full

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func corpus(t *testing.T, kind string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(Shared(t, "corpus/"+kind), "*.yaml"))
	Must(t, err)
	Equal(t, len(paths) > 0, true)
	return paths
}

func TestOtherPeoplesClusters(t *testing.T) {
	for _, path := range corpus(t, "cluster") {
		if strings.Contains(path, "template") {
			Contains(t, vks(t, 2, "generate", path).stderr, "unexpanded variable")
			continue
		}
		output := vks(t, 0, "generate", path).stdout
		Contains(t, output, "vks-cmp/declared-digest")
		Equal(t, runWith(t.Context(), output, nil, "generate", "-").stdout, output)
		Equal(t, runWith(t.Context(), vks(t, 0, "fix", path).stdout, nil, "generate", "-").stdout, output)
	}
	for _, path := range corpus(t, "non-vks") {
		written := Objects(t, Read(t, path))
		for i, o := range Objects(t, vks(t, 0, "generate", path).stdout) {
			Equal(t, o.Object, written[i].Object)
		}
	}
}

func TestOtherPeoplesApplicationsOnlyGainLines(t *testing.T) {
	for _, path := range corpus(t, "application") {
		app := Objects(t, Read(t, path))[0]
		name := strings.Trim(strings.ReplaceAll(app.Text(Path("spec source directory include")), "*", "cluster"), "{}")
		if name == "" {
			name = "cluster.yaml"
		}
		Repo(t, Files{"app.yaml": Read(t, path), filepath.Join(app.Text(Path("spec source path")), name): Cluster})
		for _, removed := range regexp.MustCompile(`(?m)^-[^-].*`).FindAllString(vks(t, 1, "patch app.yaml --check").stdout, -1) {
			Contains(t, removed, "syncOptions: [")
		}
		patched(t, "")
	}
}
