package rollout

import (
	"context"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/judge/rules"
	"github.com/vks-cmp/vks-cmp/internal/rollout/batch"
)

// Goal is where a rollout takes the Clusters. It keeps no state: Git and the live Clusters tell how far each is.
type Goal interface {
	// Next returns a Cluster's next edit, or nil where the goal asks no more of it. It is safe for concurrent use.
	Next(context.Context, Member) (*Step, error)
	// HasReached reports whether a live Cluster has what another is about to get.
	HasReached(one, other Member) bool
}

// Member is one of the project's Clusters.
type Member struct {
	rules.Staged
	// IsSelected is set for one that this run may edit.
	IsSelected bool
	// Settings are the errors of its Application.
	Settings report.Findings
	// Step is what the goal has answered.
	Step *Step
}

// Title names it in a message.
func (m Member) Title() string { return m.Declared().Title() }

// Step is a Cluster's next edit.
type Step struct {
	batch.Change
	// Objections and Fault each keep it from being written, and fail the run.
	Objections report.Findings
	Fault      error
	// Waits says why it is not yet time, or is "".
	Waits string
	// Rank is lower for one that goes first.
	Rank int
	// IsOpenEnded is set where the goal always has a further step, as that to the next minor version does.
	IsOpenEnded bool
	// IsFree is set for one that is known to reach no node, and so waits for nothing.
	IsFree bool
}

func (s *Step) isReady() bool { return len(s.Objections) == 0 && s.Fault == nil && s.Waits == "" }
