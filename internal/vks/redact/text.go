package redact

import (
	"cmp"
	"encoding/base64"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

var (
	// repeatedValue is how Kubernetes' validation repeats a value.
	repeatedValue = regexp.MustCompile(
		`((?:Invalid|Unsupported|Duplicate) value: |, got |valueUnstructured\{Value:)("(?:[^"\\]|\\.)*"|&?\{.*\}|map\[.*\])`,
	)
	ordinaryWord = regexp.MustCompile(`^[A-Za-z]?[a-z]{0,11}\W?$`)
)

// Text hides the values of these objects in a message of another program: a renderer, or the API server.
func (v Policy) Text(text string, objects ...*manifest.Object) string {
	k := v.learn(objects)
	text = k.replace(text)
	if v.ShowValues {
		return text
	}
	return cluster.RedactText(repeatedValue.ReplaceAllStringFunc(text, func(match string) string {
		parts := repeatedValue.FindStringSubmatch(match)
		if value := strings.Trim(parts[2], `"`); k.plain[value] || isSelfEvident(value) || value == "" || value == cluster.Marker {
			return match
		}
		return parts[1] + Hidden
	}))
}

// DataFiles makes each line of these files a value for Text to hide.
func DataFiles(files []manifest.Content) *manifest.Object {
	var lines []any
	for _, file := range files {
		for line := range strings.Lines(file.Text) {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	return manifest.New(map[string]any{"values": lines}, "")
}

// Addresses makes these addresses known to Text, which shows them unless they hold a login.
func Addresses(urls []string) *manifest.Object {
	var resources []any
	for _, url := range urls {
		resources = append(resources, url)
	}
	return manifest.New(map[string]any{"resources": resources}, "")
}

// schemes are pieces of many a secret address, and no secret themselves.
var schemes = []string{"http", "https", "file"}

// replace hides each hidden value wherever it stands in text.
func (k knownTexts) replace(text string) string {
	const shortest = 4
	found := map[string]string{}
	for _, value := range slices.Sorted(maps.Keys(k.hidden)) {
		replacement := Hidden
		if k.secret[value] {
			replacement = cluster.Marker
		}
		// The program may have folded, split or escaped the value.
		for _, piece := range slices.Concat([]string{value}, strings.FieldsFunc(value, isSeparator)) {
			isUnusualWord := !ordinaryWord.MatchString(piece) && !isSelfEvident(piece)
			isTelling := piece == value || k.secret[value] || isUnusualWord
			isNoKey := !k.keys[piece] || k.secret[value]
			if len(piece) >= shortest && isTelling && !k.plain[piece] && isNoKey && !slices.Contains(schemes, piece) {
				for _, spelled := range []string{piece, strings.Trim(manifest.Compact(piece), `"`), base64.StdEncoding.EncodeToString([]byte(piece))} {
					if strings.Contains(text, spelled) {
						found[spelled] = replacement
					}
				}
			}
		}
	}
	// A plain address stays whole, though a hidden value may be a word of it.
	for value := range k.plain {
		if strings.Contains(value, "://") && strings.Contains(text, value) {
			found[value] = value
		}
	}
	var pairs []string
	for _, piece := range slices.SortedFunc(maps.Keys(found), func(a, b string) int {
		return cmp.Or(len(b)-len(a),
			cmp.Compare(a, b))
	}) {
		pairs = append(pairs, piece, found[piece])
	}
	return strings.NewReplacer(append([]string{cluster.Marker, cluster.Marker, Hidden, Hidden}, pairs...)...).Replace(text)
}

func isSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;:=&?@"'`, r) }
