package standin

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
)

const (
	labelRelease = "run.tanzu.vmware.com/tkr"
	labelImage   = "run.tanzu.vmware.com/os-image"
	// PublicNamespace holds the classes.
	PublicNamespace = "vmware-system-vks-public"
	// LegacyClass gets TKR_DATA and the other injected variables. RebasedFrom is moved to RebasedTo.
	LegacyClass = "builtin-generic-v3.1.0"
	RebasedFrom = "builtin-generic-v3.2.0"
	RebasedTo   = "builtin-generic-v3.3.0"
	// CurrentClass is of the new generation. So is NewestClass, to which an upgrade to Kubernetes 1.33 moves a Cluster.
	CurrentClass = "builtin-generic-v3.4.0"
	NewestClass  = "builtin-generic-v3.5.0"
	// Surprise is an annotation that asks for a write which the product has never seen: "list" or "stamp".
	Surprise = "standin.test/surprise"
	// EncryptionKey starts the injected secret.
	EncryptionKey = "c3RhbmQtaW4tYWVzLWtleQ"
)

//nolint:staticcheck // The Supervisor's words.
var errUnresolved = errors.New("Could not resolve KR/OSImage. Missing compatible KR/OSImage for the cluster")

// variables is a list of variables inside a mapping.
type variables struct {
	parent map[string]any
	fields []string
}

func (v variables) get(name string) map[string]any {
	for _, variable := range mappings(v.parent, v.fields...) {
		if variable["name"] == name {
			return variable
		}
	}
	return nil
}

// set removes the variable for a nil value.
func (v variables) set(name string, value any) {
	list := at[[]any](v.parent, v.fields...)
	switch existing := v.get(name); {
	case existing != nil && value != nil:
		existing["value"] = value
		return
	case existing != nil:
		list = slices.DeleteFunc(list, func(item any) bool { return reflect.DeepEqual(item, any(existing)) })
	case value != nil:
		list = append(list, map[string]any{"name": name, "value": value})
	}
	if len(list) > 0 {
		_ = unstructured.SetNestedSlice(v.parent, list, v.fields...)
	} else {
		delete(v.parent, v.fields[0])
	}
}

func (v variables) tkrData() map[string]any { return at[map[string]any](v.get("TKR_DATA"), "value") }

// Mutate changes a Cluster as the Supervisor's webhooks would, for a field manager's request. old is nil on creation.
func (c Catalog) Mutate(cluster, old *unstructured.Unstructured, manager string) error {
	topology := at[map[string]any](cluster.Object, "spec", "topology")
	if topology == nil || cluster.GetDeletionTimestamp() != nil || at[bool](cluster.Object, "spec", "paused") {
		return nil
	}
	class := placeClass(cluster, old)
	legacy := class == LegacyClass
	if legacy && strings.HasPrefix(text(topology, "version"), "v1.33") {
		return errors.New("the class does not support this version")
	}
	if class == NewestClass {
		convert(topology)
	}
	if err := c.resolve(cluster, topology, legacy); err != nil {
		return err
	}
	top := variables{topology, []string{"variables"}}
	injected := map[string]any{
		"clusterEncryptionConfigYaml": EncryptionKey + cluster.GetName(),
		"user": map[string]any{
			"passwordSecret":   map[string]any{"name": cluster.GetName() + "-ssh-password-hashed", "key": "ssh-passwordkey"},
			"sshAuthorizedKey": "ssh-rsa AAAA" + cluster.GetName(),
		},
	}
	for _, name := range slices.Sorted(maps.Keys(injected)) {
		if legacy && top.get(name) == nil {
			top.set(name, injected[name])
		}
	}
	switch cluster.GetAnnotations()[Surprise] {
	case "list":
		trust := variables{at[map[string]any](top.get("trust"), "value"), []string{"additionalTrustedCAs"}}
		if trust.get("supervisor-ca") == nil {
			trust.set("supervisor-ca", "injected")
		}
	case "stamp":
		// Not for the controllers' writes, which would then never end.
		if manager == "argocd-controller" {
			stamp := labels.Set{"standin.test/admitted-at": time.Now().Format(time.RFC3339Nano)}
			cluster.SetAnnotations(labels.Merge(cluster.GetAnnotations(), stamp))
		}
	}
	return nil
}

