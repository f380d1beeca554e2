package manifest

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode"

	goyaml "sigs.k8s.io/yaml/goyaml.v3"

	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
)

// Encode writes objects as one YAML stream with sorted keys, and folds no line.
func Encode(objects []*Object) ([]byte, error) {
	documents, err := parallel.TryMap(objects, encodeOne)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	for i, document := range documents {
		// Argo CD would take a stream that starts with a brace for JSON.
		if i > 0 || bytes.HasPrefix(document, []byte("{")) {
			out.WriteString("---\n")
		}
		out.Write(document)
	}
	return out.Bytes(), nil
}

func encodeOne(o *Object) ([]byte, error) {
	if needsJSON(o.Object) {
		return []byte(Compact(o.Object) + "\n"), nil
	}
	var out bytes.Buffer
	encoder := goyaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := errors.Join(encoder.Encode(o.Object), encoder.Close()); err != nil {
		return nil, o.Errorf(nil, "%v", err)
	}
	return out.Bytes(), nil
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
