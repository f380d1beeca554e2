package manifest

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode"

	goyaml "sigs.k8s.io/yaml/goyaml.v3"
)

// Encode writes objects as one YAML stream with sorted keys, and folds no line.
func Encode(objects []*Object) ([]byte, error) {
	var out bytes.Buffer
	for i, encoded := range InParallel(objects, encodeOne) {
		if encoded.err != nil {
			return nil, objects[i].Errorf(nil, "%v", encoded.err)
		}
		// Argo CD would take a stream that starts with a brace for JSON.
		if i > 0 || bytes.HasPrefix(encoded.data, []byte("{")) {
			out.WriteString("---\n")
		}
		out.Write(encoded.data)
	}
	return out.Bytes(), nil
}

type encoding struct {
	data []byte
	err  error
}

func encodeOne(o *Object) encoding {
	if needsJSON(o.Object) {
		return encoding{data: []byte(Compact(o.Object) + "\n")}
	}
	var out bytes.Buffer
	encoder := goyaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err := errors.Join(encoder.Encode(o.Object), encoder.Close())
	return encoding{out.Bytes(), err}
}

// needsJSON finds what the emitter gets wrong: it leaves a key named << bare, which is
// read back as a merge, and it cannot write a block of lines that starts with white space.
func needsJSON(value Value) bool {
	switch value := value.(type) {
	case string:
		return strings.Contains(value, "\n") && strings.TrimLeftFunc(value, unicode.IsSpace) != value
	case map[string]any:
		for key, item := range value {
			if key == "<<" || needsJSON(key) || needsJSON(item) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, needsJSON)
	}
	return false
}
