package full

import (
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestFixKeepsTheFilesForm(t *testing.T) {
	t.Parallel()
	fleet(t, Replace(t, Cluster, Ubuntu, `"`+Pin+`"  # pinned in March`), "", nil)
	want := Replace(t, Cluster,
		Ubuntu, `"`+Ubuntu+`"  # pinned in March`,
		"  namespace: prod\n",
		"  namespace: prod\n  annotations:\n    argocd.argoproj.io/sync-options: ServerSideApply=true,Prune=false,Delete=false\n",
	)
	Equal(t, vks(t, 0, "fix clusters/payments.yaml --snapshot s.snapshot").stdout, want)
	Equal(t, runWith(t, Read(t, "clusters/payments.yaml"), nil, "fix", "-", "--os", Ubuntu).stdout, want)
	Contains(t, vks(t, 1, "fix . --snapshot s.snapshot --check").stdout, "+            run.tanzu.vmware.com/resolve-os-image: \""+Ubuntu)
}

func TestFixHonoursTheSelection(t *testing.T) {
	t.Parallel()
	Repo(t, Files{"a.yaml": Cluster, "b.yaml": Cluster, "sub/c.yaml": Cluster})
	Equal(t, vks(t, 0, "fix . --write --recurse=false --exclude b.yaml").stderr, "wrote a.yaml\n")
}
