package seal

import (
	"fmt"
	"slices"
	"strings"
)

// Breaches says in what the rendered groups go beyond the approved ones. It names fields, and shows no value but a size.
func Breaches(approved, rendered []Group) (breaches []string) {
	var causes []string
	groupsBy := map[string][]string{}
	note := func(group Group, cause string) {
		if groupsBy[cause] == nil {
			causes = append(causes, cause)
		}
		groupsBy[cause] = append(groupsBy[cause], group.Name)
	}
	for i, group := range rendered {
		old, isApproved := counterpart(approved, group, i)
		if !isApproved {
			note(group, "the pool is new")
			continue
		}
		if old.Digest != group.Digest {
			note(group, "the nodes would differ in "+changedFields(old, group))
		}
		if group.Size < old.Size {
			note(group, fmt.Sprintf("the size would go from %d to %d", old.Size, group.Size))
		}
	}
	for i, old := range approved {
		if _, stays := counterpart(rendered, old, i); !stays {
			note(old, "the pool would be removed")
		}
	}
	for _, cause := range causes {
		breaches = append(breaches, strings.Join(groupsBy[cause], ", ")+": "+cause)
	}
	return breaches
}

// counterpart takes a group with its index. The control plane stands first, and a pool may have its name.
func counterpart(groups []Group, of Group, index int) (Group, bool) {
	for i, group := range groups {
		if group.Name == of.Name && (i == 0) == (index == 0) {
			return group, true
		}
	}
	return Group{}, false
}

func changedFields(old, current Group) string {
	was, now := strings.Fields(old.Fields), strings.Fields(current.Fields)
	var names []string
	for _, field := range slices.Concat(was, now) {
		if !slices.Contains(was, field) || !slices.Contains(now, field) {
			name, _, _ := strings.Cut(field, "=")
			names = append(names, strings.NewReplacer("group.", "", ":", " ").Replace(name))
		}
	}
	if len(names) == 0 || len(was) == 0 {
		return "a field that the approval does not name"
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " and ")
}
