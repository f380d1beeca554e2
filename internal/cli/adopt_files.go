package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/vks-cmp/vks-cmp/generators"
	"github.com/vks-cmp/vks-cmp/internal/adopt"
	"github.com/vks-cmp/vks-cmp/internal/apply"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/plan"
	"github.com/vks-cmp/vks-cmp/internal/report"
	"github.com/vks-cmp/vks-cmp/internal/workspace"
	"github.com/vks-cmp/vks-cmp/internal/yamledit"
)

// prepare returns each Cluster's files, named from the repository's root.
func (r *adoption) prepare(ctx context.Context, clusters []*cluster.Cluster) (files []workspace.Edited, err error) {
	if r.target.RepoURL == "" {
		r.note("no Application is written; give --repo-url for one, or run `vks-cmp patch` on your own")
	} else if r.target.Destination == "" {
		if r.target.Destination = inCluster; r.client != nil {
			r.target.Destination = r.client.Host
		}
		r.note("the Application's destination is %s; give --destination if Argo CD knows the Supervisor by another address", r.target.Destination)
	}
	namesakes := map[string]int{}
	for _, live := range clusters {
		namesakes[live.GetName()]++
	}
	for _, live := range clusters {
		target := r.target
		if target.Path = filepath.ToSlash(target.Path); r.fleet || target.Path == "" {
			target.Path = path.Join(cmp.Or(target.Path, "clusters"), live.GetNamespace(), live.GetName())
		}
		if target.Name = live.GetName(); namesakes[target.Name] > 1 {
			target.Name = live.GetNamespace() + "-" + target.Name
		}
		own, err := r.prove(ctx, live, target)
		if err != nil {
			r.fail(err)
		}
		files = append(files, own...)
	}
	return files, ctx.Err()
}

// prove writes a Cluster's files into a scratch repository, and returns them if a plan of that shows no change.
func (r *adoption) prove(ctx context.Context, live *cluster.Cluster, target adopt.Target) ([]workspace.Edited, error) {
	clean, notes, err := adopt.Clean(r.Snapshot, live, r.protect)
	if r.notes(notes); err != nil {
		return nil, err
	}
	repo, err := os.MkdirTemp("", "vks-cmp-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(repo) }()
	files := []workspace.Edited{{Name: filepath.Join(target.Path, live.GetName()+".yaml"), New: []byte(yamledit.Snippet(clean.Object))}}
	if err := writeBelow(repo, files[0]); err != nil {
		return nil, err
	}
	if target.RepoURL != "" {
		app := workspace.Edited{Name: filepath.Join("apps", target.Name+".yaml")}
		if app.Name == files[0].Name {
			return nil, errors.New("--path cannot be apps, where the Application goes")
		}
		if app.New, err = r.patched(ctx, repo, adopt.Application(clean, target)); err == nil {
			err = writeBelow(repo, app)
		}
		if files = append(files, app); err != nil {
			return nil, err
		}
	}
	collection, err := workspace.CollectWhole(ctx, workspace.Query{Paths: []string{repo}, Repo: repo})
	if err != nil {
		return nil, err
	}
	r.askVerdicts(ctx, collection.Deliveries)
	result, err := plan.WithoutPruning(collection.Deliveries, r.Snapshot)
	if err != nil {
		return nil, err
	}
	result.Findings = slices.DeleteFunc(result.Findings, func(f report.Finding) bool { return f.Severity != report.Error })
	if len(result.Clusters) != 1 || result.Reaches(cluster.Scale) || len(result.Findings) > 0 {
		r.note("%s is not adopted: plan cannot show that syncing it changes no node.\n%s", live.Title(), result.Text(false))
		r.found()
		return nil, nil
	}
	r.note("%s: plan shows that no node is replaced. After the first sync, run `%s`", live.Title(), apply.ReleaseCommand(live.Object))
	return files, nil
}

func (r *adoption) patched(ctx context.Context, repo string, application *manifest.Object) ([]byte, error) {
	patcher, err := generators.New(ctx, generators.Options{Repo: repo, Plugin: r.plugin})
	if err != nil {
		return nil, err
	}
	result, err := patcher.File(ctx, application.GetName()+".yaml", []byte(yamledit.Snippet(application.Object)))
	return result.Data, err
}

func writeBelow(root string, file workspace.Edited) error {
	target := filepath.Join(root, file.Name)
	if !filepath.IsLocal(file.Name) {
		return fmt.Errorf("%s: leads out of the repository", file.Name)
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return manifest.FileError(target, err)
	}
	return manifest.FileError(target, yamledit.Save(target, file.New, 0o644))
}

// write overwrites nothing, and writes nothing if it would have to.
func (r *adoption) write(ctx context.Context, files []workspace.Edited) error {
	for i, file := range files {
		target := filepath.Join(r.out, file.Name)
		old, err := os.ReadFile(target)
		if files[i].Old = old; err == nil && files[i].Changed() {
			return fmt.Errorf("%s exists with other content, so nothing is written; move it away, or give another --out", target)
		}
	}
	for _, file := range files {
		if ctx.Err() != nil || !file.Changed() {
			continue
		}
		if err := writeBelow(r.out, file); err != nil {
			return err
		}
		r.note("wrote %s", filepath.Join(r.out, file.Name))
	}
	return nil
}
