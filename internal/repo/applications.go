package repo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/appset"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// addApplications collects what the Applications and ApplicationSets among a delivery's objects deliver.
func (c *collector) addApplications(parent delivery.Delivery) {
	for _, owner := range parent.Objects {
		if !argocd.MakesApplications(owner) || argocd.OptsOut(owner) || c.owners[manifest.Compact(owner.Object)] {
			continue
		}
		c.owners[manifest.Compact(owner.Object)] = true
		repo := c.repos.Of(owner.File)
		if parent.App != nil {
			// The file may stand in the checkout of another revision, or in a submodule.
			repo = c.repoOf[parent.Owner]
		}
		c.repoOf[owner] = repo
		tree := &workTree{Repo: repo}
		instances, err := appset.Instances(owner, tree)
		if err != nil {
			c.Faults = append(c.Faults, err)
		}
		reads := slices.Concat(parent.Reads, tree.loaded)
		expand := memoize(reads, instances, func(ctx context.Context, edits delivery.Edits) ([]appset.Instance, error) {
			objects, err := parent.Render(ctx, edits)
			at := slices.IndexFunc(objects, func(o *manifest.Object) bool { return o.Identity() == owner.Identity() })
			if at < 0 {
				return nil, cmp.Or(err, errOtherApplications)
			}
			edited, err := appset.Instances(objects[at], &workTree{Repo: repo, edits: edits})
			if len(edited) != len(instances) {
				return nil, cmp.Or(err, errOtherApplications)
			}
			return edited, nil
		})
		for i, instance := range instances {
			if instance.TemplateOnly {
				continue
			}
			c.Applications = append(c.Applications, Application{Instance: &instances[i], Owner: owner})
			d := delivery.Delivery{
				HasUnresolvedValues: instance.HasUnresolvedValues,
				App:                 &instances[i].Application,
				Owner:               owner,
				Namespace:           cmp.Or(instance.DestinationNamespace(), c.Namespace),
				Reads:               reads,
			}
			c.waiting = append(
				c.waiting,
				waiting{repo, d, len(c.Applications) - 1, func(ctx context.Context, edits delivery.Edits) (argocd.Application, error) {
					edited, err := expand(ctx, edits)
					if err != nil {
						return argocd.Application{}, err
					}
					return edited[i].Application, sameButForOptions(instance.Application, edited[i].Application)
				}},
			)
		}
	}
}

var errOtherApplications = errors.New("the edit changes an Application in more than its source's options")

func sameButForOptions(before, after argocd.Application) error {
	if !manifest.Equal(before.WithoutOptions().Content(), after.WithoutOptions().Content()) {
		return errOtherApplications
	}
	return nil
}

// waiting is an Application whose sources are yet to be rendered.
type waiting struct {
	repo *Repo
	// common is what its deliveries share, and index its place among the Applications.
	common delivery.Delivery
	index  int
	// edited gives the Application as it is with edits.
	edited recipe[argocd.Application]
}

// renderWaiting renders the Applications met so far side by side, and then those that they deliver.
func (c *collector) renderWaiting(ctx context.Context) {
	type answer struct {
		sources []Rendered
		err     error
	}
	for len(c.waiting) > 0 {
		batch := c.waiting
		c.waiting = nil
		answers := parallel.Map(batch, func(one waiting) answer {
			c.reportProgress("rendering Application " + one.common.App.GetName())
			sources, err := one.repo.Render(ctx, *one.common.App, nil)
			return answer{sources, err}
		})
		for i, one := range batch {
			c.addSources(one, answers[i].sources, answers[i].err)
		}
	}
}

