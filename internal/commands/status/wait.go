package status

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/commands/upgradepath"
)

// Wait reads the status again and again, until every Cluster is idle, one has stalled, or the time is up.
// It tells each change in the progress. isIdle is true only in the first case.
func Wait(
	ctx context.Context,
	limit time.Duration,
	read func() (Result, error),
	tell func(string),
) (last Result, isIdle bool, err error) {
	const longestPause = 10 * time.Second
	deadline, told := time.Now().Add(limit), ""
	for pause := time.Second; ; pause = min(2*pause, longestPause) {
		if last, err = read(); err != nil {
			return last, false, err
		}
		busy := last.busy()
		switch {
		case len(last.Clusters) == 0:
			return last, false, errors.New("--wait: there is no Cluster to wait for")
		case len(busy) == 0:
			return last, true, nil
		case last.Has(string(upgradepath.Stalled)):
			tell("a Cluster has stalled, and will not get on by itself")
			return last, false, nil
		case !time.Now().Before(deadline):
			tell(fmt.Sprintf("the time is up after %s", limit))
			return last, false, nil
		}
		if progress := waitingFor(busy, len(last.Clusters)); progress != told {
			told = progress
			tell(progress)
		}
		select {
		case <-ctx.Done():
			return last, false, ctx.Err()
		case <-time.After(min(pause, time.Until(deadline))):
		}
	}
}

func (r Result) busy() (clusters []Cluster) {
	for _, c := range r.Clusters {
		if c.State != upgradepath.Idle {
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
