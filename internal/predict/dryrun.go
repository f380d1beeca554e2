package predict

import (
	"context"
	"errors"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict/merge"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// DryRunAnswer is the answer to a dry run. It is the zero value where none was sent.
type DryRunAnswer struct {
	Admitted bool
	// Denied is the Supervisor's refusal, and Failed says why there is no answer.
	Denied, Failed string
}

// ReportDryRun adds a finding unless the Cluster was admitted, or no dry run was sent.
func (o *Outcome) ReportDryRun(findings *report.Findings) {
	if o.dryRun.Denied != "" {
		findings.Add(
			report.Error,
			report.SupervisorDenied,
			o.declared.Object,
			nil,
			"the Supervisor refused a dry run: "+o.dryRun.Denied,
			"correct what its message names",
		)
	} else if o.dryRun.Failed != "" {
		findings.Add(report.Unknown, report.NotChecked, o.declared.Object, nil, "the dry run got no verdict: "+
			o.dryRun.Failed, "use an account that may patch Clusters")
	}
}

func (p Predictor) sendDryRun(ctx context.Context, o *Outcome) (DryRunAnswer, *cluster.Cluster) {
	if p.Server == nil {
		return DryRunAnswer{}, nil
	}
	stored, err := p.send(ctx, o.declared.Object, o.delivery.ClientSide(o.declared.Object))
	switch denial := new(Denial); {
	case errors.As(err, &denial):
		live, _ := p.Find(cluster.APIGroup, "Cluster", o.declared.GetNamespace(), o.declared.GetName())
		return DryRunAnswer{Denied: o.Redact().Text(denial.Message, live, o.declared.Object)}, nil
	case err != nil:
		return DryRunAnswer{Failed: o.Redact().Text(err.Error(), o.declared.Object)}, nil
	}
	return DryRunAnswer{Admitted: true}, &cluster.Cluster{Object: stored}
}

// send makes a dry run of the apply that Argo CD would make.
func (p Predictor) send(ctx context.Context, declared *manifest.Object, clientSide bool) (*manifest.Object, error) {
	if !clientSide {
		return p.Server.DryRun(ctx, declared)
	}
	live, err := p.Server.Get(ctx, declared)
	if err != nil {
		return nil, err
	} else if live == nil {
		return p.Server.DryRun(ctx, declared)
	}
	sent := declared.Copy()
	cluster.Strip(sent, cluster.IsByServer)
	applied, err := merge.ClientSide(live, sent)
	if err != nil {
		return nil, err
	}
	return p.Server.Update(ctx, live, applied, true)
}

// Denial is the API server's refusal of an object.
type Denial struct{ Message string }

func (d *Denial) Error() string { return d.Message }
