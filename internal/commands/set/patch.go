package set

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// ReadPatch reads a part of a Cluster, or of a node group.
func ReadPatch(path string, isForPool bool) (map[string]any, error) {
	data, err := manifest.ReadFile(path, manifest.MaxManifestBytes)
	if err != nil {
		return nil, err
	}
	file, err := manifest.Parse(path, data)
	if err != nil {
		return nil, err
	}
	if len(file.Documents) != 1 || len(file.Documents[0].Object(path).Object) == 0 {
		return nil, &manifest.Error{File: path, Line: 1, Message: "must be one YAML mapping"}
	}
	patch := file.Documents[0].Object(path)
	switch {
	case isForPool && (patch.Has(cluster.Spec) || patch.Has(manifest.At("name"))):
		return nil, &manifest.Error{File: path, Line: 1, Message: "with --pool, a patch has the fields of a pool, and not its name"}
	case isForPool:
		return patch.Object, nil
	case patch.GetName()+patch.GetNamespace() != "":
		return nil, patch.FaultAt(cluster.Metadata, "a patch names no Cluster; choose those with --cluster")
	}
	for _, key := range manifest.Keys(patch.Object) {
		isKnown := slices.Contains([]string{"apiVersion", "metadata", "spec"}, key) || (key == "kind" && patch.GetKind() == "Cluster")
		if !isKnown {
			return nil, patch.FaultAt(manifest.At(key), "a patch of a Cluster has only metadata and spec")
		}
	}
	return patch.Pick("metadata", "spec").Object, nil
}

// merge does what a server-side apply does: mappings merge by key, variables and pools by name, and any other list is replaced.
// null removes a key, and a variable whose value it is.
func merge(o *manifest.Object, at manifest.Path, patch manifest.Value) {
	fields, isMapping := patch.(map[string]any)
	items, isList := patch.([]any)
	_, inner, isVariable := cluster.SplitVariable(at)
	value, hasValue := fields["value"]
	isItemOfVariables := isVariable && len(inner) == 0 && at[len(at)-1].By != ""
	switch {
	case patch == nil, isItemOfVariables && hasValue && value == nil:
		o.Prune(at)
	case isMapping && len(fields) > 0:
		for _, key := range manifest.Keys(fields) {
			merge(o, at.Field(key), fields[key])
		}
	case isMapping && o.Has(at):
	case isList && !isVariable && isKeyedByName(at, items):
		for _, item := range items {
			merge(o, at.Named(manifest.New(item, "").Text(manifest.At("name"))), item)
		}
	default:
		o.Set(at, manifest.CopyValue(patch))
	}
}

func isKeyedByName(list manifest.Path, items []any) bool {
	lacksName := func(item any) bool { return manifest.New(item, "").Text(manifest.At("name")) == "" }
	isKeyed := slices.Contains([]string{"machineDeployments", "overrides", "variables"}, list[len(list)-1].Field)
	return isKeyed && !slices.ContainsFunc(items, lacksName)
}
