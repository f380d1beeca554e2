package cli

import (
	"context"
	"errors"

	"github.com/vks-cmp/vks-cmp/internal/apply"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/delivery"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
)

// askVerdicts sends a dry run of each Cluster, as its Application would apply it.
func (s state) askVerdicts(ctx context.Context, deliveries []delivery.Delivery) {
	for i := 0; s.client != nil && i < len(deliveries); i++ {
		d := &deliveries[i]
		d.Verdicts = map[string]delivery.Verdict{}
		for _, declared := range d.Clusters() {
			stored, err := s.dryRun(ctx, declared.Object, d.ClientSide(declared.Object))
			switch denial := new(delivery.Denial); {
			case errors.As(err, &denial):
				live, _ := s.Find(cluster.APIGroup, "Cluster", declared.GetNamespace(), declared.GetName())
				d.Verdicts[declared.Name()] = delivery.Verdict{Denied: cluster.Scrub(denial.Message, live)}
			case err != nil:
				d.Verdicts[declared.Name()] = delivery.Verdict{Failed: err.Error()}
			default:
				d.Verdicts[declared.Name()] = delivery.Verdict{Admitted: &cluster.Cluster{Object: stored}}
			}
		}
	}
}

func (s state) dryRun(ctx context.Context, declared *manifest.Object, clientSide bool) (*manifest.Object, error) {
	if !clientSide {
		return s.client.DryRun(ctx, declared)
	}
	live, err := s.client.Get(ctx, declared)
	if err != nil {
		return nil, err
	} else if live == nil {
		return s.client.DryRun(ctx, declared)
	}
	cluster.Strip(declared, cluster.Server)
	applied, err := apply.ClientSide(live, declared)
	if err != nil {
		return nil, err
	}
	return s.client.Update(ctx, live, applied, true)
}
