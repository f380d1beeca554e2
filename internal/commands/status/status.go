// Package status says where each Cluster of a fleet stands, where it can go, and what blocks it.
package status

import (
	"cmp"
	"context"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/commands/check"
	"github.com/vks-cmp/vks-cmp/internal/commands/upgradepath"
	"github.com/vks-cmp/vks-cmp/internal/predict"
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
}

// Result is also the output of `status -o json`.
type Result struct {
	Clusters []Cluster `json:"clusters"`
	// Findings are what could not be read, and what holds up the upgrade of the service.
	Findings report.Findings `json:"findings"`
	request  Request
}

// State is what a Cluster is doing.
type State string

// The states. New is a Cluster that only Git has.
const (
	Idle      State = "idle"
	Upgrading State = "upgrading"
	Stalled   State = "stalled"
	TKC       State = "tkc"
	New       State = "new"
	Unknown   State = "unknown"
)

// Cluster is one row.
type Cluster struct {
	Supervisor string `json:"supervisor"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	// File is "" for a Cluster that is not in Git.
	File    string `json:"file"`
	Class   string `json:"class"`
	Release string `json:"release"`
	// Nodes is nil where a group's size is not known.
	Nodes *int64 `json:"nodes"`
	State State  `json:"state"`
	// Detail says more of the State, or is "".
	Detail string `json:"detail,omitempty"`
	Next   Next   `json:"next"`
	// Path names the releases of the Hops, and Blockers and Unknowns join their findings.
	Path     []string        `json:"path"`
	Hops     []Hop           `json:"hops"`
	Blockers report.Findings `json:"blockers"`
	Unknowns report.Findings `json:"unknowns"`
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
	result := Result{Clusters: []Cluster{}, Findings: gaps, request: request}
	for _, site := range fleets {
		planners := upgradepath.Planners(site)
		unmanaged, err := site.Unmanaged(ctx)
		if err != nil {
			return result, err
		}
		for _, o := range unmanaged {
			planners = append(planners, upgradepath.Planner{Outcome: o})
		}
		rows, err := parallel.TryMap(planners, func(planner upgradepath.Planner) (Cluster, error) {
			return request.row(ctx, site, planner)
		})
		if err != nil {
			return result, err
		}
		result.Clusters = append(result.Clusters, rows...)
		for _, planner := range planners {
			result.Findings = append(result.Findings, holdUps(request.VKS, planner)...)
		}
		result.Findings = append(result.Findings, check.ClassesAndMalformedClusters(site.State, site.Deliveries)...)
		result.addTKCs(site)
	}
	result.Findings = append(result.Findings, unknownsOf(request.VKS)...).Sorted()
	slices.SortStableFunc(result.Clusters, func(a, b Cluster) int {
		return cmp.Or(cmp.Compare(a.Supervisor, b.Supervisor), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return result, nil
}

// addTKCs gives a TanzuKubernetesCluster's row its file, or a row of its own where its Cluster is not in sight.
func (r *Result) addTKCs(site predict.Fleet) {
	declared := delivery.UniqueObjects(site.Deliveries, nil, cluster.IsTKC)
	for _, live := range site.State.TKCs() {
		declared = append(declared, delivery.Declared{Object: live})
	}
	for _, tkc := range declared {
		supervisor := cmp.Or(tkc.Delivery.Server(), site.Supervisor)
		at := slices.IndexFunc(r.Clusters, func(c Cluster) bool {
			isOnThisSupervisor := c.Supervisor == site.Supervisor || c.Supervisor == supervisor
			return c.Name == tkc.GetName() && c.Namespace == cmp.Or(tkc.GetNamespace(), c.Namespace) && isOnThisSupervisor
		})
		if at < 0 {
			at = len(r.Clusters)
			row := Cluster{
				Supervisor: supervisor,
				Namespace:  tkc.GetNamespace(),
				Name:       tkc.GetName(),
				State:      TKC,
				Path:       []string{},
				Hops:       []Hop{},
				Unknowns:   report.Findings{},
			}
			row.Release = cluster.TKCRelease(tkc.Object)
			row.Blockers = upgradepath.NotRetired(site.State, tkc.Object)
			r.Clusters = append(r.Clusters, row)
		}
		if row := &r.Clusters[at]; row.File == "" && tkc.Delivery.Source != "" {
			row.File, _ = tkc.Place(nil)
		}
	}
}
