// Package supervisors decides which Supervisor each delivery goes to, and opens its state:
// from the flags if they name one, and otherwise from the project file.
package supervisors

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/predict/kubeclient"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Source is the flags that say where a command learns a Supervisor's state.
type Source struct {
	kubeclient.Options
	AllNamespaces bool
	// Supervisor is the destination of one of the project's Supervisors, for a command that takes only one.
	Supervisor   string
	SnapshotFile string
	Live         bool
}

// Validate refuses flags that contradict each other.
func (s Source) Validate() error {
	if s.Live && s.SnapshotFile != "" {
		return errors.New("--snapshot and --live exclude each other")
	}
	if s.Supervisor != "" && s.Context+s.SnapshotFile != "" {
		return errors.New("--supervisor takes its context and its snapshot from " + config.FileName + "; give neither beside it")
	}
	return nil
}

// Observer is told what a Router does.
type Observer interface {
	// Stage names the work at hand.
	Stage(text string)
	// Note tells the user of something that is no result.
	Note(format string, args ...any)
}

// Router opens the Supervisors of one run. It is not safe for concurrent use.
type Router struct {
	Source
	Project  config.Project
	Observer Observer

	// given takes the place of SnapshotFile, unless it is the zero Path.
	given filetree.Path
	// clients are by context, and snapshots by name and content.
	clients   map[string]*kubeclient.Client
	snapshots map[string]*snapshot.Snapshot
	turn      sync.Mutex
	// stale has the notes on old snapshots that no report has told yet.
	stale          []string
	hasAgeOfArgoCD bool
}

// UsesProject reports whether the project's Supervisors say where the state is, since no flag does.
func (r *Router) UsesProject() bool {
	namesContext := r.Live && r.Context != ""
	return r.SnapshotFile == "" && !namesContext && len(r.Project.Supervisors) > 0
}

// RequireState is the error of a command that cannot do without a Supervisor's state.
func (r *Router) RequireState() error {
	if r.SnapshotFile == "" && !r.Live && len(r.Project.Supervisors) == 0 {
		return errors.New("this needs the Supervisor's state; give --snapshot FILE or --live")
	}
	return nil
}

// DefaultNamespace is that of objects which name none: the flag's, or else with --live the context's.
func (r *Router) DefaultNamespace() (string, error) {
	if !r.Live || r.UsesProject() {
		return r.Namespace, nil
	}
	return r.Options.DefaultNamespace()
}

// Disconnect makes the next reading start from the kubeconfig, in which the user may have renewed a login.
func (r *Router) Disconnect() { r.clients = nil }

// entryFor returns the project's entry for a destination. It is the zero value where the flags decide,
// and for a destination that the project lacks.
func (r *Router) entryFor(destination string) config.SupervisorConfig {
	if !r.UsesProject() {
		return config.SupervisorConfig{}
	}
	return r.Project.SupervisorFor(destination)
}

// Site is one Supervisor, and the deliveries that go to it.
type Site struct {
	State
	Deliveries []delivery.Delivery
}

// Route opens the state of each Supervisor that the deliveries go to.
func (r *Router) Route(ctx context.Context, deliveries []delivery.Delivery) ([]Site, error) {
	deliveries = slices.Clone(deliveries)
	if err := r.Place(deliveries); err != nil {
		return nil, err
	}
	byEntry := map[config.SupervisorConfig][]delivery.Delivery{}
	var entries []config.SupervisorConfig
	for _, d := range deliveries {
		entry := r.entryFor(d.Server())
		if byEntry[entry] == nil {
			entries = append(entries, entry)
		}
		byEntry[entry] = append(byEntry[entry], d)
	}
	if len(entries) == 0 && !r.UsesProject() {
		entries = append(entries, config.SupervisorConfig{})
	}
	var sites []Site
	for _, entry := range entries {
		state, err := r.open(ctx, entry, delivery.Namespaces(byEntry[entry]))
		if err != nil {
			return nil, err
		}
		sites = append(sites, Site{state, byEntry[entry]})
	}
	return sites, nil
}

// PredictFleets computes the outcome of each Cluster on its own Supervisor.
func (r *Router) PredictFleets(ctx context.Context, deliveries []delivery.Delivery) ([]predict.Fleet, error) {
	sites, err := r.Route(ctx, deliveries)
	if err != nil {
		return nil, err
	}
	r.Observer.Stage("judging Clusters")
	fleets := make([]predict.Fleet, len(sites))
	for i, site := range sites {
		if fleets[i], err = site.PredictFleet(ctx, site.Deliveries); err != nil {
			return nil, err
		}
		fleets[i].Supervisor = site.Name
	}
	return fleets, nil
}

// WithIdleSupervisors adds a fleet without deliveries for each of the project's Supervisors that has none.
func (r *Router) WithIdleSupervisors(ctx context.Context, fleets []predict.Fleet) ([]predict.Fleet, error) {
	if !r.UsesProject() {
		return fleets, nil
	}
	for _, entry := range r.Project.Supervisors {
		if slices.ContainsFunc(fleets, func(fleet predict.Fleet) bool { return fleet.Supervisor == entry.Destination }) {
			continue
		}
		state, err := r.open(ctx, entry, nil)
		if err != nil {
			return nil, err
		}
		fleets = append(fleets, predict.Fleet{Supervisor: entry.Destination, State: state.Snapshot})
	}
	return fleets, nil
}
