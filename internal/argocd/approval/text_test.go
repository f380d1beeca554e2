package approval

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/seal"
)

func TestTheShortcutPassesOnlyWhatTheLongWayDoes(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{"a", "b: c", `"`, "\n# checksum: 0\n", "é\u2028\t", "- [", "true", "1e3", "\n  groups:\n"}
	text := func() string { return texts[random.IntN(len(texts))] }
	newSeal := func() Seal {
		s := Seal{Application: text(), Path: text()}
		for i := range 1 + random.IntN(2) {
			s.Groups = append(s.Groups, seal.Group{Name: texts[i], Size: random.Int64N(2), Digest: texts[random.IntN(2)], Fields: text()})
		}
		return s
	}
	for range 2000 {
		sealed := newSeal()
		written := File{Format: Format, ID: "a", Reason: "r" + text(), Approved: []Entry{{Cause: text()}}, Seal: &sealed}
		data, err := written.Encode()
		testkit.Must(t, err)
		var read File
		testkit.Must(t, decode(data, &read))
		testkit.Equal(t, read, written)
		testkit.Equal(t, isJustAsSealed(data, sealed), true)

		if other := newSeal(); isJustAsSealed(data, other) {
			testkit.Equal(t, seal.Breaches(read.Seal.Groups, other.Groups), []string(nil))
		}
		at := random.IntN(len(data))
		testkit.Equal(t, isJustAsSealed(slices.Concat(data[:at], []byte("["), data[at:]), sealed), false)
	}
}
