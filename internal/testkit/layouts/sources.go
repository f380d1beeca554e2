package layouts

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/google/go-jsonnet"

	"github.com/vks-cmp/vks-cmp/internal/testkit"
)

// Address is that of the generated repository.
const Address = "https://git.example.com/fleet.git"

// Source is a way to write Clusters. Each Cluster has a directory clusters/NAME.
type Source struct {
	Name  string
	files func(Fleet) testkit.Files
	// spec is the lines of an Application's spec that name its sources. NAME stands for the Cluster's.
	spec string
	// render runs the plain tool in a checkout.
	render func(root, name string) ([]byte, error)
}

const (
	ownRepository = "repoURL: '" + Address + "', targetRevision: main"
	ownDirectory  = "source: {" + ownRepository + ", path: 'clusters/NAME'}"
)

// Sources are all the types.
var Sources = []Source{
	{"directory", plainFiles, ownDirectory, readFile},
	{"overlays", overlayFiles, ownDirectory, kustomizeBuild},
	{"components", componentFiles, ownDirectory, kustomizeBuild},
	{"chart", chartFiles, "source: {" + ownRepository + ", path: chart, helm: {valueFiles: ['../clusters/NAME/values.yaml']}}", helmTemplate},
	{
		"$values",
		chartFiles,
		"sources: [{" + ownRepository + ", path: chart, helm: {valueFiles: ['$values/clusters/NAME/values.yaml']}}, " +
			"{" + ownRepository + ", ref: values}]",
		helmTemplate,
	},
	{"Jsonnet", jsonnetFiles, ownDirectory, evaluateJsonnet},
	{"plugin", overlayFiles, "source: {" + ownRepository + ", path: 'clusters/NAME', plugin: {name: vks-cmp}}", kustomizeBuild},
}

func plainFiles(f Fleet) testkit.Files {
	files := testkit.Files{}
	for _, c := range f.Clusters {
		files["clusters/"+c.Name+"/cluster.yaml"] = manifestOf(c.Name, f.Version, cmp.Or(c.VMClass, f.VMClass), strconv.Itoa(c.Workers))
	}
	return files
}

const (
	patchStart   = "patches:\n- target: {kind: Cluster}\n  patch: |-\n"
	vmClassField = "/spec/topology/variables/0/value"
)

func replacement(path string, value any) string {
	return fmt.Sprintf("    - {op: replace, path: %s, value: %v}\n", path, value)
}

func ownPatch(c Member) string {
	return patchStart + replacement("/metadata/name", c.Name) + replacement("/spec/topology/workers/machineDeployments/0/replicas", c.Workers)
}

func overlayFiles(f Fleet) testkit.Files {
	files := testkit.Files{
		"base/kustomization.yaml": "resources: [cluster.yaml]\n",
		"base/cluster.yaml":       manifestOf("cluster", f.Version, f.VMClass, "1"),
	}
	for _, c := range f.Clusters {
		text := "resources: [../../base]\n" + ownPatch(c)
		if c.VMClass != "" {
			text += replacement(vmClassField, c.VMClass)
		}
		files["clusters/"+c.Name+"/kustomization.yaml"] = text
	}
	return files
}

func componentFiles(f Fleet) testkit.Files {
	const component = "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n" + patchStart
	files := testkit.Files{
		"base/kustomization.yaml": "resources: [cluster.yaml]\n",
		"base/cluster.yaml":       manifestOf("cluster", "v1.30.0", "none", "1"),
		"components/defaults/kustomization.yaml": component + replacement("/spec/topology/version", f.Version) +
			replacement(vmClassField, f.VMClass),
	}
	for _, c := range f.Clusters {
		components := "../../components/defaults"
		if c.VMClass != "" {
			components += ", ../../components/" + c.VMClass
			files["components/"+c.VMClass+"/kustomization.yaml"] = component + replacement(vmClassField, c.VMClass)
		}
		files["clusters/"+c.Name+"/kustomization.yaml"] = "resources: [../../base]\ncomponents: [" + components + "]\n" + ownPatch(c)
	}
	return files
}

func chartFiles(f Fleet) testkit.Files {
	files := testkit.Files{
		"chart/Chart.yaml":  "apiVersion: v2\nname: cluster\nversion: 1.0.0\n",
		"chart/values.yaml": fmt.Sprintf("name: cluster\nworkers: 1\nversion: %s\nvmClass: %s\n", f.Version, f.VMClass),
		"chart/templates/cluster.yaml": manifestOf(
			"{{ .Values.name }}", "{{ .Values.version }}", "{{ .Values.vmClass }}", "{{ .Values.workers }}"),
	}
	for _, c := range f.Clusters {
		text := fmt.Sprintf("name: %s\nworkers: %d\n", c.Name, c.Workers)
		if c.VMClass != "" {
			text += "vmClass: " + c.VMClass + "\n"
		}
		files["clusters/"+c.Name+"/values.yaml"] = text
	}
	return files
}

func jsonnetFiles(f Fleet) testkit.Files {
	files := testkit.Files{
		"lib/cluster.txt": manifestOf("%(name)s", "%(version)s", "%(vmClass)s", "%(workers)d"),
		"lib/cluster.libsonnet": fmt.Sprintf(
			"function(own) std.parseYaml((importstr 'cluster.txt') %% ({version: %q, vmClass: %q} + own))\n", f.Version, f.VMClass),
	}
	for _, c := range f.Clusters {
		own := fmt.Sprintf("name: %q, workers: %d", c.Name, c.Workers)
		if c.VMClass != "" {
			own += fmt.Sprintf(", vmClass: %q", c.VMClass)
		}
		files["clusters/"+c.Name+"/main.jsonnet"] = "(import '../../lib/cluster.libsonnet')({" + own + "})\n"
	}
	return files
}

func readFile(root, name string) ([]byte, error) {
	return os.ReadFile(filepath.Join(root, "clusters", name, "cluster.yaml"))
}

func kustomizeBuild(root, name string) ([]byte, error) {
	return exec.Command("kustomize", "build", filepath.Join(root, "clusters", name)).Output()
}

func helmTemplate(root, name string) ([]byte, error) {
	// Helm would split an absolute path at the commas in a test's name.
	command := exec.Command("helm", "template", "chart", "--values", "clusters/"+name+"/values.yaml")
	command.Dir = root
	return command.Output()
}

func evaluateJsonnet(root, name string) ([]byte, error) {
	text, err := jsonnet.MakeVM().EvaluateFile(filepath.Join(root, "clusters", name, "main.jsonnet"))
	return []byte(text), err
}

// Render returns, by name, what the plain tool prints for each Cluster of a checkout.
func (s Source) Render(root string) (map[string]string, error) {
	entries, err := os.ReadDir(filepath.Join(root, "clusters"))
	rendered := map[string]string{}
	for _, entry := range entries {
		output, fault := s.render(root, entry.Name())
		rendered[entry.Name()], err = string(output), errors.Join(err, fault)
	}
	return rendered, err
}
