// Package status says where each Cluster of a fleet stands, where it can go, and what blocks it.
package status

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/judge/rules"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/predict/standing"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/rollout/upgradepath"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Request is one run of `vks-cmp status`.
type Request struct {
	// To is "" for the next minor version, or with ToNewest for the newest that each Supervisor offers.
	To       upgradepath.Target
	ToNewest bool
	// ReadsGit is set where paths were given.
	ReadsGit bool
	// VKS is a release of the service, or "".
	VKS string
	predict.Selection
	// OnlyInGit leaves out the live Clusters that the paths lack.
	OnlyInGit bool
	Project   config.Project
	// Now dates the report.
	Now time.Time
}

// Result is also the output of `status -o json`.
type Result struct {
	Clusters []Cluster `json:"clusters"`
	// Findings are what could not be read, and what holds up the upgrade of the service.
	Findings report.Findings `json:"findings"`
	// Attention has a sentence for each thing that someone should look at.
	Attention []string `json:"attention,omitempty"`

	request Request
	// oldestState is the day of the oldest snapshot, or the zero Time.
	oldestState time.Time
	staleness   []string
}

// Cluster is one row.
type Cluster struct {
	Supervisor string `json:"supervisor"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	// File is "" for a Cluster that is not in Git.
	File string `json:"file"`
	// Application is the one that delivers it, and Sync what Argo CD's snapshot says of that. Either may be "".
	Application string  `json:"application,omitempty"`
	Sync        string  `json:"sync,omitempty"`
	Class       string  `json:"class"`
	Release     string  `json:"release"`
	Groups      []Group `json:"groups"`
	// MissingPatch is a patch release of its version that only another Supervisor offers, or "".
	MissingPatch string `json:"missingPatch,omitempty"`
	// NeedsNewAPI is set where Git has it in v1beta1, and its Supervisor may serve v1beta2.
	NeedsNewAPI bool `json:"needsNewAPI,omitempty"`
	// Nodes is nil where a group's size is not known.
	Nodes *int64         `json:"nodes"`
	State standing.State `json:"state"`
	// Stage is "" where the project has none.
	Stage string `json:"stage,omitempty"`
	// Progress is nil unless a rollout is under way.
	Progress *Progress `json:"progress,omitempty"`
	// Detail says more of the State, or is "".
	Detail string `json:"detail,omitempty"`
	Next   Next   `json:"next"`
	// Path names the releases of the Hops, and Blockers and Unknowns join their findings.
	Path     []string        `json:"path"`
	Hops     []Hop           `json:"hops"`
	Blockers report.Findings `json:"blockers"`
	Unknowns report.Findings `json:"unknowns"`
	// Warnings tell of configuration in Git that a version on the path ignores.
	Warnings report.Findings `json:"warnings,omitempty"`

	stageIndex int
	// isStuck is set where the Supervisor tells why a rollout does not get on.
	isStuck bool
}

// Group is the control plane or a pool.
type Group struct {
	Name string `json:"name"`
	// OS is the one that its nodes run, such as "ubuntu 22.04". It is "" where that is not known.
	OS string `json:"os"`
}

// Progress counts the nodes that are on the current template and version.
type Progress struct {
	Updated int64 `json:"updated"`
	Total   int64 `json:"total"`
}

// NoteStaleness adds the notes on snapshots that are too old.
func (r *Result) NoteStaleness(notes []string) {
	r.staleness, r.Attention = notes, slices.Concat(notes, r.Attention)
}

// Has reports whether any Cluster is in one of the states.
func (r Result) Has(states ...string) bool {
	return slices.ContainsFunc(r.Clusters, func(c Cluster) bool { return slices.Contains(states, string(c.State)) })
}

// Next names the releases that one step can reach. Each is nil where there is none.
type Next struct {
	Patch *string `json:"patch"`
	Minor *string `json:"minor"`
}

// Hop is one upgrade on a Cluster's path.
type Hop struct {
	// Release is a version where the Supervisor has no release of it.
	Release string `json:"release"`
	// Rebase is the class to which the Supervisor moves the Cluster.
	Rebase   string          `json:"rebase,omitempty"`
	Blockers report.Findings `json:"blockers"`
	// Unchecked is set where a check of it could not run.
	Unchecked bool `json:"unchecked,omitempty"`
}

// Run makes a row for each Cluster in Git, and for each live one that Git lacks.
func Run(ctx context.Context, request Request, gaps report.Findings, fleets []predict.Fleet) (Result, error) {
	result := Result{Clusters: []Cluster{}, Findings: request.Project.Accept.Filter(gaps), request: request}
	libraries := upgradepath.LibrariesOf(fleets)
	for _, site := range fleets {
		if state := site.State; state != nil && !state.Taken.IsZero() && !cmp.Or(result.oldestState, state.Taken).Before(state.Taken) {
			result.oldestState = state.Taken
		}
		planners, err := request.planners(ctx, site)
		if err != nil {
			return result, err
		}
		rows, err := parallel.TryMap(planners, func(planner upgradepath.Planner) (Cluster, error) {
			return request.row(ctx, site, planner, libraries)
		})
		if err != nil {
			return result, err
		}
		result.Clusters = append(result.Clusters, rows...)
		for _, planner := range planners {
			result.Findings = append(result.Findings, holdUps(request.VKS, planner)...)
		}
		result.Findings = append(result.Findings, rules.ClassesAndMalformedClusters(site.State, site.Deliveries)...)
		result.Findings = append(result.Findings, stepBetween(request.VKS, site)...)
		result.addTKCs(site)
	}
	if err := request.checkSelection(result); err != nil {
		return result, err
	}
	result.Findings = append(result.Findings, unknownsOf(request.VKS)...).Sorted()
	slices.SortStableFunc(result.Clusters, func(a, b Cluster) int {
		return cmp.Or(cmp.Compare(a.Supervisor, b.Supervisor), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	result.Attention = result.attention()
	return result, nil
}

// planners has one for each selected Cluster of a Supervisor.
func (r Request) planners(ctx context.Context, site predict.Fleet) ([]upgradepath.Planner, error) {
	planners := upgradepath.Planners(site)
	if !r.OnlyInGit {
		unmanaged, err := site.Unmanaged(ctx)
		if err != nil {
			return nil, err
		}
		for _, o := range unmanaged {
			planners = append(planners, upgradepath.Planner{Outcome: o})
		}
	}
	return slices.DeleteFunc(planners, func(planner upgradepath.Planner) bool { return !r.Selects(planner.Outcome) }), nil
}

// checkSelection keeps a misspelled name or label from passing as a fleet that is all idle.
func (r Request) checkSelection(result Result) error {
	for _, name := range r.Names {
		if !slices.ContainsFunc(result.Clusters, func(c Cluster) bool { return name == c.Name || name == c.title() }) {
			return fmt.Errorf("--cluster: no Cluster %s is among those selected", name)
		}
	}
	if r.Labels != nil && !r.Labels.Empty() && len(result.Clusters) == 0 {
		return fmt.Errorf("-l: no Cluster has the labels %s", r.Labels)
	}
	return nil
}

// addTKCs gives a TanzuKubernetesCluster's row its file, or a row of its own where its Cluster is not in sight.
func (r *Result) addTKCs(site predict.Fleet) {
	declared := delivery.UniqueObjects(site.Deliveries, nil, cluster.IsTKC)
	declared = slices.DeleteFunc(declared, func(tkc delivery.Declared) bool { return !tkc.Delivery.IsAskedFor(tkc.Object) })
	for _, live := range site.State.TKCs() {
		if !r.request.OnlyInGit {
			declared = append(declared, delivery.Declared{Object: live})
		}
	}
	for _, tkc := range declared {
		supervisor := cmp.Or(tkc.Delivery.Server(), site.Supervisor)
		at := slices.IndexFunc(r.Clusters, func(c Cluster) bool {
			isOnThisSupervisor := c.Supervisor == site.Supervisor || c.Supervisor == supervisor
			return c.Name == tkc.GetName() && c.Namespace == cmp.Or(tkc.GetNamespace(), c.Namespace) && isOnThisSupervisor
		})
		if at < 0 && !r.request.SelectsObject(tkc.Object) {
			continue
		}
		if at < 0 {
			at = len(r.Clusters)
			row := Cluster{
				Supervisor: supervisor,
				Namespace:  tkc.GetNamespace(),
				Name:       tkc.GetName(),
				State:      standing.TKC,
				Groups:     []Group{},
				Path:       []string{},
				Hops:       []Hop{},
				Unknowns:   report.Findings{},
			}
			live, _ := site.State.Cluster(tkc.GetNamespace(), tkc.GetName())
			row.Release = cluster.FromTKC(tkc.Object).Text(cluster.VersionPath)
			row.Detail = standing.OfTKC(site.State, live, tkc.GetNamespace(), tkc.GetName()).Detail
			row.Blockers = upgradepath.NotRetired(site.State, tkc.Object)
			r.Clusters = append(r.Clusters, row)
		}
		if row := &r.Clusters[at]; row.File == "" && tkc.Delivery.Source != "" {
			row.File, _ = tkc.Place(nil)
		}
	}
}
