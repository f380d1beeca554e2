package argoversion_test

import (
	"fmt"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestParse(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{"": "", "3.4": "3.4", "v3.4.3+1801122": "3.4.3", "2.14.21": "2.14.21", "3.10": "3.10"} {
		version, err := argoversion.Parse(text)
		Must(t, err)
		Equal(t, version.String(), want)
	}
	for text, want := range map[string]string{
		"3":      "is not a version",
		"latest": "is not a version",
		"2.13":   "supports Argo CD 2.14",
		"4.0":    "not 4.0",
	} {
		_, err := argoversion.Parse(text)
		Fails(t, err, want)
	}
}

func TestHas(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]bool{"": true, "2.14": false, "3.3.9": false, "3.4": true, "3.10": true} {
		version, err := argoversion.Parse(text)
		Must(t, err)
		Equal(t, version.Has(argoversion.ValuesGlobs), want)
	}
}

func TestSpanning(t *testing.T) {
	t.Parallel()
	Equal(t,
		fmt.Sprint(argoversion.Spanning([]argoversion.Trait{argoversion.Helm4, argoversion.SkipMarker, argoversion.BareKubeVersion})),
		"[2.14 3.1 3.5]",
	)
}
