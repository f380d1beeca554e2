package render

import (
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// valuesReference is the start of a path in another source. Argo CD's variables look the same.
var valuesReference = regexp.MustCompile(`^\$[\w-]+/`)

func isBorrowed(path string) bool {
	return valuesReference.MatchString(path) && !strings.HasPrefix(path, "$ARGOCD_")
}

// SplitBorrowed reads $ref/path. ref is "" for a path of the source's own.
func SplitBorrowed(reference string) (ref, rest string) {
	if !isBorrowed(reference) {
		return "", reference
	}
	ref, rest, _ = strings.Cut(reference[len("$"):], "/")
	return ref, rest
}

// ValuesReferences are the paths of helm.valueFiles and helm.fileParameters, as they are written.
func (s Source) ValuesReferences() []string {
	references := s.ValueFiles()
	for _, item := range s.List(manifest.At("helm", "fileParameters")) {
		references = append(references, manifest.New(item, "").Text(manifest.At("path")))
	}
	return references
}

// Lenders names the refs of the sources from which this one takes files, as in $values/prod.yaml.
func (s Source) Lenders() (refs []string) {
	for _, reference := range s.ValuesReferences() {
		if ref, _ := SplitBorrowed(reference); ref != "" && !slices.Contains(refs, ref) {
			refs = append(refs, ref)
		}
	}
	return refs
}
