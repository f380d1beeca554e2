package snapshot_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
)

// otherKinds are those that a snapshot saves and the example lacks, with the fields in which users keep free text.
const otherKinds = `
apiVersion: cluster.x-k8s.io/v1beta1
kind: ClusterClass
metadata: {name: own, namespace: prod, annotations: {example.com/note: x}}
spec:
  variables:
  - name: agent
    schema:
      openAPIV3Schema:
        description: x
        example: {type: x}
        properties: {type: {default: x}, default: {default: x}, list: {items: {default: {name: x}}}}
  patches:
  - name: agent
    description: x
    enabledIf: x
    external: {settings: {name: x}}
    definitions: [{jsonPatches: [{value: {name: x, kind: x}}, {valueFrom: {template: x}}]}]
  workers: {machineDeployments: [{template: {metadata: {annotations: {example.com/note: x}}}}]}
---
apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata: {name: own, namespace: prod, annotations: {example.com/note: x}}
spec: {template: {metadata: {annotations: {example.com/note: x}}}}
---
apiVersion: run.tanzu.vmware.com/v1alpha3
kind: TanzuKubernetesCluster
metadata: {name: own, namespace: prod, annotations: {example.com/note: x}}
spec: {settings: {network: {trust: {additionalTrustedCAs: [{data: x}]}}}}
status: {conditions: [{message: x}]}
---
{apiVersion: cluster.x-k8s.io/v1beta1, kind: Machine, metadata: {name: own, namespace: prod}, status: {conditions: [{message: x}]}}
---
{apiVersion: cns.vmware.com/v1alpha1, kind: StoragePolicyQuota, metadata: {name: own, namespace: prod}, status: {total: [{note: x}]}}
---
{apiVersion: vmoperator.vmware.com/v1alpha2, kind: ClusterVirtualMachineImage, metadata: {name: own}, status: {note: x}}
---
{apiVersion: vmoperator.vmware.com/v1alpha2, kind: VirtualMachineClass, metadata: {name: own}, spec: {description: x}}
---
{apiVersion: addons.kubernetes.vmware.com/v1alpha1, kind: AddonInstall, metadata: {name: own, namespace: prod}, spec: {values: {a: x}}}
---
{apiVersion: addons.kubernetes.vmware.com/v1alpha1, kind: AddonConfig, metadata: {name: own, namespace: prod}, spec: {values: {a: x}}}
---
{apiVersion: addons.kubernetes.vmware.com/v1alpha1, kind: AddonRelease, metadata: {name: own}, spec: {description: x}}
`

const hush = "made-up-hush"

// plant puts a marker into every text, and a new field with one into every mapping. The marker tells its own place.
func plant(place string, value manifest.Value) manifest.Value {
	switch typed := value.(type) {
	case map[string]any:
		planted := map[string]any{"novel": hush + "(" + place + ".novel)"}
		for key, inner := range typed {
			planted[key] = plant(place+"."+key, inner)
		}
		return planted
	case []any:
		var planted []any
		for _, item := range typed {
			planted = append(planted, plant(place, item))
		}
		return planted
	case string:
		return hush + "(" + place + ")"
	}
	return value
}

func TestOnlyKnownFieldsOfAnyKindAreSaved(t *testing.T) {
	t.Parallel()
	s := NewSupervisor(t).Drop("ConfigMap", "CustomResourceDefinition").Add(otherKinds)
	for i, o := range s.Objects {
		planted := manifest.New(plant(o.GetKind(), o.Object), "")
		planted.SetGroupVersionKind(o.GroupVersionKind())
		planted.SetName(fmt.Sprint("object-", i))
		s.Objects[i] = planted
	}
	var saved []string
	for _, match := range regexp.MustCompile(hush+`\(([^)]*)\)`).FindAllStringSubmatch(exported(t, s), -1) {
		// Labels and the server's record of owners are plain by definition, whatever their keys.
		if !regexp.MustCompile(`\.(labels|matchLabels|managedFields)\.|\.metadata\.namespace$`).MatchString(match[1]) {
			saved = append(saved, match[1])
		}
	}
	slices.Sort(saved)
	Equal(t, slices.Compact(saved), strings.Fields(Read(t, "testdata/saved-fields.txt")))
}

func TestATemplateOfAnOwnClassKeepsOnlyItsLogic(t *testing.T) {
	const marker = cluster.Marker
	Table(t, map[string][2]string{
		"text between actions": {"join: hush {{ .token }}{{ if .a }} b{{ end }}", marker + "0;{{ .token }}{{ if .a }}" + marker + "2;{{ end }}"},
		"only logic":           {"{{ if .a }}true{{ end }}", "{{ if .a }}true{{ end }}"},
		"text in an action":    {`{{ default "hush" .token }}`, marker},
		"a raw text":           {"{{ `hush` }}", marker},
		"a comment":            {"{{/* hush */}}", marker},
	}, func(t *testing.T, test [2]string) {
		class := Objects(t, OwnClass)[0]
		path := Path("spec patches [own] enabledIf")
		class.Set(path, test[0])
		masked, _ := redact.Keep{}.Object(class, nil)
		Equal(t, masked.Text(path), test[1])
		kept, _ := redact.Keep{Names: []string{"mine"}}.Object(class, nil)
		Equal(t, kept.Text(path), test[0])
	})
}
