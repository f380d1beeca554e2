package cluster

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/manifest"
)

// Marker stands for a secret in a snapshot or a report.
const Marker = "<redacted by vks-cmp>"

var (
	// secretName matches the names under which custom classes keep secrets too.
	secretName = regexp.MustCompile(`(?i)passw(or)?d|passphrase|^pass$|token$|secret$|credential|(private|secret|access|api|authorized|encryption|licen[sc]e|ssh|tls)[-_.]?keys?$`)
	// referenceName matches the fields that only point to a Secret.
	referenceName = regexp.MustCompile(`^(name|namespace|key|.*Name|.*Ref)$`)
	urlCredential = regexp.MustCompile(`(://|^)([^\s/@:]*:[^\s]*|[^\s/@:]+)@([\w.\[-])`)
	privateKey    = regexp.MustCompile(`-----BEGIN [A-Z ]*PRIVATE KEY`)
)

// secretNames caches secretName's answers: a fleet repeats a few names very often.
var secretNames sync.Map

func isSecretName(name string) bool {
	answer, known := secretNames.Load(name)
	if !known {
		answer = secretName.MatchString(name)
		secretNames.Store(name, answer)
	}
	return answer == true
}

// Redact returns a copy of the value found at path with each secret replaced by the Marker.
func Redact(path manifest.Path, value manifest.Value) manifest.Value {
	switch typed := value.(type) {
	case map[string]any:
		fields := make(map[string]any, len(typed))
		for key, inner := range typed {
			fields[key] = Redact(path.Field(key), inner)
		}
		return fields
	case []any:
		items := make([]any, len(typed))
		for i, item := range typed {
			itemPath := path
			if name := manifest.New(item, "").Text(manifest.At("name")); name != "" {
				itemPath = path.Named(name)
			}
			items[i] = Redact(itemPath, item)
		}
		return items
	case string:
		if typed != "" && isSecret(path) || privateKey.MatchString(typed) {
			return Marker
		}
		return RedactText(typed)
	case int64, float64:
		if len(path) > 0 && isSecretName(path[len(path)-1].Field) && isSecret(path) {
			return Marker
		}
	}
	return value
}

// RedactText replaces the credentials of any URL in text.
func RedactText(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return urlCredential.ReplaceAllStringFunc(text, func(match string) string {
		parts := urlCredential.FindStringSubmatch(match)
		// Without a scheme, only user:password@host is one; image@sha256 and mail addresses are not.
		if parts[1] == "" && (!strings.Contains(parts[2], ":") || strings.Contains(text, "@sha256:")) {
			return match
		}
		if scheme, _, found := strings.Cut(parts[2], "://"); found && parts[1] == "" {
			parts[1] = scheme + "://"
		}
		return parts[1] + Marker + "@" + parts[3]
	})
}

func isSecret(path manifest.Path) bool {
	if len(path) == 0 {
		return false
	}
	last := path[len(path)-1]
	if last.Field == "name" && len(path) > 1 && path[len(path)-2].By != "" {
		return false
	}
	if Describe(path).Secret {
		return true
	}
	if last.Field == "key" && len(path) > 1 && strings.Contains(strings.ToLower(path[len(path)-2].Field+path[max(len(path)-3, 0)].Is), "tls") {
		return true
	}
	return !referenceName.MatchString(last.Field) &&
		slices.ContainsFunc(path, func(step manifest.Step) bool { return isSecretName(step.Field + step.Is) })
}

// HasMarker reports whether a snapshot hides part of the value, so that it cannot be compared.
func HasMarker(value manifest.Value) bool { return MarkerPath(value) != nil }

// MarkerPath returns the path of a Marker below value, or nil if there is none.
func MarkerPath(value manifest.Value) manifest.Path {
	switch typed := value.(type) {
	case string:
		if strings.Contains(typed, Marker) {
			return manifest.Path{}
		}
	case map[string]any:
		for _, key := range manifest.Keys(typed) {
			if inner := MarkerPath(typed[key]); inner != nil {
				return append(manifest.At(key), inner...)
			}
		}
	case []any:
		for _, item := range typed {
			if inner := MarkerPath(item); inner != nil {
				if name := manifest.New(item, "").Text(manifest.At("name")); name != "" {
					return append(manifest.Path{}.Named(name), inner...)
				}
				return manifest.Path{}
			}
		}
	}
	return nil
}

// OnlyHiddenDiffer reports whether live and declared are equal but for what Markers in live hide.
func OnlyHiddenDiffer(path manifest.Path, live, declared manifest.Value) bool {
	return HasMarker(live) && manifest.Equal(live, Redact(path, declared))
}

// Show spells the value found at path for a report: short, and without secrets.
func Show(path manifest.Path, value manifest.Value) string {
	const longest = 100
	if value == nil {
		return "(unset)"
	}
	shown := []rune(manifest.Compact(Redact(path, value)))
	if len(shown) > longest {
		return string(shown[:longest]) + "…"
	}
	return string(shown)
}