// addSources adds a delivery for each source of an Application.
func (c *collector) addSources(one waiting, sources []Rendered, err error) {
	repo, common, edited := one.repo, one.common, one.edited
	if err != nil && repo.MayHoldClusters(*common.App) {
		c.Faults = append(c.Faults, Unreadable(common.Owner, err))
	}
	common.AppPartlyRead = slices.ContainsFunc(
		sources,
		func(source Rendered) bool { return source.NotInRepoErr != nil || source.Malformed != nil },
	)
	for i, source := range sources {
		switch {
		case source.Malformed != nil:
			c.Faults = append(c.Faults, source.Malformed)
		case errors.As(source.NotInRepoErr, new(*Foreign)):
			c.addForeign(repo, common, source)
		case source.NotInRepoErr != nil:
			c.Unread = append(c.Unread, common.Owner.Errorf(nil, "a source cannot be read: %v", source.NotInRepoErr))
			c.Applications[one.index].Unread = true
		case common.HasUnresolvedValues && len(cluster.Select(source.Applied)) > 0:
			c.Guesses = append(c.Guesses, common.Owner.Errorf(nil, "what its Clusters are depends on a live generator"))
		}
		if source.Rendering == nil {
			continue
		}
		c.cover(source.Rendering, source.Dir)
		own, rendered := readsOf(source.Rendering), []string{source.Dir}
		if len(source.Inputs) == 0 {
			rendered = append(rendered, own...)
		}
		for _, path := range rendered {
			c.covered[RealPath(path)], c.delivered[RealPath(path)] = true, true
		}
		d := common
		d.Source, d.Objects, d.Written, d.Plugin = source.Dir, source.Applied, source.Objects, source.Source.UsesPlugin()
		d.Reads = slices.Concat(own, source.Overrides, common.Reads)
		if d.HasUnresolvedValues {
			d.Fingerprint = manifest.Compact(
				d.App.Content(),
			) + contentsOf(
				repo,
				slices.Concat(own, slices.Sorted(maps.Keys(evidenceOf(source.Dir).files))),
			)
		}
		known := map[string][]*manifest.Object{manifest.Compact(d.App.Content()): d.Written}
		var turn sync.Mutex
		d.Render = func(ctx context.Context, edits delivery.Edits) ([]*manifest.Object, error) {
			turn.Lock()
			defer turn.Unlock()
			app, err := edited(ctx, edits)
			if err != nil {
				return nil, err
			}
			key := manifest.Compact(app.Content()) + fingerprint(slices.Concat(own, source.Overrides), edits)
			if _, isKnown := known[key]; !isKnown {
				again, err := repo.Render(ctx, app, edits)
				if err != nil || again[i].Rendering == nil {
					return nil, cmp.Or(err, errOtherApplications)
				}
				known[key] = again[i].Objects
			}
			return known[key], nil
		}
		c.Deliveries = append(c.Deliveries, d)
		c.addApplications(d)
	}
}

// addForeign notes a source that is not read, with all of it that this repository holds.
func (c *collector) addForeign(repo *Repo, d delivery.Delivery, source Rendered) {
	if c.Project.RulesOut(d.App.Server()) {
		return
	}
	held := manifest.Compact([]any{source.Source.Content(), d.App.Server(), d.App.DestinationNamespace(), d.App.SyncOptions()})
	files := source.Source.WithLocalValues().ValueFiles()
	for i, name := range files {
		files[i] = filepath.Join(repo.Root, name)
	}
	if source.Dir != "" {
		files = append(files, slices.Sorted(maps.Keys(evidenceOf(source.Dir).files))...)
	}
	held += contentsOf(repo, files)
	c.Foreign = append(
		c.Foreign,
		ForeignSource{Owner: d.Owner, Application: d.App.GetName(), Cause: source.NotInRepoErr.Error(), Held: held},
	)
}

func contentsOf(repo *Repo, files []string) (hashes string) {
	for _, name := range files {
		if _, err := render.Confine(repo.Root, name); err == nil {
			data, _ := manifest.ReadFile(name, manifest.MaxManifestBytes)
			hashes += fmt.Sprintf(" %x", sha256.Sum256(data))
		}
	}
	return hashes
}

// Unreadable is the error of an Application or ApplicationSet whose source does not render.
func Unreadable(owner *manifest.Object, cause error) error {
	return owner.Errorf(nil, "its source cannot be read: %v", cause)
}

// recipe makes something again, from edited files.
type recipe[T any] = func(context.Context, delivery.Edits) (T, error)

// memoize runs a recipe once for each state of the files that it reads.
func memoize[T any](reads []string, unedited T, compute recipe[T]) recipe[T] {
	known := map[string]T{"": unedited}
	var turn sync.Mutex
	return func(ctx context.Context, edits delivery.Edits) (T, error) {
		turn.Lock()
		defer turn.Unlock()
		key := fingerprint(reads, edits)
		if result, isKnown := known[key]; isKnown {
			return result, nil
		}
		result, err := compute(ctx, edits)
		if err == nil {
			known[key] = result
		}
		return result, err
	}
}

// fingerprint is "" where none of the files is edited.
func fingerprint(files []string, edits delivery.Edits) (key string) {
	if len(edits) == 0 {
		return ""
	}
	for _, name := range files {
		if data, isEdited := edits[RealPath(name)]; isEdited {
			key += fmt.Sprintf("%s %x ", name, sha256.Sum256(data))
		}
	}
	return key
}
