package yamlsplice_test

import (
	"fmt"
	"path/filepath"
	"sync"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestOfRunsAtOnceOnlyOneWrites(t *testing.T) {
	t.Parallel()
	path := filepath.Join(RepoAt(t, Files{"f": "old"}), "f")
	var writers sync.WaitGroup
	var winners sync.Map
	for i := range 20 {
		writers.Add(1)
		go func() {
			defer writers.Done()
			if content := fmt.Sprint(i); yamlsplice.Overwrite(path, []byte("old"), []byte(content)) == nil {
				winners.Store(content, true)
			}
		}()
	}
	writers.Wait()
	var written []any
	winners.Range(func(content, _ any) bool {
		written = append(written, content)
		return true
	})
	Equal(t, written, []any{Read(t, path)})
	Fails(t, yamlsplice.Create(path, []byte("other")), "changed while")
}
