package nodes

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func boundsOf(group cluster.Group) string {
	if !group.Autoscaled() {
		return ""
	}
	least, most := group.Bounds()
	return least + " to " + most
}

// shrinks reports whether the group's new size or bound is below what it has. count is the live one, where that is known.
func shrinks(old, group cluster.Group, count *int64) bool {
	was, hadSize := old.Replicas()
	now, hasSize := group.Replicas()
	isBelowLiveSize := count != nil && now < *count
	if !group.Autoscaled() {
		switch {
		case hadSize && hasSize && now == was:
			return false
		case hadSize && hasSize:
			return now < was || isBelowLiveSize
		case hadSize:
			// Cluster API takes a size that is dropped for 1.
			return was > 1 || *count > 1
		}
		return hasSize && isBelowLiveSize
	}

	_, oldMost := old.Bounds()
	_, most := group.Bounds()
	limit, _ := strconv.ParseInt(most, 10, 64)
	oldLimit, _ := strconv.ParseInt(oldMost, 10, 64)
	if count != nil {
		oldLimit = *count
	}
	limitFalls := most != oldMost && limit < oldLimit
	sizeIsSet := hasSize && now != was
	sizeFalls := now < was || isBelowLiveSize
	if sizeIsSet && sizeFalls {
		return true
	}
	return limitFalls
}

// withShrink marks the reasons that give the group its new size.
func withShrink(group Group) []Reason {
	reasons := slices.Clone(group.Reasons)
	for i, reason := range reasons {
		if reason.Effect != cluster.Scale {
			continue
		}
		reasons[i].Shrinks = true
		was, hadSize := reason.Edit.Old.(int64)
		now, hasSize := reason.Edit.New.(int64)
		switch {
		case hadSize && hasSize && now < was:
			reasons[i].Text = "shrinks, " + reason.Text
		case hasSize && group.Count != nil:
			reasons[i].Text = fmt.Sprintf("shrinks from the %d that it has, %s", *group.Count, reason.Text)
		}
	}
	return reasons
}
