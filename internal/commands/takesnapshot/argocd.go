package takesnapshot

import (
	"context"
	"fmt"

	"github.com/vks-cmp/vks-cmp/internal/argocd/livestate"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// argoCD is what a run knows of it. reading is nil where the state is only that of the file, and state where there is none.
type argoCD struct {
	reading *livestate.Reading
	state   *livestate.State
}

// readArgoCD falls back on the stored snapshot, which still tells the Supervisors' namespaces.
func (r Request) readArgoCD(ctx context.Context) (argoCD, error) {
	project := r.Router.Project
	path := project.Path(project.ArgoCD.SnapshotPath())
	stored, storedErr := project.Running()
	if project.ArgoCD.Context == "" {
		if stored != nil {
			r.Router.Observer.Note("%s stays as it is, since argocd.context does not say where Argo CD runs", path)
		}
		if storedErr != nil {
			storedErr = fmt.Errorf("%s cannot be read, and is written only with argocd.context in the project file", path)
		}
		return argoCD{state: stored}, storedErr
	}

	var state *livestate.State
	reading, err := r.Router.ReadArgoCD(ctx, project.ArgoCD.Context)
	if err == nil {
		state, err = reading.State(path)
	}
	switch isOptional := stored == nil && storedErr == nil; {
	case err == nil:
		return argoCD{&reading, state}, nil
	case isOptional && ctx.Err() == nil:
		// The context may be there only for `patch --live`, and not in this kubeconfig.
		r.Router.Observer.Note("Argo CD is not saved: %v", err)
		return argoCD{}, nil
	}
	return argoCD{state: stored}, fmt.Errorf("%s stays as it is: %w", path, err)
}

func (r Request) exportArgoCD(argo argoCD) ([]*manifest.Object, error) {
	project := r.Router.Project
	path := project.Path(project.ArgoCD.SnapshotPath())
	if !project.IsInside(project.ArgoCD.SnapshotPath()) {
		return nil, fmt.Errorf("%s: leads out of the repository", path)
	}
	// A file that is no snapshot has nothing to lose.
	if earlier, _ := project.Running(); earlier != nil && !r.AllowsLoss {
		if err := refusal(path+" stays as it is", argo.reading.LossesSince(argo.state, earlier)); err != nil {
			return nil, err
		}
	}
	argo.reading.Taken = snapshot.Today()
	exported, hidden := argo.reading.Export(r.Keep)
	r.noteHidden(hidden)
	return exported, nil
}
