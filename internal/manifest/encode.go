package manifest

import (
	"bytes"
	"slices"

	goyaml "sigs.k8s.io/yaml/goyaml.v2"
)

// Encode writes objects as one YAML stream with sorted keys.
func Encode(objects []*Object) ([]byte, error) {
	type document struct {
		data []byte
		err  error
	}
	var out bytes.Buffer
	for i, encoded := range InParallel(objects, func(o *Object) (d document) {
		d.data, d.err = goyaml.Marshal(o.Object)
		return d
	}) {
		if encoded.err != nil {
			return nil, objects[i].Errorf(nil, "%v", encoded.err)
		}
		if bytes.Contains(encoded.data, []byte("<<:")) && hasMergeKey(objects[i].Object) {
			// The emitter leaves a key named << bare, and it would be read back as a merge.
			encoded.data = []byte(Compact(objects[i].Object) + "\n")
			out.WriteString("---\n")
		} else if i > 0 {
			out.WriteString("---\n")
		}
		out.Write(encoded.data)
	}
	return out.Bytes(), nil
}

func hasMergeKey(value Value) bool {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			if key == "<<" || hasMergeKey(item) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, hasMergeKey)
	}
	return false
}

func init() {
	// Folded lines make jq expressions and selectors hard to read and to search.
	goyaml.FutureLineWrap()
}
