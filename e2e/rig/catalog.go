package rig

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/vks-cmp/vks-cmp/e2e/standin"
)

// The releases of the Catalog. Release131 and Release131Newer share a Kubernetes version.
const (
	Release130      = "v1.30.8+vmware.1-fips-vkr.1"
	Release131      = "v1.31.4+vmware.1-fips-vkr.1"
	Release131Newer = "v1.31.4+vmware.1-fips-vkr.3"
	Release132      = "v1.32.3+vmware.1-fips-vkr.2"
	// Release133 has a second Ubuntu image, and is past the legacy class's end.
	Release133 = "v1.33.1+vmware.1-fips-vkr.2"
)

// Image names a release's image for "photon" or "ubuntu".
func Image(release, osName string) string {
	return "vmi-" + osName + "-" + strings.NewReplacer("v1.", "", "+vmware.1-fips-vkr.", "r", ".", "").Replace(release)
}

// Catalog is the releases, each with a Photon and an Ubuntu image.
func Catalog() (objects []*unstructured.Unstructured) {
	for _, release := range []string{Release130, Release131, Release131Newer, Release132, Release133} {
		kubernetes, _, _ := strings.Cut(release, "-vkr")
		systems := map[string]string{"photon": "5", "ubuntu": "22.04"}
		if release == Release133 {
			systems["ubuntu24"] = "24.04"
		}
		var images []string
		for _, system := range slices.Sorted(maps.Keys(systems)) {
			images = append(images, "{name: "+Image(release, system)+"}")
		}
		objects = append(objects, Parse(fmt.Sprintf(`
apiVersion: run.tanzu.vmware.com/v1alpha3
kind: TanzuKubernetesRelease
metadata: {name: %s}
spec: {version: %s, kubernetes: {version: %s, imageRepository: registry.test/vmware.io}, osImages: [%s]}
`, strings.ReplaceAll(release, "+", "---"), release, kubernetes, strings.Join(images, ", ")))...)
		for osName, osVersion := range systems {
			objects = append(objects, Parse(fmt.Sprintf(`
apiVersion: run.tanzu.vmware.com/v1alpha3
kind: OSImage
metadata: {name: %[1]s, labels: {name: %[1]s}}
spec: {kubernetesVersion: %[2]s, image: {type: vmi, ref: {name: %[1]s}}, os: {type: linux, arch: amd64, name: %[3]s, version: %[4]q}}
`, Image(release, osName), kubernetes, strings.TrimSuffix(osName, "24"), osVersion))...)
		}
	}
	return objects
}

var classNames = []string{standin.LegacyClass, standin.RebasedFrom, standin.RebasedTo}

// classes are the templates and the legacy class of class.yaml, and newer classes without what only that one has.
func classes() []*unstructured.Unstructured {
	objects := Parse(classTemplate)
	legacy := objects[len(objects)-1]
	for _, name := range classNames[1:] {
		class := legacy.DeepCopy()
		class.SetName(name)
		for _, list := range []string{"variables", "patches"} {
			items, _, _ := unstructured.NestedSlice(class.Object, "spec", list)
			_ = unstructured.SetNestedSlice(class.Object, slices.DeleteFunc(items, func(item any) bool {
				fields, _ := item.(map[string]any)
				return slices.Contains([]any{"TKR_DATA", "user", "clusterEncryptionConfigYaml", "image", "encryption"}, fields["name"])
			}), "spec", list)
		}
		objects = append(objects, class)
	}
	for _, name := range []string{standin.CurrentClass, standin.NewestClass} {
		class, own := objects[len(objects)-1].DeepCopy(), Parse(currentClass)[0]
		class.SetName(name)
		variables, _, _ := unstructured.NestedSlice(own.Object, "spec", "variables")
		added, _, _ := unstructured.NestedSlice(own.Object, "spec", "patches")
		patches, _, _ := unstructured.NestedSlice(class.Object, "spec", "patches")
		patches = slices.DeleteFunc(patches, func(item any) bool {
			fields, _ := item.(map[string]any)
			return fields["name"] == "time" || fields["name"] == "system"
		})
		_ = unstructured.SetNestedSlice(class.Object, variables, "spec", "variables")
		_ = unstructured.SetNestedSlice(class.Object, append(patches, added...), "spec", "patches")
		objects = append(objects, class)
	}
	legacy.SetLabels(map[string]string{"kubernetes.vmware.com/max-version-supported": "v1.32"})
	objects[len(objects)-1].SetLabels(map[string]string{"kubernetes.vmware.com/min-version-supported": "v1.33"})
	for _, o := range objects {
		o.SetNamespace(standin.PublicNamespace)
	}
	return objects
}

// Templates are those that each class refers to.
func Templates() []*unstructured.Unstructured {
	return slices.DeleteFunc(Parse(classTemplate), func(o *unstructured.Unstructured) bool { return o.GetKind() == "ClusterClass" })
}

// AwaitClasses waits until Cluster API has read the variables of a namespace's classes.
func (r *Rig) AwaitClasses(ctx context.Context, namespace string) error {
	return Until(ctx, func() error {
		classes, err := r.List(ctx, "cluster.x-k8s.io/v1beta2", "ClusterClass", namespace)
		for _, class := range classes {
			if Condition(&class, "VariablesReady").Status != "True" {
				return fmt.Errorf("class %s is not reconciled: %v", class.GetName(), class.Object["status"])
			}
		}
		return err
	})
}
