package schema

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// unreadable takes the place of a hidden value for CEL. It fits no type, so a rule that reads it
// fails with unreadableError, and a rule on its neighbours gives its true answer.
type unreadable struct{}

const unreadableError = "invalid data, expected"

// isHidden reports whether a snapshot has put its marker into this very value.
func isHidden(value manifest.Value) bool {
	text, isText := value.(string)
	return isText && cluster.HasMarker(text)
}

// withUnreadable returns a copy of the value in which each hidden value is unreadable.
func withUnreadable(value manifest.Value) manifest.Value {
	return manifest.ReplaceTexts(nil, value, func(_ manifest.Path, text string) manifest.Value {
		if isHidden(text) {
			return unreadable{}
		}
		return text
	})
}

// restsOnHidden reports whether an error about a value might go away if its hidden parts were known.
// A count of keys or items would not.
func restsOnHidden(value manifest.Value, err *field.Error) bool {
	comparesParts := err.Type == field.ErrorTypeDuplicate || err.Type == field.ErrorTypeNotSupported ||
		combinationFault.MatchString(err.Detail)
	return strings.Contains(err.Detail, unreadableError) || comparesParts && cluster.HasMarker(value)
}
