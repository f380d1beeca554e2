package layouts

import (
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/testkit"
)

// Destination is the name of the fleet's Supervisor in Argo CD.
const Destination = "east"

// Form is a way to write Applications.
type Form struct {
	Name string
	// generators is "" where each Application is written out. ELEMENTS stands for a list of the Clusters' names.
	generators string
	// name is the template's action for a Cluster's.
	name string
	// IsLive is set where only Argo CD knows the destinations.
	IsLive bool
}

const (
	gitGenerator = "git: {repoURL: '" + Address + "', revision: main, "
	directories  = "{" + gitGenerator + "directories: [{path: 'clusters/*'}]}}"
	byDirectory  = "{{ .path.basename }}"
)

// Forms are all the ways.
var Forms = []Form{
	{Name: "written out"},
	{"list", "{list: {elements: ELEMENTS}}", "{{ .cluster }}", false},
	{"directories", directories, byDirectory, false},
	{"files", "{" + gitGenerator + "files: [{path: 'inventory/*.yaml'}]}}", "{{ .cluster }}", false},
	{"matrix", "{matrix: {generators: [{list: {elements: [{site: one}]}}, " + directories + "]}}", byDirectory, false},
	{
		"merge",
		"{merge: {mergeKeys: [cluster], generators: [{list: {elements: ELEMENTS}}, {list: {elements: [{cluster: amber, tier: gold}]}}]}}",
		"{{ .cluster }}",
		false,
	},
	{"live matrix", "{matrix: {generators: [{clusters: {}}, " + directories + "]}}", byDirectory, true},
}

func application(source Source, name, destination string) string {
	return strings.ReplaceAll(`metadata:
  name: 'NAME'
  namespace: argocd
  finalizers: [resources-finalizer.argocd.argoproj.io]
  annotations: {argocd.argoproj.io/compare-options: 'ServerSideDiff=true,IncludeMutationWebhook=true'}
spec:
  project: default
  destination: {name: '`+destination+`', namespace: prod}
  `+source.spec+`
  syncPolicy: {automated: {prune: true}, syncOptions: [ServerSideApply=true, ClientSideApplyMigration=false]}
`, "NAME", name)
}

const argoKind = "apiVersion: argoproj.io/v1alpha1\nkind: "

func indent(text, prefix string) string {
	return prefix + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n"+prefix) + "\n"
}

// manifests are the Applications or their set, by name.
func (form Form) manifests(source Source, f Fleet) map[string]string {
	written, elements := map[string]string{}, []string{}
	for _, c := range f.Clusters {
		written[c.Name] = argoKind + "Application\n" + application(source, c.Name, Destination)
		elements = append(elements, "{cluster: "+c.Name+"}")
	}
	if form.generators == "" {
		return written
	}
	destination := Destination
	if form.IsLive {
		destination = "{{ .name }}"
	}
	generators := strings.ReplaceAll(form.generators, "ELEMENTS", "["+strings.Join(elements, ", ")+"]")
	head := "ApplicationSet\nmetadata: {name: fleet, namespace: argocd}\nspec:\n  goTemplate: true\n  generators: [" + generators + "]\n"
	return map[string]string{"fleet": argoKind + head + "  template:\n" + indent(application(source, form.name, destination), "    ")}
}

// Bootstrap is a way by which the Applications reach Argo CD. They stand in the directory apps.
type Bootstrap struct {
	Name string
	pack func(manifests map[string]string) testkit.Files
	// root is the file of an Application that delivers them, or "".
	root        string
	IsSubmodule bool
}

// Bootstraps are all the ways.
var Bootstraps = []Bootstrap{
	{Name: "loose files", pack: asFiles},
	{Name: "a List", pack: asList},
	{Name: "a kustomization", pack: asKustomization},
	{Name: "a chart", pack: asChart},
	{Name: "a root of files", pack: asFiles, root: "root.yaml"},
	{Name: "a root of a List", pack: asList, root: "root.yaml"},
	{Name: "a root of a kustomization", pack: asKustomization, root: "root.yaml"},
	{Name: "a root of a chart", pack: asChart, root: "root.yaml"},
	{Name: "a root that manages itself", pack: asFiles, root: "apps/root.yaml"},
	{Name: "a submodule", pack: asFiles, IsSubmodule: true},
	{Name: "a root of a submodule", pack: asKustomization, root: "root.yaml", IsSubmodule: true},
}

