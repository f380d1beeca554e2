package manifest_test

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestSharingChangesNeitherObject(t *testing.T) {
	t.Parallel()
	texts := []string{
		"{}", "{a: null}", "{b: null}", "{a: {}}", "{a: []}", "{a: 1}", "{a: '1'}", "{a: [1]}", "{a: [1, {b: 2}]}",
		"{a: [2, {b: 2}]}",
	}
	for _, one := range texts {
		for _, other := range texts {
			o, with := manifest.New(Value(t, one), ""), manifest.New(Value(t, other), "")
			o.ShareWith(with)
			Equal(t, []any{o.Object, with.Object}, []any{Value(t, one), Value(t, other)})
		}
	}
}
