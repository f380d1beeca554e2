package parallel_test

import (
	"strconv"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestResultsKeepTheOrderOfTheItems(t *testing.T) {
	t.Parallel()
	Equal(t, parallel.Map([]int{3, 1, 2}, strconv.Itoa), []string{"3", "1", "2"})
}

func TestTheFirstItemsErrorIsReturned(t *testing.T) {
	t.Parallel()
	_, err := parallel.TryMap([]string{"1", "first", "second"}, strconv.Atoi)
	Fails(t, err, "first")
}

func TestAPanicReachesTheCaller(t *testing.T) {
	t.Parallel()
	defer func() { Equal(t, recover(), "cause") }()
	parallel.Map([]int{1, 2}, func(int) int { panic("cause") })
}
