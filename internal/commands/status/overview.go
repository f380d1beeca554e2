package status

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict/standing"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

// total is a number of Clusters.
type total struct {
	Name  string
	Count int
}

func (r Result) totalsByVersion() (totals []total) {
	counts := map[release.Version]int{}
	for _, c := range r.Clusters {
		counts[release.Version(short(c.Release))]++
	}
	for _, version := range slices.SortedFunc(maps.Keys(counts), release.Version.Compare) {
		totals = append(totals, total{string(version), counts[version]})
	}
	return totals
}

func (r Result) totalsByState() (totals []total) {
	counts := map[standing.State]int{}
	for _, c := range r.Clusters {
		counts[c.State]++
	}
	for _, state := range standing.States {
		if counts[state] > 0 {
			totals = append(totals, total{string(state), counts[state]})
		}
	}
	return totals
}

// dateLine tells when the report was made, and how old the oldest state in it is.
func (r Result) dateLine() string {
	today := r.request.Now.UTC().Format(time.DateOnly)
	if oldest := r.oldestState.Format(time.DateOnly); !r.oldestState.IsZero() && oldest != today {
		return today + ", from snapshots of " + oldest + " or later"
	}
	return today
}

// attention has a sentence for each thing that someone should look at, the most pressing first.
func (r Result) attention() (sentences []string) {
	for _, concern := range []func(Cluster) string{
		func(c Cluster) string { return when(c.State == standing.Stalled, "Stalled") },
		func(c Cluster) string { return when(c.State == standing.Unhealthy, "Unhealthy") },
		func(c Cluster) string { return when(c.isStuck, "A rollout does not get on") },
		func(c Cluster) string {
			return when(c.MissingPatch != "", fmt.Sprintf("The Supervisor %s lacks %s, which another offers", c.Supervisor, c.MissingPatch))
		},
		func(c Cluster) string { return when(c.Next.Patch != nil, "A patch release is waiting") },
	} {
		names := map[string][]string{}
		for _, c := range r.Clusters {
			if text := concern(c); text != "" {
				names[text] = append(names[text], c.title())
			}
		}
		for _, text := range slices.Sorted(maps.Keys(names)) {
			sentences = append(sentences, text+": "+firstNames(names[text], "Cluster")+".")
		}
	}
	return append(sentences, r.notesOfOldAPI()...)
}

func (r Result) notesOfOldAPI() []string {
	var files []string
	for _, c := range r.Clusters {
		if c.NeedsNewAPI && !slices.Contains(files, c.File) {
			files = append(files, c.File)
		}
	}
	if len(files) == 0 {
		return nil
	}
	return []string{"Cluster API 1.16 no longer serves v1beta1. Run `vks-cmp migrate --api v1beta2` for " + firstNames(files, "file") + "."}
}

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

func firstNames(names []string, noun string) string {
	const mostNames = 5
	if len(names) <= mostNames {
		return strings.Join(names, ", ")
	}
	return report.Plural(len(names), noun) + ", such as " + strings.Join(names[:mostNames], ", ")
}

// systems names the OS of the control plane, and of each pool that has another.
func (c Cluster) systems() string {
	var parts []string
	for i, group := range c.Groups {
		switch os := cmp.Or(group.OS, "?"); {
		case i == 0:
			parts = append(parts, os)
		case group.OS != c.Groups[0].OS:
			parts = append(parts, group.Name+": "+os)
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "?")
}
