package manifest

import "hash/maphash"

// sharer keeps each distinct value once. A Supervisor's objects repeat each other so much that this takes a fraction of the memory.
type sharer struct {
	seed   maphash.Seed
	byHash map[uint64]Value
}

func newSharer() *sharer { return &sharer{seed: maphash.MakeSeed(), byHash: map[uint64]Value{}} }

// keep returns a document whose parts are shared with those of earlier documents.
func (s *sharer) keep(document Value) Value {
	const mostRemembered = 1 << 16
	shared, _ := s.share(document)
	if len(s.byHash) > mostRemembered {
		clear(s.byHash)
	}
	return shared
}

// share returns an equal value, whose parts may be those of earlier ones.
func (s *sharer) share(value Value) (shared Value, hash uint64) {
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
