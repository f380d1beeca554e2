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

// ShareWith frees the memory of each part that is the same in another object, by using that object's.
// Neither of the two may be changed afterwards, and no one else may be reading o.
func (o *Object) ShareWith(other *Object) {
	if isSame := shareParts(o.Object, other.Object); isSame {
		o.Object = other.Object
	}
}

// shareParts puts other's parts into value wherever they are the same, and reports whether all are.
func shareParts(value, other Value) (isSame bool) {
	switch typed := value.(type) {
	case map[string]any:
		theirs, isMapping := other.(map[string]any)
		isSame = isMapping && len(typed) == len(theirs)
		for key, inner := range typed {
			if their, exists := theirs[key]; exists && shareParts(inner, their) {
				typed[key] = their
			} else {
				isSame = false
			}
		}
		return isSame
	case []any:
		theirs, isList := other.([]any)
		isSame = isList && len(typed) == len(theirs)
		for i, inner := range typed {
			if i < len(theirs) && shareParts(inner, theirs[i]) {
				typed[i] = theirs[i]
			} else {
				isSame = false
			}
		}
		return isSame
	}
	return value == other
}
