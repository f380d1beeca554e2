package full

import (
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/commands/status"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestUpgradeWritesOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	fleet(t, Cluster, SafeApplication, synced)
	Contains(t, vks(t, 0, "upgrade . --snapshot s.snapshot").stdout, "+    version: "+Release32, "roll 3 groups")
	vks(t, 1, "upgrade . --snapshot s.snapshot --check")
	Equal(t, Read(t, "clusters/payments.yaml"), Cluster)
	Write(t, Files{"orders.yaml": Replace(t, Cluster, "payments", "orders")})
	Contains(t, vks(t, 1, "upgrade . --snapshot s.snapshot --write").stdout, "Cluster prod/orders is left as it is")
	Equal(t, Read(t, "clusters/payments.yaml"), Replace(t, Cluster, Version, Release32))

	refused(t, "upgrade .", "give --snapshot FILE or --live")
	refused(t, "upgrade . --snapshot s.snapshot --to next", "--to takes patch, minor or a version")
	refused(t, "upgrade . --snapshot s.snapshot --cluster nobody", "no VKS Cluster nobody")
	refused(t, "upgrade . --snapshot s.snapshot --max 0", "at least 1")
	refused(t, "migrate . --snapshot s.snapshot", "say what to migrate")
}

func TestStatusAcrossSupervisors(t *testing.T) {
	t.Parallel()
	fleet(t, Cluster, SafeApplication, synced)
	Equal(t, len(decode[status.Result](t, vks(t, 0, "status --snapshot s.snapshot -o json")).Clusters), 3)
	Contains(t, vks(t, 0, "status").stdout, "there is no snapshot")
	Write(t, Files{
		".vks-cmp.yaml": "supervisors:\n- {destination: 'https://supervisor.example.com', snapshot: s.snapshot}\n" +
			"- {destination: west, snapshot: s.snapshot}\n",
	})
	var rows []string
	for _, c := range decode[status.Result](t, vks(t, 0, "status -o json")).Clusters {
		rows = append(rows, strings.TrimSpace(c.Supervisor[:4]+" "+c.Name+" "+c.File))
	}
	Equal(t, rows, []string{
		"http orders",
		"http payments clusters/payments.yaml",
		"http search",
		"west orders",
		"west payments",
		"west search",
	})
	Contains(t, vks(t, 0, "status -o markdown").stdout, "| west | prod/search |")
}
