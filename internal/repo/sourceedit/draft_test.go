package sourceedit_test

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestADraftJoinsEditsOfOneFileUnderTwoNames(t *testing.T) {
	t.Parallel()
	Repo(t, Files{"cluster.yaml": Cluster, "link.yaml": "-> cluster.yaml"})
	var draft sourceedit.Draft
	Must(t, draft.ChangeEach(In(t, "cluster.yaml"), func(o *manifest.Object) { o.Set(Path(version), Release32) }))
	Must(t, draft.ChangeEach(In(t, "link.yaml"), func(o *manifest.Object) { o.Set(Path(batch+"replicas"), int64(7)) }))

	Equal(t, len(draft.Files()), 1)
	Equal(t, string(draft.Files()[0].New.Data), Replace(t, Cluster, Version, Release32, "replicas: 2", "replicas: 7"))
	Equal(t, Read(t, "cluster.yaml"), Cluster)
}
