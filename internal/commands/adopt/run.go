package adopt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/normalize"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
)

// Request is one run of `vks-cmp adopt`.
type Request struct {
	// Name is "" for every Cluster, and Namespace for every namespace.
	Name, Namespace string
	// Target's Destination may be "". Its default is Host: the Supervisor's name in the project file, or its address.
	Target Target
	Host   string
	render.Settings
	Plugin     bool
	Protection normalize.Protection
	// Keep says which free text may be written into Git.
	Keep redact.Keep
	// Out is the repository's root, or "" where the files are to be printed.
	Out string
	// Patch gives the file of an Application the settings that its sources in the repository at root need.
	Patch func(ctx context.Context, root string, application manifest.Content) (manifest.Content, error)
}

// Validate reports flags that cannot work, before anything is read.
func (r Request) Validate() error {
	switch url := r.Target.RepoURL; {
	case r.Target.Path != "" && !filepath.IsLocal(r.Target.Path):
		return errors.New("--path must be a relative path inside the repository")
	case strings.HasPrefix(url, "http") && cluster.RedactText(url) != url:
		return errors.New("--repo-url holds credentials, which would be committed; give them to Argo CD instead")
	}
	return nil
}

// Result's files are named from the repository's root.
type Result struct {
	sourceedit.Result
	// LeftOut explains, in several lines each, why a Cluster is not adopted.
	LeftOut []string
}

type adoption struct {
	Request
	Result
	state predict.Predictor
}

func (r *adoption) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

// Run writes nothing. It returns nil if the Supervisor has no such Cluster or TKC.
func Run(ctx context.Context, state predict.Predictor, request Request) (*Result, error) {
	r := &adoption{Request: request, state: state}
	wanted := func(o *manifest.Object) bool {
		return o.GetName() == cmp.Or(r.Name, o.GetName()) && o.GetNamespace() == cmp.Or(r.Namespace, o.GetNamespace())
	}
	var clusters []*cluster.Cluster
	var retiring []Retirement
	for _, live := range state.Clusters() {
		if wanted(live.Object) && state.HasTKC(live) {
			retiring = append(retiring, Retirement{TKC: state.TKC(live.GetNamespace(), live.GetName()), Live: live})
		} else if wanted(live.Object) {
			clusters = append(clusters, live)
		}
	}
	for _, tkc := range state.TKCs() {
		if live, _ := state.Cluster(tkc.GetNamespace(), tkc.GetName()); live == nil && wanted(tkc) {
			retiring = append(retiring, Retirement{TKC: tkc})
		}
	}
	if found := len(clusters) + len(retiring); found == 0 {
		return nil, nil
	} else if found > 1 && r.Name != "" {
		return nil, fmt.Errorf("%s is in several namespaces; say which with -n", r.Name)
	}
	for _, one := range retiring {
		r.LeftOut = append(r.LeftOut, one.Guide(state.Snapshot, cmp.Or(r.Out, ".")))
	}
	if len(clusters) > 0 {
		r.prepare(ctx, clusters)
	}
	return &r.Result, ctx.Err()
}
