package status_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/commands/status"
	"github.com/vks-cmp/vks-cmp/internal/commands/upgradepath"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestWait(t *testing.T) {
	type example struct {
		states []upgradepath.State
		limit  time.Duration
		isIdle bool
		told   string
	}
	Table(t, map[string]example{
		"until idle": {
			states: []upgradepath.State{upgradepath.Upgrading, upgradepath.Idle},
			limit:  time.Hour,
			isIdle: true,
			told:   "waiting for 1 of 1: a is upgrading",
		},
		"until it stalls":     {[]upgradepath.State{upgradepath.Upgrading, upgradepath.Stalled}, time.Hour, false, "has stalled"},
		"until the time's up": {[]upgradepath.State{upgradepath.Unhealthy}, time.Millisecond, false, "the time is up"},
	}, func(t *testing.T, test example) {
		var told []string
		reads := 0
		read := func() (status.Result, error) {
			reads++
			return status.Result{Clusters: []status.Cluster{{Name: "a", State: test.states[min(reads, len(test.states))-1]}}}, nil
		}
		_, isIdle, err := status.Wait(t.Context(), test.limit, read, func(line string) { told = append(told, line) })
		Must(t, err)
		Equal(t, isIdle, test.isIdle)
		Contains(t, fmt.Sprint(told), test.told)
	})
}
