package status

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/rollout/upgradepath"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

// requirement is what a release of VKS asks of every Cluster before it is installed.
type requirement struct {
	oldest release.Version
	// installsOver is the oldest release of VKS that it can follow, or "".
	installsOver release.Version
	// rollsCopiesOf is the stock class whose copies get a new control plane when it is installed, or "".
	rollsCopiesOf release.Version
	// removes is the newest stock class that the release takes away, with all before it, or "".
	removes release.Version
	// lacks is what the source does not tell, or "".
	lacks string
}

const serviceSource = "a third party's digest of the VKS release notes"

// requirements are advice. All rest on the serviceSource: github.com/kjin17/vks-study.
var requirements = map[string]requirement{
	"3.5": {oldest: "v1.31", rollsCopiesOf: "v3.4.0"},
	"3.6": {oldest: "v1.32", installsOver: "v3.3", rollsCopiesOf: "v3.4.0"},
	"3.7": {oldest: "v1.33", installsOver: "v3.4", rollsCopiesOf: "v3.4.0"},
	"3.8": {oldest: "v1.33", removes: "v3.3.0", lacks: "its own oldest Kubernetes version, so that of 3.7 is used"},
}

var serviceVersion = regexp.MustCompile(`^v?(\d+\.\d+)(\.\d+)?$`)

func serviceRelease(text string) string { return serviceVersion.ReplaceAllString(text, "$1") }

// Validate checks --vks.
func (r Request) Validate() error {
	if r.VKS != "" && !serviceVersion.MatchString(r.VKS) {
		return fmt.Errorf("--vks takes a release such as 3.8, not %q", r.VKS)
	}
	return nil
}

// unknownsOf says what the table lacks of a release.
func unknownsOf(vks string) report.Findings {
	required, isListed := requirements[serviceRelease(vks)]
	if !isListed {
		required.lacks = "anything of it, since it has only " + strings.Join(slices.Sorted(maps.Keys(requirements)), ", ")
	}
	if vks == "" || required.lacks == "" {
		return nil
	}
	return report.Findings{
		{
			Rule:     report.NotChecked,
			Severity: report.Unknown,
			Message:  "VKS " + vks + ": the table does not tell " + required.lacks,
			Fix:      "read that release's notes",
		},
	}
}

// stepBetween names the release of VKS that a Supervisor must get first.
func stepBetween(vks string, site predict.Fleet) report.Findings {
	needed, running := requirements[serviceRelease(vks)].installsOver, site.State.ServiceVersion()
	if needed == "" || running == "" || running.Minor() >= needed.Minor() {
		return nil
	}
	const message = "VKS %s installs only over %s or later, and the newest class of the Supervisor is %s (by %s)"
	return report.Findings{{
		Rule:     report.ServiceUpgrade,
		Severity: report.Warning,
		File:     site.State.File,
		Message:  fmt.Sprintf(message, vks, needed[1:], running, serviceSource),
		Fix:      fmt.Sprintf("upgrade VKS to %s first; `vks-cmp status --vks` tells what holds up that step", needed[1:]),
	}}
}

func holdUps(vks string, planner upgradepath.Planner) (findings report.Findings) {
	required, isListed := requirements[serviceRelease(vks)]
	if !isListed {
		return nil
	}
	add := func(message, fix string) {
		findings.Add(
			report.Warning,
			report.ServiceUpgrade,
			planner.Declared().Object,
			nil,
			"VKS "+vks+" "+message+" (by "+serviceSource+")",
			fix,
		)
	}
	current, version := cmp.Or(planner.Live(), planner.Declared()), planner.Current()
	for _, group := range current.Groups() {
		if planner.Live() == nil {
			break
		}
		if running, _ := planner.State().Running(current, group); len(running) > 0 && running[0].Compare(version) < 0 {
			version = running[0]
		}
	}
	if version.Minor() < required.oldest.Minor() {
		add(
			fmt.Sprintf("needs Kubernetes %s or later, and it runs %s", required.oldest, release.OfMinor(version.Minor())),
			"run `vks-cmp upgrade --to "+string(required.oldest)+"`",
		)
	}
	if class := planner.State().Class(current); class != nil && !class.Ref().IsStock() && required.rollsCopiesOf != "" &&
		class.StockPatch() == required.rollsCopiesOf {
		add(
			"replaces the control plane of a Cluster whose own class derives from builtin-generic-"+string(required.rollsCopiesOf),
			"plan for that rollout, which nothing is known to avoid",
		)
	}
	isRemoved := func(c *cluster.Cluster) bool {
		behaviour, isStock := c.Behaviour(planner.State().Class(c))
		return isStock && required.removes != "" && c.Class().Name != "builtin-generic" && behaviour.Compare(required.removes) <= 0
	}
	if isRemoved(current) {
		add(
			"removes the stock classes up to "+string(required.removes)+", and it rests on "+current.Class().Name,
			"run `vks-cmp upgrade --rebase`, or `vks-cmp migrate --class NAME`",
		)
	} else if isRemoved(planner.Declared()) {
		add("removes the stock classes up to "+string(required.removes)+", and Git still names "+
			planner.Declared().Class().Name, "run `vks-cmp migrate --class live`")
	}
	return findings
}
