package manifest

import (
	"maps"
	"reflect"
	"slices"
)

// Change is one field that differs between two values. Old or New is nil where that side lacks it.
type Change struct {
	Path     Path
	Old, New Value
	// Reordered marks a list whose common items stand in another order.
	Reordered bool
}

// Items are those that a list gains and loses. There are none unless both sides are lists, and some item stays.
func (c Change) Items() (added, removed []Value) {
	old, _ := c.Old.([]any)
	current, _ := c.New.([]any)
	without := func(list, other []any) []Value {
		spelled := map[string]bool{}
		for _, item := range other {
			spelled[Compact(item)] = true
		}
		return slices.DeleteFunc(slices.Clone(list), func(item Value) bool { return spelled[Compact(item)] })
	}
	if removed = without(old, current); len(removed) == len(old) {
		return nil, nil
	}
	return without(current, old), removed
}

// Equal reports whether two decoded values are the same.
func Equal(a, b Value) bool {
	switch typed := a.(type) {
	case string, bool, int64:
		return a == b
	case map[string]any:
		other, isMapping := b.(map[string]any)
		return isMapping && (typed == nil) == (other == nil) && maps.EqualFunc(typed, other, Equal)
	case []any:
		other, isList := b.([]any)
		return isList && (typed == nil) == (other == nil) && slices.EqualFunc(typed, other, Equal)
	}
	return reflect.DeepEqual(a, b)
}

// Diff lists the narrowest fields that differ. A mapping or list that one side
// lacks is compared with an empty one, so a change names a leaf or a whole list item.
func Diff(before, after Value) []Change { return diff(nil, before, after) }

func diff(path Path, before, after Value) []Change {
	bothAreEmpty := IsEmpty(before) && IsEmpty(after)
	if Equal(before, after) || bothAreEmpty {
		return nil
	}
	comesOrGoes := before == nil || after == nil
	wholeItem := len(path) > 0 && path[len(path)-1].By != "" && comesOrGoes
	if old, current, ok := bothAre[map[string]any](before, after); ok && !wholeItem {
		var changes []Change
		keys := append(Keys(old), Keys(current)...)
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			// Most fields are equal, and need no path.
			if !Equal(old[key], current[key]) {
				changes = append(changes, diff(path.Field(key), old[key], current[key])...)
			}
		}
		return changes
	}
	if old, current, ok := bothAre[[]any](before, after); ok {
		for _, by := range []string{"name", "key", "type"} {
			if changes, keyed := diffItems(path, by, old, current); keyed {
				return changes
			}
		}
	}
	return []Change{{Path: path, Old: before, New: after}}
}

func bothAre[T any](a, b Value) (first, second T, ok bool) {
	first, firstIs := a.(T)
	second, secondIs := b.(T)
	firstFits := firstIs || a == nil
	secondFits := secondIs || b == nil
	return first, second, firstFits && secondFits
}

func diffItems(path Path, by string, before, after []any) (changes []Change, keyed bool) {
	oldKeys, oldItems := itemsBy(by, before)
	newKeys, newItems := itemsBy(by, after)
	if len(oldItems) != len(before) || len(newItems) != len(after) {
		return nil, false
	}
	var keptBefore, keptAfter []string
	for _, key := range oldKeys {
		changes = append(changes, diff(path.item(by, key), oldItems[key], newItems[key])...)
		if newItems[key] != nil {
			keptBefore = append(keptBefore, key)
		}
	}
	for _, key := range newKeys {
		if oldItems[key] == nil {
			changes = append(changes, Change{Path: path.item(by, key), New: newItems[key]})
		} else {
			keptAfter = append(keptAfter, key)
		}
	}
	if !slices.Equal(keptBefore, keptAfter) {
		changes = append(changes, Change{Path: path, Old: before, New: after, Reordered: true})
	}
	return changes, true
}

func itemsBy(by string, list []any) (keys []string, items map[string]Value) {
	items = map[string]Value{}
	for _, item := range list {
		fields, _ := item.(map[string]any)
		if key, ok := fields[by].(string); ok {
			keys, items[key] = append(keys, key), item
		}
	}
	return keys, items
}
