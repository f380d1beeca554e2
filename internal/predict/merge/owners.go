package merge

import (
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/value"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// ManagedFields is where an object lists its managers.
var ManagedFields = manifest.At("metadata", "managedFields")

// FieldsPath is where an entry of managedFields lists its fields.
var FieldsPath = manifest.At("fieldsV1")

// Claim is one entry of managedFields.
type Claim struct {
	Manager string
	// Applied is set for a server-side apply.
	Applied bool
	// Index is the entry's place in the live object.
	Index  int
	Fields *fieldpath.Set
}

// IsArgoApply reports whether the claim is that of Argo CD's server-side syncs.
func (c Claim) IsArgoApply() bool { return c.Manager == argocd.Manager && c.Applied }

// IsPerson reports whether the manager is a tool with which people edit objects.
func (c Claim) IsPerson() bool {
	return slices.ContainsFunc([]string{"kubectl", "k9s", "helm", "terraform", "mozilla", "argocd-server", "node-fetch"},
		func(tool string) bool { return strings.HasPrefix(strings.ToLower(c.Manager), tool) })
}

// IsAbsorbed reports whether Argo CD's first server-side sync takes the claim over,
// as its kubectl does with a client-side apply, and then deletes what Git lacks.
func (c Claim) IsAbsorbed() bool {
	return !c.Applied && c.Fields.Has(FieldPath(cluster.Annotations.Field(cluster.AnnotationLastApplied)))
}

// Owners are the claims on an object, without those on its status. kubectl leaves
// them out unless told otherwise, so there may be none.
type Owners []Claim

// OwnersOf reads a live object's managedFields.
func OwnersOf(live *manifest.Object) (Owners, error) {
	var owners Owners
	for i, item := range live.List(ManagedFields) {
		entry := manifest.New(item, live.File)
		if entry.Text(manifest.At("subresource")) == "status" || !entry.Has(FieldsPath) {
			continue
		}
		claim := Claim{
			Manager: entry.Text(manifest.At("manager")), Applied: entry.Text(manifest.At("operation")) == "Apply",
			Index: i, Fields: fieldpath.NewSet(),
		}
		if err := claim.Fields.FromJSON(strings.NewReader(manifest.Compact(entry.Get(FieldsPath)))); err != nil {
			return nil, live.Errorf(ManagedFields, "the managedFields of %q cannot be read: %v", claim.Manager, err)
		}
		owners = append(owners, claim)
	}
	return owners, nil
}

// FieldPath spells a path as managedFields do.
func FieldPath(path manifest.Path) fieldpath.Path {
	elements := make(fieldpath.Path, len(path))
	for i, step := range path {
		if step.By == "" {
			elements[i] = fieldpath.PathElement{FieldName: &step.Field}
		} else {
			elements[i] = fieldpath.PathElement{Key: &value.FieldList{{Name: step.By, Value: value.NewValueInterface(step.Is)}}}
		}
	}
	return elements
}

// PathOf is the reverse of FieldPath. It stops at a step that a Path cannot spell.
func PathOf(elements fieldpath.Path) manifest.Path {
	var path manifest.Path
	for _, element := range elements {
		switch {
		case element.FieldName != nil:
			path = append(path, manifest.Step{Field: *element.FieldName})
		case element.Key != nil && len(*element.Key) == 1 && (*element.Key)[0].Value.IsString():
			path = append(path, manifest.Step{By: (*element.Key)[0].Name, Is: (*element.Key)[0].Value.AsString()})
		default:
			return path
		}
	}
	return path
}

// Covers reports whether the claim is on the field, on something in it, or on an atomic list around it.
func (c Claim) Covers(path manifest.Path) bool {
	set := c.Fields
	for i, element := range FieldPath(path) {
		children, hasChildren := set.Children.Get(element)
		isMember := set.Members.Has(element)
		if i == len(path)-1 {
			return isMember || hasChildren
		}
		if !hasChildren {
			_, _, inVariable := cluster.SplitVariable(path[:i+1])
			// Outside a variable's value, a bare claim on a list is one on the list's existence.
			isAtomicList := inVariable || !path.Within(cluster.Topology)
			return isMember && path[i+1].By != "" && isAtomicList
		}
		set = children
	}
	return false
}

// On returns the claims that cover a field.
func (o Owners) On(path manifest.Path) Owners {
	return slices.DeleteFunc(slices.Clone(o), func(c Claim) bool { return !c.Covers(path) })
}

// HasArgo reports whether one of the claims is Argo CD's.
func (o Owners) HasArgo() bool {
	return slices.ContainsFunc(o, func(c Claim) bool { return c.Manager == argocd.Manager })
}

// Others names the managers other than Argo CD.
func (o Owners) Others() []string {
	var names []string
	for _, claim := range o {
		if claim.Manager != argocd.Manager && !slices.Contains(names, claim.Manager) {
			names = append(names, claim.Manager)
		}
	}
	return names
}

// Leftovers names the managers that share declared fields with Argo CD, and so block their removal.
func (o Owners) Leftovers(declared *cluster.Cluster) []string {
	var sharing Owners
	paths := []manifest.Path{}
	for _, name := range declared.VariableNames(cluster.Variables) {
		paths = append(paths, cluster.Variables.Named(name))
	}
	for _, group := range declared.Groups()[1:] {
		paths = append(paths, group.Path)
	}
	for _, claim := range o {
		if !claim.IsAbsorbed() && slices.ContainsFunc(paths, claim.Covers) {
			sharing = append(sharing, claim)
		}
	}
	return sharing.Others()
}

// Relabel gives an object and its claims another API version, as the API server does. The paths that matter are the same in every
// version.
func Relabel(o *manifest.Object, apiVersion string) {
	o.SetAPIVersion(apiVersion)
	for _, entry := range o.List(ManagedFields) {
		manifest.New(entry, "").SetAPIVersion(apiVersion)
	}
}

// isController reports whether the manager only adds to a Cluster that another has made. The
// manager of a retired TKC has a controller's name too, but it holds what the user wrote.
func (c Claim) isController() bool {
	isAuthor := slices.ContainsFunc([]manifest.Path{cluster.VersionPath, cluster.Pools, cluster.Network}, c.Covers)
	return c.Manager != argocd.Manager && c.Manager != "before-first-apply" && !c.IsPerson() && !c.IsAbsorbed() && !isAuthor
}

// Writer says who put a field into the live Cluster. Its claims tell of a label, an
// annotation and a whole variable, and the table of the rest.
func (o Owners) Writer(path manifest.Path) cluster.Writer {
	listed := cluster.Describe(path).Writer
	isInMetadata := path.Within(cluster.Annotations) || path.Within(cluster.Labels)
	isKey := len(path) == 3 && isInMetadata
	isVariable := len(path) == len(cluster.Variables)+1 && path.Within(cluster.Variables)
	isForTheTable := !isKey && !isVariable
	if listed != cluster.WrittenByUser || isForTheTable {
		return listed
	}
	claims := o.On(path)
	isUsers := func(c Claim) bool {
		// A script that sets a variable acts for the user, whatever it is called.
		isByScript := isVariable && c.Manager != "manager"
		return !c.isController() || isByScript
	}
	if len(claims) == 0 || slices.ContainsFunc(claims, isUsers) {
		return cluster.WrittenByUser
	}
	return cluster.WrittenBySupervisor
}

// OwnsWhole reports whether a manager holds the mapping at path as one value, and not key by key.
func (o Owners) OwnsWhole(path manifest.Path) bool {
	return slices.ContainsFunc(o, func(c Claim) bool {
		inside := c.Fields
		for _, element := range FieldPath(path) {
			inside = inside.WithPrefix(element)
		}
		return c.Fields.Has(FieldPath(path)) && inside.Empty()
	})
}
