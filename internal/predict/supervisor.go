package predict

import (
	"context"
	"errors"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/predict/merge"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Predictor is what a sync goes to. Snapshot is nil where nothing is known of it, and Server where it cannot be asked.
type Predictor struct {
	*snapshot.Snapshot
	Server Server
}

// Server is a live Supervisor. A refusal is a *delivery.Denial.
type Server interface {
	// Get returns nil for an absent object.
	Get(ctx context.Context, o *manifest.Object) (*manifest.Object, error)
	DryRun(ctx context.Context, declared *manifest.Object) (*manifest.Object, error)
	Update(ctx context.Context, live, intended *manifest.Object, dryRun bool) (*manifest.Object, error)
}

// Verdict is the answer to a dry run. It is the zero value where none was sent.
type Verdict struct {
	Admitted bool
	// Denied is the Supervisor's refusal, and Failed says why there is no answer.
	Denied, Failed string
}

// ReportVerdict adds a finding unless the Cluster was admitted, or no dry run was sent.
func (o *Outcome) ReportVerdict(findings *report.Findings) {
	if o.Verdict.Denied != "" {
		findings.Add(report.Error, report.SupervisorDenied, o.Declared.Object, nil, "the Supervisor refused a dry run: "+o.Verdict.Denied, "correct what its message names")
	} else if o.Verdict.Failed != "" {
		findings.Add(report.Unknown, report.NotChecked, o.Declared.Object, nil, "the dry run got no verdict: "+o.Verdict.Failed, "use an account that may patch Clusters")
	}
}

func (s Predictor) verdict(ctx context.Context, o *Outcome) (Verdict, *cluster.Cluster) {
	if s.Server == nil {
		return Verdict{}, nil
	}
	stored, err := s.send(ctx, o.Declared.Object, o.Delivery.ClientSide(o.Declared.Object))
	switch denial := new(Denial); {
	case errors.As(err, &denial):
		live, _ := s.Find(cluster.APIGroup, "Cluster", o.Declared.GetNamespace(), o.Declared.GetName())
		return Verdict{Denied: o.Redact().Text(denial.Message, live, o.Declared.Object)}, nil
	case err != nil:
		return Verdict{Failed: o.Redact().Text(err.Error(), o.Declared.Object)}, nil
	}
	return Verdict{Admitted: true}, &cluster.Cluster{Object: stored}
}

// send makes a dry run of the apply that Argo CD would make.
func (s Predictor) send(ctx context.Context, declared *manifest.Object, clientSide bool) (*manifest.Object, error) {
	if !clientSide {
		return s.Server.DryRun(ctx, declared)
	}
	live, err := s.Server.Get(ctx, declared)
	if err != nil {
		return nil, err
	} else if live == nil {
		return s.Server.DryRun(ctx, declared)
	}
	sent := declared.Copy()
	cluster.Strip(sent, cluster.IsByServer)
	applied, err := merge.ClientSide(live, sent)
	if err != nil {
		return nil, err
	}
	return s.Server.Update(ctx, live, applied, true)
}

// DryRun is the one that Argo CD's server-side diff sends, for any kind. Without a Server it is predicted.
func (s Predictor) DryRun(ctx context.Context, live, declared *manifest.Object, lists snapshot.Lists) (*manifest.Object, error) {
	if s.Server != nil {
		return s.Server.DryRun(ctx, declared)
	}
	applied, err := merge.ServerSide(live, declared, lists, false)
	before, isCluster := cluster.From(live)
	if err != nil || !isCluster {
		return applied, err
	}
	o := &Outcome{State: s.Snapshot, Before: before, Applied: &cluster.Cluster{Object: applied}}
	o.admit()
	return o.Predicted.Object, nil
}

// Denial is the API server's refusal of an object.
type Denial struct{ Message string }

func (d *Denial) Error() string { return d.Message }
