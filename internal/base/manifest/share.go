package manifest

import (
	"hash/maphash"
	"runtime"
)

// sharer keeps each distinct value once. A Supervisor's objects repeat each other so much that this takes a fraction of the memory.
type sharer struct {
	seed   maphash.Seed
	byHash map[uint64]Value
	// textSize is that of the whole file, and fresh counts the values since garbage was last collected.
	textSize, fresh int
}

func newSharer() *sharer { return &sharer{seed: maphash.MakeSeed(), byHash: map[uint64]Value{}} }

// keep shares a document. The parser leaves about a kilobyte of garbage for each value, and
// Go would let that grow as large as all that is kept, so it is collected early.
func (s *sharer) keep(document Value) Value {
	const garbagePerValue, leastGarbage, mostRemembered = 1 << 10, 24 << 20, 1 << 16
	shared, _ := s.share(document)
	if len(s.byHash) > mostRemembered {
		clear(s.byHash)
	}
	if s.fresh*garbagePerValue > max(s.textSize/2, leastGarbage) {
		s.fresh = 0
		runtime.GC()
	}
	return shared
}

// share returns an equal value, whose parts may be those of earlier ones.
func (s *sharer) share(value Value) (shared Value, hash uint64) {
	s.fresh++
	switch typed := value.(type) {
	case map[string]any:
		hash = 1
		for key, inner := range typed {
			name, nameHash := s.share(key)
			item, itemHash := s.share(inner)
			key, _ = name.(string)
			typed[key] = item
			hash += maphash.Comparable(s.seed, [2]uint64{nameHash, itemHash})
		}
	case []any:
		hash = 2
		for i, inner := range typed {
			var itemHash uint64
			typed[i], itemHash = s.share(inner)
			hash = maphash.Comparable(s.seed, [2]uint64{hash, itemHash})
		}
	default:
		hash = maphash.Comparable(s.seed, value)
	}
	if earlier, isKnown := s.byHash[hash]; isKnown && Equal(earlier, value) {
		return earlier, hash
	}
	s.byHash[hash] = value
	return value, hash
}
