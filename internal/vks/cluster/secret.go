package cluster

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Marker stands for a secret in a snapshot or a report.
const Marker = "<redacted by vks-cmp>"

var (
	// secretName matches the names under which custom classes keep secrets too.
	secretName = regexp.MustCompile(
		`(?i)passw(or)?d|passphrase|(^|[-_.])(pass|pwd|psk)$|(?-i:[a-z](Pass|Pwd|PSK))$|token$|secret$|` +
			`credential|auths?$|authorization$|bearer|docker(config|cfg)|kubeconfig$|` +
			`(private|secret|access|activation|api|authorized|client|encryption|licen[sc]e|master|shared|signing|ssh|tls)[-_.]?key(s|[-_]?data)?$`,
	)
	// referenceName matches the fields that only point to a Secret.
	referenceName = regexp.MustCompile(`^(name|namespace|key|.*Name|.*Ref)$`)
	urlCredential = regexp.MustCompile(`(://|^)([^\s/@:]*:[^\s]*|[^\s/@:]+)@([\w.\[-])`)
	// addressWithLogin is a whole value that is an address, so that even a space before its last @ belongs to the login.
	addressWithLogin = regexp.MustCompile(`^(?:(\w+://)[^/\n]*:|[^\s/@:]+:[^\s/])[^\n]*@([\w.\[\]:-]+/?)$`)
	// secretText is a private key or a Docker configuration, plain or in base64.
	secretText = regexp.MustCompile(
		`-----BEGIN [A-Z ]*PRIVATE KEY|"auths"\s*:|^eyJhdXRocy|^ewo[JgA-Z]{1,5}[A-Za-z]{0,3}(YXV0aH|F1dGhz|hdXRocy)|` +
			`^LS0tLS1CRUdJTi\w{0,20}(UFJJVkFUR|BSSVZBVEU|QUklWQVRF)`,
	)
	// assignment is a name and what leads to its value: in a query, a command line, a header, or YAML or JSON inside a text.
	assignment = regexp.MustCompile(`--?([\w.-]+)[ =]+|([\w.-]+)\\?["']?(?:=|:[ \t]*)`)
	// assigned is that value.
	assigned = regexp.MustCompile(`^(?:(?:Bearer|Basic) )?(?:"[^"\n]*"|'[^'\n]*'|[^\s&,;{\[|>][^\s&]*)`)
	// loginArgument is a password that only its place in a command line tells.
	loginArgument = regexp.MustCompile(
		`((?:\blogin\b[^\n|;&]{0,200}? |\b(?:sshpass|mysql)\b[^\n|;&]{0,200}? )-p ?|\b(?:pro|ua) attach +|` +
			`\s(?:-u|--user)[ =][^\s:]+:|\bBearer +)[^\s<-]\S*`,
	)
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
		if key, _ := typed["key"].(string); isSecretName(key) && typed["value"] != nil && !IsPlain(path.Field("value")) {
			fields["value"] = Redact(path.Field(key), typed["value"])
		}
		return fields
	case []any:
		items := make([]any, len(typed))
		for i, item := range typed {
			items[i] = Redact(path.ItemOf(item), item)
			if flag, _ := typed[max(i-1, 0)].(string); i > 0 && strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") &&
				isSecretName(flag) {
				items[i] = Marker
			}
		}
		return items
	case string:
		if typed != "" && isSecret(path) {
			return Marker
		}
		if len(typed) > 10 && secretText.MatchString(typed) {
			return Marker
		}
		if strings.Contains(typed, "@") && !strings.Contains(typed, "@sha256:") {
			typed = addressWithLogin.ReplaceAllString(typed, "${1}"+Marker+"@${2}")
		}
		return RedactText(typed)
	case int64, float64:
		if len(path) > 0 && isSecretName(path[len(path)-1].Field) && isSecret(path) {
			return Marker
		}
	}
	return value
}

// RedactText replaces the credentials in text: in URLs, command lines and assignments.
func RedactText(text string) string {
	text = redactUserInfo(text)
	if !strings.ContainsAny(text, " =\"") {
		return text
	}
	var out strings.Builder
	done := 0
	for _, at := range assignment.FindAllStringSubmatchIndex(text, -1) {
		name := text[max(at[2], at[4]):max(at[3], at[5])]
		inQuery := strings.HasSuffix(text[:at[0]], "?") || strings.HasSuffix(text[:at[0]], "&")
		signsQuery := inQuery && slices.Contains([]string{"key", "sig", "signature", "code"}, strings.ToLower(name))
		isOrdinary := !isSecretName(name) && !signsQuery
		if at[0] < done || isOrdinary || strings.HasPrefix(text[at[1]:], Marker) {
			continue
		}
		if value := assigned.FindString(text[at[1]:]); value != "" {
			out.WriteString(text[done:at[1]] + Marker)
			done = at[1] + len(value)
		}
	}
	return loginArgument.ReplaceAllString(out.String()+text[done:], "${1}"+Marker)
}

var login = regexp.MustCompile(`^(\w+://)?.*@`)

// WithoutLogin returns a server's address without any user and password in it.
func WithoutLogin(address string) string {
	if !strings.Contains(address, ":") || !strings.Contains(address, "@") {
		return address
	}
	return login.ReplaceAllString(address, "$1")
}

func redactUserInfo(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return urlCredential.ReplaceAllStringFunc(text, func(match string) string {
		parts := urlCredential.FindStringSubmatch(match)
		// Without a scheme, only user:password@host is one; image@sha256 and mail addresses are not.
		isNoLogin := !strings.Contains(parts[2], ":") || strings.Contains(text, "@sha256:")
		if parts[1] == "" && isNoLogin {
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
	if _, _, isVariable := SplitVariable(path); isVariable && IsPlain(path) {
		return false
	}
	if last.Field == "key" && len(path) > 1 &&
		strings.Contains(strings.ToLower(path[len(path)-2].Field+path[max(len(path)-3, 0)].Is), "tls") {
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

// fitsMarkers reports whether declared equals live, if each Marker there stands for any text.
// It does not ask Redact, since the snapshot's writer may have hidden more or less.
func fitsMarkers(live, declared manifest.Value) bool {
	switch typed := live.(type) {
	case map[string]any:
		fields, _ := declared.(map[string]any)
		return maps.EqualFunc(typed, fields, fitsMarkers)
	case []any:
		items, _ := declared.([]any)
		return slices.EqualFunc(typed, items, fitsMarkers)
	case string:
		if text, _ := manifest.Scalar(declared); strings.Contains(typed, Marker) {
			return regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(typed), Marker, ".+") + `$`).MatchString(text)
		}
	}
	return manifest.Equal(live, declared)
}
