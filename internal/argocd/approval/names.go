package approval

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"regexp"
	"strings"
)

const (
	// Dir holds every approval, below the repository's root.
	Dir = ".vks-cmp/approvals"
	// Extension is none that Argo CD takes for a manifest.
	Extension = ".approval"

	// unknown stands for a Supervisor or a namespace that nothing tells.
	unknown = "_"
)

var notInName = regexp.MustCompile(`[^\w.-]+|^\.+`)

// NameOfObject is SUPERVISOR/NAMESPACE/NAME.approval for a Cluster, and has the kind before the name for any other object.
func NameOfObject(supervisor, kind, namespace, name string) string {
	if kind != "Cluster" {
		name = kind + "_" + name
	}
	_, address, hasScheme := strings.Cut(supervisor, "://")
	if hasScheme {
		supervisor = address
	}
	home := strings.Trim(notInName.ReplaceAllString(supervisor, "-"), "-.")
	return path.Join(Dir, cmp.Or(home, unknown), element(namespace), element(name)+Extension)
}

// NameOfOther is for a file, or for another subject that is no object.
func NameOfOther(subject string) string { return path.Join(Dir, "other", element(subject)+Extension) }

// element makes one element of a path from any text. Where the text cannot stay as it is, its hash keeps two apart.
func element(text string) string {
	const longest = 120
	safe := notInName.ReplaceAllString(text, "-")
	if safe == text && len(text) <= longest {
		return cmp.Or(text, unknown)
	}
	hash := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%s-%x", strings.TrimLeft(safe[:min(len(safe), longest)], "-"), hash[:4])
}
