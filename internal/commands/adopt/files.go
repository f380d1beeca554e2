package adopt

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/base/yamlsplice"
	"github.com/vks-cmp/vks-cmp/internal/judge"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/sourceedit"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// prepare adds each Cluster's files.
func (r *adoption) prepare(ctx context.Context, clusters []*cluster.Cluster) {
	if r.Target.RepoURL == "" {
		r.note("no Application is written; give --repo-url for one, or run `vks-cmp patch` on your own")
	} else if r.Target.Destination == "" {
		r.Target.Destination = cmp.Or(r.Host, argocd.InCluster)
		r.note("the Application's destination is %s; give --destination if Argo CD knows the Supervisor by another address",
			r.Target.Destination)
	}
	names := applicationNames(clusters)
	for i, live := range clusters {
		target := r.Target
		target.Path = filepath.ToSlash(target.Path)
		if r.Name == "" || target.Path == "" {
			target.Path = path.Join(cmp.Or(target.Path, "clusters"), live.GetNamespace(), live.GetName())
		}
		target.Name = names[i]
		own, err := r.prove(ctx, live, target)
		if err != nil {
			r.Faults = append(r.Faults, err)
		}
		r.Files = append(r.Files, own...)
	}
}

// applicationNames gives each Cluster the shortest of its spellings that no other has.
func applicationNames(clusters []*cluster.Cluster) []string {
	spell := func(c *cluster.Cluster, level int) string {
		sum := sha256.Sum256([]byte(c.QualifiedName()))
		return []string{c.GetName(), c.GetNamespace() + "-" + c.GetName(), fmt.Sprintf("%.50s-%x", c.GetNamespace()+"-"+
			c.GetName(), sum[:4])}[level]
	}
	const longest, lastLevel = 63, 2
	names, levels := make([]string, len(clusters)), make([]int, len(clusters))
	for clashes := true; clashes; {
		uses := map[string]int{}
		for i, c := range clusters {
			names[i] = spell(c, levels[i])
			uses[names[i]]++
		}
		clashes = false
		for i, name := range names {
			isUnfit := uses[name] > 1 || len(name) > longest
			if isUnfit && levels[i] < lastLevel {
				levels[i]++
				clashes = true
			}
		}
	}
	return names
}

// prove writes a Cluster's files into a scratch repository, and returns them if a plan of that shows no change.
func (r *adoption) prove(ctx context.Context, live *cluster.Cluster, target Target) ([]sourceedit.File, error) {
	clean, err := r.clean(r.state.Snapshot, live)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "vks-cmp-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	name := filepath.Join(target.Path, live.GetName()+".yaml")
	files := []sourceedit.File{{Name: name, New: manifest.NewContent(name, []byte(yamlsplice.Snippet(clean.Content())))}}
	if _, err := Write(ctx, scratch, files[0]); err != nil {
		return nil, err
	}
	if target.RepoURL != "" {
		app := sourceedit.File{Name: filepath.Join("apps", target.Name+".yaml")}
		if app.Name == files[0].Name {
			return nil, errors.New("--path cannot be apps, where the Application goes")
		}
		if app.New, err = r.patched(ctx, scratch, Application(clean.Object, target)); err == nil {
			_, err = Write(ctx, scratch, app)
		}
		if err != nil {
			return nil, err
		}
		files = append(files, app)
	}
	tree, err := repo.CollectWhole(ctx, repo.Query{Paths: []string{scratch}, Repo: scratch, Settings: r.Settings})
	if err != nil {
		return nil, err
	}
	fleet, err := r.state.PredictFleet(ctx, tree.Deliveries)
	if err != nil {
		return nil, err
	}
	for _, path := range clean.withheld {
		if slices.ContainsFunc(fleet.Outcomes, func(o *predict.Outcome) bool { return o.RemovesLiveField(path) }) {
			r.LeftOut = append(r.LeftOut, report.Line(live.Title())+" is not adopted: "+report.Line(path.String())+
				" may be secret, and a sync without it would remove it from the live Cluster.\n"+
				"If it is no secret, name it with --keep. Otherwise move it into a Secret that the class refers to.\n")
			return nil, nil
		}
	}
	// Only the outcome is planned, since the Supervisor's other Clusters are not this one's concern.
	result := judge.Syncs(nil, nil, predict.Fleet{State: fleet.State, Outcomes: fleet.Outcomes})
	if len(result.Clusters) != 1 || len(result.Ledger.Blockers()) > 0 || result.Ledger.Reaches(cluster.Scale) {
		r.LeftOut = append(
			r.LeftOut,
			report.Line(live.Title())+" is not adopted: plan cannot show that syncing it changes no node.\n"+result.Text(report.Style{}),
		)
		return nil, nil
	}
	r.Notes = append(r.Notes, clean.notes...)
	r.note(
		"%s: plan shows that %s. After the first sync, run `%s`",
		live.Title(),
		result.Ledger.Assurance(),
		r.state.ReleaseCommand(live.Object),
	)
	return files, nil
}

func (r *adoption) patched(ctx context.Context, repo string, application *manifest.Object) (manifest.Content, error) {
	return r.Patch(ctx, repo, manifest.NewContent(application.GetName()+".yaml", []byte(yamlsplice.Snippet(application.Object))))
}

// Write puts the files below root, and returns the paths written. It writes nothing if it would have to overwrite a file.
func Write(ctx context.Context, root string, files ...sourceedit.File) (written []string, err error) {
	var placed []sourceedit.File
	for _, file := range files {
		if !filepath.IsLocal(file.Name) {
			return nil, fmt.Errorf("%s: leads out of the repository", file.Name)
		}
		file.Name = filepath.Join(root, file.Name)
		if old, err := os.ReadFile(file.Name); err != nil {
			placed = append(placed, file)
		} else if !bytes.Equal(old, file.New.Data) {
			return nil, fmt.Errorf("%s exists with other content, so nothing is written; move it away, or give another --out", file.Name)
		}
	}
	return sourceedit.Write(ctx, placed)
}
