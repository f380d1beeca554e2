package parallel

import (
	"strconv"
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestResultsKeepTheOrderOfTheItems(t *testing.T) {
	t.Parallel()
	Equal(t, Map([]int{3, 1, 2}, strconv.Itoa), []string{"3", "1", "2"})
}

func TestTheFirstItemsErrorIsReturned(t *testing.T) {
	t.Parallel()
	_, err := TryMap([]string{"1", "first", "second"}, strconv.Atoi)
	Fails(t, err, "first")
}

func TestAPanicReachesTheCaller(t *testing.T) {
	t.Parallel()
	defer func() { Equal(t, recover(), "cause") }()
	Map([]int{1, 2}, func(int) int { panic("cause") })
}
