package merge_test

import (
	"strconv"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"

	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/predict/merge"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

func TestCallersThatComeAtOnceShareOneParser(t *testing.T) {
	t.Parallel()
	for i := range 50 {
		kind := schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Unseen" + strconv.Itoa(i)}
		parsers, err := parallel.TryMap(make([]int, 8), func(int) (*managedfields.GvkParser, error) {
			return merge.Parser(kind, snapshot.ListsAtomic)
		})
		Must(t, err)
		for _, parser := range parsers {
			Equal(t, parser == parsers[0], true)
		}
	}
}
