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

// shrinks reports whether the group's new size or bound is below what it has, or may have. count is the live one, or nil.
func shrinks(old, group cluster.Group, count *int64) bool {
	was, hadSize := old.Replicas()
	now, hasSize := group.Replicas()
	least, most := boundsAsNumbers(old)
	// The base may have taken it further than the snapshot shows.
	has := max(was, least)
	switch {
	case count != nil:
		has = max(has, *count)
	case old.Autoscaled():
		has = max(has, most)
	}

	_, newMost := boundsAsNumbers(group)
	sizeIsSet := hasSize && !hadSize
	sizeChanges := hasSize && now != was
	// Cluster API takes a size that is dropped for 1, unless the autoscaler has the pool.
	sizeIsDropped := hadSize && !hasSize && !group.Autoscaled()
	switch {
	case sizeIsSet && count == nil && !old.Autoscaled():
		// Nothing tells what size it has been given by hand.
		return true
	case sizeIsSet && now < has, sizeChanges && now < has, sizeIsDropped && has > 1:
		return true
	}
	return group.Autoscaled() && newMost != most && newMost < has
}

// boundsAsNumbers are 0 for a group without the autoscaler.
func boundsAsNumbers(group cluster.Group) (least, most int64) {
	leastText, mostText := group.Bounds()
	least, _ = strconv.ParseInt(leastText, 10, 64)
	most, _ = strconv.ParseInt(mostText, 10, 64)
	return least, most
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
