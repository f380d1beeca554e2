package merge

import (
	"errors"
	"strconv"

	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v4/merge"
	"sigs.k8s.io/structured-merge-diff/v4/typed"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// oneVersion lets every claim count as the same API version's: the keyed lists have the same paths in all.
type oneVersion struct{}

func (oneVersion) Convert(object *typed.TypedValue, _ fieldpath.APIVersion) (*typed.TypedValue, error) {
	return object, nil
}

func (oneVersion) IsMissingVersionError(error) bool { return false }

// ServerSide returns live as Argo CD's forced server-side apply of declared leaves
// it, before any webhook. Its managedFields are Argo CD's new claim alone. With
// migrate, client-side applies are absorbed first, as a sync does and a dry run does not.
func ServerSide(live, declared *manifest.Object, lists snapshot.Lists, migrate bool) (*manifest.Object, error) {
	owners, err := OwnersOf(live)
	if err != nil {
		return nil, err
	}
	const version = "any"
	managers, argoFields := fieldpath.ManagedFields{}, fieldpath.NewSet()
	for _, claim := range owners {
		isTakenOver := migrate && claim.IsAbsorbed()
		if claim.IsArgoApply() || isTakenOver {
			argoFields = argoFields.Union(claim.Fields)
		} else {
			managers[strconv.Itoa(claim.Index)] = fieldpath.NewVersionedSet(claim.Fields, version, claim.Applied)
		}
	}
	managers[argocd.Manager] = fieldpath.NewVersionedSet(argoFields, version, true)
	liveValue, liveErr := typedValue(live, declared, lists)
	declaredValue, declaredErr := typedValue(declared, declared, lists)
	if err := errors.Join(liveErr, declaredErr); err != nil {
		return nil, err
	}
	updater := (&merge.UpdaterBuilder{Converter: oneVersion{}, ReturnInputOnNoop: true}).BuildUpdater()
	result, managers, err := updater.Apply(liveValue, declaredValue, version, managers, argocd.Manager, true)
	if err != nil {
		return nil, declared.Errorf(nil, "server-side apply would fail")
	}
	after := live.WithContent(manifest.CopyValue(result.AsValue().Unstructured()))
	if status := manifest.At("status"); live.Has(status) {
		after.Set(status, manifest.CopyValue(live.Get(status)))
	}
	fields, err := FieldsValue(managers[argocd.Manager].Set())
	after.Set(ManagedFields, []any{map[string]any{
		"manager": argocd.Manager, "operation": "Apply", "apiVersion": declared.GetAPIVersion(), "fieldsType": "FieldsV1",
		"fieldsV1": fields,
	}})
	return after, err
}

// FieldsValue spells a set as fieldsV1.
func FieldsValue(set *fieldpath.Set) (manifest.Value, error) {
	data, err := set.ToJSON()
	if err != nil {
		return nil, err
	}
	fields, err := manifest.FromJSON(data, "")
	if err != nil {
		return nil, err
	}
	return fields.Object, nil
}

func typedValue(o, kind *manifest.Object, lists snapshot.Lists) (*typed.TypedValue, error) {
	parser, err := Parser(kind.GroupVersionKind(), lists)
	if err != nil {
		return nil, err
	}
	bare := manifest.New(map[string]any{}, o.File)
	for key, field := range o.Object {
		if key != "status" {
			bare.Object[key] = field
		}
	}
	if o.Has(ManagedFields) {
		bare.Object["metadata"] = manifest.CopyValue(o.Object["metadata"])
		bare.Remove(ManagedFields)
	}
	value, err := parser.Type(kind.GroupVersionKind()).FromUnstructured(bare.Object)
	if faults := (typed.ValidationErrors{}); errors.As(err, &faults) {
		// The message repeats the value, which may be secret.
		return nil, o.Errorf(nil, "%s does not have the shape that server-side apply needs", faults[0].Path)
	}
	return value, err
}

// ClientSide returns live as a client-side apply of declared leaves it: each list that differs is replaced whole.
func ClientSide(live, declared *manifest.Object) (*manifest.Object, error) {
	lastApplied := "{}"
	if applied := cluster.LastApplied(live); applied != nil {
		lastApplied = manifest.Compact(applied.Object)
	}
	data, err := jsonmergepatch.CreateThreeWayJSONMergePatch(
		[]byte(lastApplied),
		[]byte(manifest.Compact(declared.Object)),
		[]byte(manifest.Compact(live.Object)),
	)
	if err != nil {
		return nil, declared.Errorf(nil, "client-side apply would fail")
	}
	patch, err := manifest.FromJSON(data, "")
	if err != nil {
		return nil, err
	}
	return manifest.MergePatch(live, patch)
}
