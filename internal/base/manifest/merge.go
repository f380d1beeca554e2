package manifest

import jsonpatch "github.com/evanphx/json-patch"

// MergePatch applies a JSON merge patch: mappings merge, and lists are replaced whole.
func MergePatch(base, patch *Object) (*Object, error) {
	data, err := jsonpatch.MergePatch([]byte(Compact(base.Object)), []byte(Compact(patch.Object)))
	if err != nil {
		return nil, err
	}
	return FromJSON(data, base.File)
}

// CreateMergePatch is the reverse of MergePatch.
func CreateMergePatch(before, after *Object) (*Object, error) {
	data, err := jsonpatch.CreateMergePatch([]byte(Compact(before.Object)), []byte(Compact(after.Object)))
	if err != nil {
		return nil, err
	}
	return FromJSON(data, before.File)
}
