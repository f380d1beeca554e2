package status_test

import (
	"cmp"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/commands/status"
	"github.com/vks-cmp/vks-cmp/internal/predict/standing"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestWait(t *testing.T) {
	const idle, upgrading, stalled = standing.Idle, standing.Upgrading, standing.Stalled
	type states = []standing.State
	type example struct {
		// first and second are two Clusters' states in each reading. The last one stays.
		first, second states
		limit         time.Duration
		isIdle        bool
		told          string
	}
	Table(t, map[string]example{
		"until idle":          {first: states{upgrading, idle}, isIdle: true, told: "waiting for 1 of 2: first is upgrading"},
		"until it stalls":     {first: states{upgrading, stalled}, told: "has stalled"},
		"until the time's up": {first: states{standing.Unhealthy}, limit: time.Millisecond, told: "the time is up"},
		"through errors that pass": {
			first:  states{stalled, stalled, stalled, upgrading, stalled, stalled, stalled, idle},
			isIdle: true,
			told:   "first is stalled",
		},
		"through one Cluster's error after another's": {
			first:  states{stalled, stalled, idle},
			second: states{upgrading, upgrading, stalled, stalled, idle},
			isIdle: true,
			told:   "second is stalled",
		},
	}, func(t *testing.T, test example) {
		var told []string
		readings := 0
		now := func(name string, history states) status.Cluster {
			if len(history) == 0 {
				return status.Cluster{Name: name, State: idle}
			}
			return status.Cluster{Name: name, State: history[min(readings, len(history))-1]}
		}
		waiter := status.Waiter{
			Limit:      cmp.Or(test.limit, time.Hour),
			FirstPause: time.Millisecond,
			Read: func() (status.Result, error) {
				readings++
				return status.Result{Clusters: []status.Cluster{now("first", test.first), now("second", test.second)}}, nil
			},
			Tell: func(line string) { told = append(told, line) },
		}
		_, isIdle, err := waiter.Wait(t.Context())
		Must(t, err)
		Equal(t, isIdle, test.isIdle)
		Contains(t, fmt.Sprint(told), test.told)
	})
}

func TestAWaitOutlastsFailedReadings(t *testing.T) {
	outage, refusal := errors.New("503"), errors.New("401")
	type example struct {
		// A reading without an error finds the Cluster busy. It is idle once the list has ended.
		readings []error
		isIdle   bool
	}
	Table(t, map[string]example{
		"an outage from the start":  {[]error{outage, outage, nil}, true},
		"any error after a reading": {[]error{nil, outage, refusal, refusal}, true},
		"a refusal from the start":  {[]error{refusal}, false},
	}, func(t *testing.T, test example) {
		waiter := status.Waiter{Limit: time.Hour, FirstPause: time.Millisecond, Tell: func(string) {}}
		waiter.IsOutage = func(err error) bool { return errors.Is(err, outage) }
		waiter.Read = func() (status.Result, error) {
			if len(test.readings) == 0 {
				return status.Result{Clusters: []status.Cluster{{State: standing.Idle}}}, nil
			}
			err := test.readings[0]
			test.readings = test.readings[1:]
			return status.Result{Clusters: []status.Cluster{{State: standing.Upgrading}}}, err
		}
		_, isIdle, err := waiter.Wait(t.Context())
		Equal(t, []bool{isIdle, err == nil}, []bool{test.isIdle, test.isIdle})
	})
}