const rootApplication = argoKind + `Application
metadata: {name: root, namespace: argocd}
spec:
  project: default
  destination: {server: 'https://kubernetes.default.svc', namespace: argocd}
  source: {` + ownRepository + `, path: apps}
  syncPolicy: {automated: {prune: true}}
`

func asFiles(manifests map[string]string) testkit.Files {
	files := testkit.Files{}
	for name, text := range manifests {
		files[name+".yaml"] = text
	}
	return files
}

func asList(manifests map[string]string) testkit.Files {
	text := "apiVersion: v1\nkind: List\nitems:\n"
	for _, name := range slices.Sorted(maps.Keys(manifests)) {
		text += "-" + indent(manifests[name], "  ")[1:]
	}
	return testkit.Files{"all.yaml": text}
}

func asKustomization(manifests map[string]string) testkit.Files {
	files := asFiles(manifests)
	return files.With("kustomization.yaml", "resources: ["+strings.Join(slices.Sorted(maps.Keys(files)), ", ")+"]\n")
}

func asChart(manifests map[string]string) testkit.Files {
	files := testkit.Files{"Chart.yaml": "apiVersion: v2\nname: apps\nversion: 1.0.0\n"}
	for name, text := range manifests {
		files["templates/"+name+".yaml"] = strings.NewReplacer("{{ ", `{{ "{{" }} `).Replace(text)
	}
	return files
}

// Layout is one of each.
type Layout struct {
	Source    Source
	Form      Form
	Bootstrap Bootstrap
}

func (l Layout) String() string { return l.Source.Name + ", " + l.Form.Name + ", " + l.Bootstrap.Name }

// All crosses every source, form and bootstrap.
func All() (all []Layout) {
	for _, source := range Sources {
		for _, form := range Forms {
			for _, bootstrap := range Bootstraps {
				all = append(all, Layout{source, form, bootstrap})
			}
		}
	}
	return all
}

// Sample returns some in a seeded order, or all of them where VKS_CMP_ALL_LAYOUTS is set.
// Each source, form and bootstrap comes up equally often.
func Sample(count int) (some []Layout) {
	if os.Getenv("VKS_CMP_ALL_LAYOUTS") != "" {
		return All()
	}
	random := rand.New(rand.NewPCG(1, uint64(count)))
	var forms []int
	for i := range count {
		if i%len(Forms) == 0 {
			forms = random.Perm(len(Forms))
		}
		some = append(some, Layout{Sources[i%len(Sources)], Forms[forms[i%len(Forms)]], Bootstraps[i%len(Bootstraps)]})
	}
	return some
}

// Files are the repository's, with those of the directory apps.
func (l Layout) Files(f Fleet) testkit.Files {
	files := l.Source.files(f).With("README.md", "# Fleet\n"+f.Readme)
	for name, text := range l.Bootstrap.pack(l.Form.manifests(l.Source, f)) {
		files["apps/"+name] = text
	}
	if l.Bootstrap.root != "" {
		files[l.Bootstrap.root] = rootApplication
	}
	if strings.Contains(l.Form.generators, "inventory") {
		for _, c := range f.Clusters {
			files["inventory/"+c.Name+".yaml"] = "cluster: " + c.Name + "\n"
		}
	}
	return files
}

// Commit makes the test's work tree a new repository of the fleet, on the branch main.
func (l Layout) Commit(t testing.TB, f Fleet, more testkit.Files) {
	t.Helper()
	testkit.Repo(t, more)
	if l.Bootstrap.IsSubmodule {
		testkit.AddSubmodule(t, "apps", testkit.Files{".keep": ""})
	}
	l.write(t, nil, l.Files(f))
	testkit.Git(t, "remote", "add", "origin", Address)
}

// Change commits the step from one fleet to another on the current branch.
func (l Layout) Change(t testing.TB, from, to Fleet) {
	t.Helper()
	l.write(t, l.Files(from), l.Files(to))
}

func (l Layout) write(t testing.TB, old, files testkit.Files) {
	t.Helper()
	for name := range old {
		if _, stays := files[name]; !stays {
			testkit.Remove(t, name)
			// Git has no empty directory. One that still holds a file stays.
			_ = os.Remove(testkit.In(t, path.Dir(name)))
		}
	}
	testkit.Write(t, files)
	if l.Bootstrap.IsSubmodule {
		testkit.Git(t, "-C", "apps", "add", "--all")
		if testkit.Git(t, "-C", "apps", "status", "--porcelain") != "" {
			testkit.Git(t, "-C", "apps", "commit", "--quiet", "--message=state")
		}
	}
	testkit.Commit(t)
}
