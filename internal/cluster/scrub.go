package cluster

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/manifest"
)

// assignment is a key and its value in text that is not parsed, such as Helm values in a string.
var assignment = regexp.MustCompile(`([\w.-]+)(\\?["']?(?::[ \t]+|=))([^\s{\[|>][^\r\n]*)`)

// Scrub hides the secrets of these objects in free text: a diff, or the API server's message.
func Scrub(text string, objects ...*manifest.Object) string {
	var secrets []string
	for _, o := range objects {
		if o != nil {
			secrets = appendSecrets(secrets, o.Object, Redact(nil, o.Object))
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	for _, secret := range slices.Compact(secrets) {
		text = strings.ReplaceAll(text, secret, Marker)
	}
	return RedactText(scrubAssignments(text))
}

func scrubAssignments(text string) string {
	return assignment.ReplaceAllStringFunc(text, func(match string) string {
		parts := assignment.FindStringSubmatch(match)
		if isSecretName(parts[1]) && !strings.Contains(parts[3], Marker) {
			return parts[1] + parts[2] + Marker
		}
		return parts[1] + parts[2] + scrubAssignments(parts[3])
	})
}

// appendSecrets adds each word of what Redact hid, since a file may fold or escape the value.
func appendSecrets(secrets []string, value, redacted manifest.Value) []string {
	const shortest = 4
	switch typed := value.(type) {
	case map[string]any:
		for key, inner := range typed {
			counterpart, _ := manifest.At(key).Lookup(redacted)
			secrets = appendSecrets(secrets, inner, counterpart)
		}
	case []any:
		counterparts, _ := redacted.([]any)
		for i, item := range typed {
			secrets = appendSecrets(secrets, item, counterparts[i])
		}
	default:
		if text, _ := manifest.Scalar(value); redacted == Marker && text != Marker {
			for _, word := range append(strings.Fields(text), text) {
				if len(word) >= shortest {
					secrets = append(secrets, word, strings.Trim(manifest.Compact(word), `"`))
				}
			}
		}
	}
	return secrets
}
