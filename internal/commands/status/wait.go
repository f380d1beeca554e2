package status

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/predict/standing"
)

// stalledReadings is in how many readings on end a Cluster must be stalled for a wait to give up.
// Cluster API reports any error as a failed topology, also one that its next try cures.
const stalledReadings = 4

// Waiter waits for Clusters to become idle.
type Waiter struct {
	Limit time.Duration
	// FirstPause is the time between the first two readings. It doubles, up to ten times that.
	FirstPause time.Duration
	Read       func() (Result, error)
	// IsOutage tells the errors that are waited through even before the first reading. After it, every error is.
	IsOutage func(error) bool
	// Tell gets each change in the progress.
	Tell func(string)
}

// Wait reads the status again and again, until every Cluster is idle, one stays stalled, or the time is up.
// isIdle is true only in the first case.
func (w Waiter) Wait(ctx context.Context) (last Result, isIdle bool, err error) {
	deadline, told := time.Now().Add(w.Limit), ""
	var stalls stallCounts
	for pause := w.FirstPause; ; pause = min(2*pause, 10*w.FirstPause) {
		reading, err := w.Read()
		progress := fmt.Sprintf("waiting for the Supervisor: %v", err)
		if err == nil {
			last, stalls = reading, stalls.after(reading)
			progress = waitingFor(last.busy(), len(last.Clusters))
		}
		isTimeUp := !time.Now().Before(deadline)
		switch {
		case ctx.Err() != nil:
			return last, false, ctx.Err()
		case len(last.Clusters) == 0 && err == nil:
			return last, false, errors.New("--wait: there is no Cluster to wait for")
		case len(last.Clusters) == 0:
			if isTimeUp || !w.IsOutage(err) {
				return last, false, err
			}
		case len(last.busy()) == 0:
			return last, true, nil
		case stalls.longest() >= stalledReadings:
			w.Tell("a Cluster has stalled, and will not get on by itself")
			return last, false, nil
		case isTimeUp && err != nil:
			w.Tell(fmt.Sprintf("the time is up after %s, and the report is of the last reading that worked: %v", w.Limit, err))
			return last, false, nil
		case isTimeUp:
			w.Tell(fmt.Sprintf("the time is up after %s", w.Limit))
			return last, false, nil
		}
		if progress != told {
			told = progress
			w.Tell(progress)
		}
		select {
		case <-ctx.Done():
			return last, false, ctx.Err()
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}

// stallCounts tells, for each stalled Cluster, in how many readings on end it has been so.
type stallCounts map[string]int

func (s stallCounts) after(reading Result) stallCounts {
	next := stallCounts{}
	for _, c := range reading.Clusters {
		if c.State == standing.Stalled {
			key := c.Supervisor + " " + c.title()
			next[key] = s[key] + 1
		}
	}
	return next
}

func (s stallCounts) longest() (readings int) {
	for _, count := range s {
		readings = max(readings, count)
	}
	return readings
}

func (r Result) busy() (clusters []Cluster) {
	for _, c := range r.Clusters {
		if c.State != standing.Idle {
			clusters = append(clusters, c)
		}
	}
	return clusters
}

func waitingFor(busy []Cluster, total int) string {
	const mostNamed = 5
	var named []string
	for _, c := range busy[:min(len(busy), mostNamed)] {
		named = append(named, c.title()+" is "+c.stateWithProgress())
	}
	return fmt.Sprintf("waiting for %d of %d: %s", len(busy), total, strings.Join(named, ", "))
}