func placeClass(cluster, old *unstructured.Unstructured) string {
	name, namespace := []string{"spec", "topology", "class"}, []string{"spec", "topology", "classNamespace"}
	if strings.HasSuffix(cluster.GetAPIVersion(), "v1beta2") {
		name, namespace = []string{"spec", "topology", "classRef", "name"}, []string{"spec", "topology", "classRef", "namespace"}
	}
	class := text(cluster.Object, name...)
	_, skips := cluster.GetAnnotations()["kubernetes.vmware.com/skip-auto-cc-rebase"]
	liveClass := ""
	if old != nil {
		liveClass = text(old.Object, name...)
	}
	rebasedOnCreate := old == nil && !skips
	rebased := rebasedOnCreate || liveClass == RebasedTo
	if class == RebasedFrom && rebased {
		class = RebasedTo
	}
	reaches133 := strings.HasPrefix(text(cluster.Object, "spec", "topology", "version"), "v1.33")
	rebasedByVersion := reaches133 && !skips
	rebasedToNewest := rebasedByVersion || liveClass == NewestClass
	if strings.HasPrefix(class, "builtin-generic-") && class < NewestClass && rebasedToNewest {
		class = NewestClass
	}
	_ = unstructured.SetNestedField(cluster.Object, class, name...)
	_ = unstructured.SetNestedField(cluster.Object, cmp.Or(text(cluster.Object, namespace...), PublicNamespace), namespace...)
	return class
}

// convert moves ntp to its new place, and drops what only the legacy class has.
func convert(topology map[string]any) {
	top := variables{topology, []string{"variables"}}
	if server := text(top.get("ntp"), "value"); server != "" && top.get("osConfiguration") == nil {
		top.set("osConfiguration", map[string]any{"ntp": map[string]any{"servers": []any{server}}})
	}
	for _, name := range []string{"ntp", "user", "clusterEncryptionConfigYaml", "TKR_DATA"} {
		top.set(name, nil)
	}
	for _, pool := range mappings(topology, "workers", "machineDeployments") {
		variables{pool, []string{"variables", "overrides"}}.set("TKR_DATA", nil)
	}
}

func (c Catalog) resolve(cluster *unstructured.Unstructured, topology map[string]any, legacy bool) error {
	groups := append([]map[string]any{at[map[string]any](topology, "controlPlane")}, mappings(topology, "workers", "machineDeployments")...)
	selectors := make([]labels.Selector, len(groups))
	for i, group := range groups {
		spelled, own := at[map[string]any](group, "metadata", "annotations")["run.tanzu.vmware.com/resolve-os-image"].(string)
		if !own {
			spelled = "os-name=photon"
		}
		var err error
		if selectors[i], err = labels.Parse(spelled); err != nil {
			return err
		}
	}
	top, version := variables{topology, []string{"variables"}}, text(topology, "version")

	// A group is left alone while the recorded release fits, and its selector matches the control plane's image.
	chosen, recorded := c.named(cluster.GetLabels()[labelRelease])
	current := slices.IndexFunc(chosen.images, func(i image) bool {
		isRecorded := i.name == text(top.tkrData(), chosen.kubernetes, "labels", labelImage)
		isSelected := !legacy && selectors[0].Matches(i.all)
		return isRecorded || isSelected
	})
	settled := func(selector labels.Selector) bool {
		return recorded && chosen.answers(version) && current >= 0 && selector.Matches(chosen.images[current].all)
	}
	skipped := make([]bool, len(groups))
	for i, selector := range selectors {
		skipped[i] = settled(selector) && settled(selectors[0])
	}
	if !skipped[0] {
		var found bool
		if chosen, found = c.newest(version, selectors); !found {
			return errUnresolved
		}
	}
	topology["version"] = chosen.kubernetes
	cluster.SetLabels(labels.Merge(cluster.GetLabels(), labels.Set{labelRelease: chosen.name}))
	for i, group := range groups {
		images := chosen.matching(selectors[i])
		switch {
		case skipped[i]:
		case len(images) != 1:
			return errUnresolved
		case legacy && i == 0:
			top.set("TKR_DATA", with(top.tkrData(), chosen, images[0]))
		case legacy:
			overrides := variables{group, []string{"variables", "overrides"}}
			data := overrides.tkrData()
			if data == nil {
				data = top.tkrData()
			}
			if data = with(data, chosen, images[0]); reflect.DeepEqual(data, top.tkrData()) {
				overrides.set("TKR_DATA", nil)
			} else {
				overrides.set("TKR_DATA", data)
			}
		}
	}
	return nil
}

func with(data map[string]any, r release, i image) map[string]any {
	extended := map[string]any{}
	maps.Copy(extended, data)
	extended[r.kubernetes] = r.entry(i)
	return extended
}
