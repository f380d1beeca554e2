package render

import (
	"path"
	"regexp"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// valuesReference is the start of a path in another source. Argo CD's variables look the same.
var valuesReference = regexp.MustCompile(`^\$[\w-]+/`)

func isBorrowed(path string) bool {
	return valuesReference.MatchString(path) && !strings.HasPrefix(path, "$ARGOCD_")
}

// BorrowsValues reports whether a values file comes from another source, as $values/… does.
func (s Source) BorrowsValues() bool {
	return !manifest.Equal(s.Content(), s.WithLocalValues().Content())
}

// WithLocalValues looks for borrowed values files in this repository.
func (s Source) WithLocalValues() Source {
	localize := func(value manifest.Value) manifest.Value {
		if name, _ := value.(string); isBorrowed(name) {
			return path.Clean(valuesReference.ReplaceAllString(name, "/"))
		}
		return value
	}
	local := s.Copy()
	files := local.List(manifest.At("helm", "valueFiles"))
	for i, file := range files {
		files[i] = localize(file)
	}
	for _, item := range local.List(manifest.At("helm", "fileParameters")) {
		if parameter, at := manifest.New(item, ""), manifest.At("path"); parameter.Has(at) {
			parameter.Set(at, localize(parameter.Get(at)))
		}
	}
	return local
}
