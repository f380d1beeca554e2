package supervisors

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd/livestate"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/predict/kubeclient"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// State is one Supervisor.
type State struct {
	predict.Predictor
	// Name is its destination in the project file, or "".
	Name string
	// Client is nil without --live.
	Client *kubeclient.Client
}

// Host is the address of a live Supervisor, or "".
func (s State) Host() string {
	if s.Client == nil {
		return ""
	}
	return s.Client.Host
}

// NoSuchCluster is the error of a Cluster that is not there. The name is "" for any.
func (s State) NoSuchCluster(namespace, name string) error {
	origin := s.File
	if s.Client != nil {
		origin = "namespace " + s.Record.Namespace + " of " + s.Client.Host
	}
	if name == "" {
		return fmt.Errorf("there is no Cluster in %s", origin)
	}
	return fmt.Errorf("there is no Cluster %s with a topology in %s", manifest.JoinName(namespace, name), origin)
}

// Connect returns the client of a kubeconfig context, or of the current one for "".
func (r *Router) Connect(ctx context.Context, contextName string) (*kubeclient.Client, error) {
	if client := r.clients[contextName]; client != nil {
		return client, nil
	}
	options := r.Options
	options.Context = contextName
	client, err := kubeclient.Connect(ctx, options)
	if err != nil {
		return nil, err
	}
	if r.clients == nil {
		r.clients = map[string]*kubeclient.Client{}
	}
	r.clients[contextName] = client
	return client, nil
}

// open gets the state of one of the project's Supervisors, or of the one that the flags name.
// A live one covers these namespaces. Of a destination that the project lacks, nothing is known.
func (r *Router) open(ctx context.Context, entry config.SupervisorConfig, namespaces []string) (state State, err error) {
	r.Observer.Stage("reading the Supervisor's state")
	state.Name = entry.Destination
	if !r.Live {
		state.Snapshot, err = r.load(entry)
		return state, err
	}
	if r.UsesProject() && !r.canReach(entry) {
		return state, nil
	}
	if state.Client, err = r.Connect(ctx, cmp.Or(r.Context, entry.Context)); err != nil {
		return state, err
	}
	state.Server = state.Client
	reading, err := r.Read(ctx, state.Client, kubeclient.Scope{Namespaces: namespaces})
	if err != nil {
		return state, err
	}
	state.Snapshot, err = snapshot.New("", append(reading.Objects, reading.Record.Object()))
	if err == nil {
		state.Route = r.routeTo(entry)
	}
	return state, err
}

// canReach reports whether the project tells an entry's context. Its only Supervisor may be the current one.
func (r *Router) canReach(entry config.SupervisorConfig) bool {
	isTheOnlyOne := entry.Destination != "" && len(r.Project.Supervisors) == 1
	return entry.Context != "" || isTheOnlyOne
}

// routeTo is what a printed command needs to reach the Supervisor that this run has judged, and no other.
func (r *Router) routeTo(entry config.SupervisorConfig) snapshot.Route {
	route := snapshot.Route{Context: entry.Context}
	if r.Kubeconfig != "" {
		route.Flags = []string{"--kubeconfig", r.Kubeconfig}
	}
	if r.Live && r.Context != "" {
		route.Context = r.Context
		route.Flags = append(route.Flags, "--context", r.Context)
	} else if entry.Destination != "" && len(r.Project.Supervisors) > 1 {
		route.Flags = append(route.Flags, "--supervisor", entry.Destination)
	}
	return route
}

// In returns the router of one side of a change. project has that side's files, and snapshotFile is the flag's there.
// The zero Path leaves the flag's file on disk.
func (r *Router) In(project config.Project, snapshotFile filetree.Path) *Router {
	if r.snapshots == nil {
		r.snapshots = map[string]*snapshot.Snapshot{}
	}
	return &Router{Source: r.Source, Project: project, Observer: r.Observer, clients: r.clients, snapshots: r.snapshots, given: snapshotFile}
}

// ServedVersions tells which versions of Cluster API a destination's snapshot has. It is safe for concurrent use.
func (r *Router) ServedVersions(destination string) []string {
	r.turn.Lock()
	defer r.turn.Unlock()
	// Whoever needs the snapshot itself meets the error again.
	state, _ := r.SnapshotOf(destination)
	return state.ServedVersions()
}

// Preload reads the snapshots in the background. Until wait has returned, only ServedVersions may be called.
func (r *Router) Preload() (wait func()) {
	entries := []config.SupervisorConfig{{}}
	if r.UsesProject() {
		entries = r.Project.Supervisors
	}
	if r.Live || filetree.IsStream(r.SnapshotFile) {
		entries = nil
	}
	var loading sync.WaitGroup
	r.turn.Lock()
	loading.Go(func() {
		defer r.turn.Unlock()
		for _, entry := range entries {
			// Whoever needs the snapshot meets the error again.
			_, _ = r.load(entry)
		}
	})
	return loading.Wait
}

// SnapshotOf loads the snapshot that serves a destination. It returns nil if neither a flag nor the project names one.
func (r *Router) SnapshotOf(destination string) (*snapshot.Snapshot, error) {
	return r.load(r.entryFor(destination))
}

func (r *Router) load(entry config.SupervisorConfig) (*snapshot.Snapshot, error) {
	file := r.given
	if entry.Snapshot != "" {
		file = r.Project.File(entry.Snapshot)
		if !r.Project.Has(entry.Snapshot) {
			return nil, fmt.Errorf("%s: no such file, though %s names it for %s; run `vks-cmp snapshot`, or correct the name",
				file, config.FileName, entry.Destination)
		}
	}
	key, read := r.SnapshotFile, func() (*snapshot.Snapshot, error) { return snapshot.Load(r.SnapshotFile) }
	if !file.IsZero() {
		// Two sides of a change share a snapshot that is the same in both.
		key, read = file.Name()+" "+file.StoredHash(), func() (*snapshot.Snapshot, error) { return snapshot.Read(file) }
	}
	if known := r.snapshots[key]; key == "" || known != nil {
		return known, nil
	}
	state, err := read()
	if err != nil {
		return nil, err
	}
	if file.IsZero() && !filetree.IsStream(r.SnapshotFile) {
		file = filetree.Locate(r.SnapshotFile)
	}
	if !file.IsZero() {
		state.Taken, state.Staleness = ageOf(file, state.Record.Taken)
	}
	if state.Staleness != "" {
		r.stale = append(r.stale, state.Staleness)
	}
	state.Route = r.routeTo(entry)
	if r.snapshots == nil {
		r.snapshots = map[string]*snapshot.Snapshot{}
	}
	r.snapshots[key] = state
	return state, nil
}

// Read reads a live Supervisor, and tells the user of each kind that it could not read.
// A scope without namespaces gets the context's.
func (r *Router) Read(ctx context.Context, client *kubeclient.Client, scope kubeclient.Scope) (kubeclient.Reading, error) {
	if r.AllNamespaces {
		scope.Namespaces = nil
	} else if len(scope.Namespaces) == 0 {
		scope.Namespaces = []string{client.Namespace}
	}
	scope.Progress = func(kind string) { r.Observer.Stage("reading " + kind) }
	reading, err := client.Read(ctx, scope)
	for _, kind := range slices.Sorted(maps.Keys(reading.Record.Unread)) {
		if cause := reading.Record.Unread[kind]; cause != snapshot.Skipped {
			r.Observer.Note("not read: %s (%s)", kind, cause)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(reading.Record.ForbiddenIn)) {
		r.Observer.Note("not read: %s (forbidden in %s)", kind, strings.Join(reading.Record.ForbiddenIn[kind], ", "))
	}
	return reading, err
}

// ReadArgoCD reads the Argo CD that a kubeconfig context reaches, and tells the observer what it could not.
func (r *Router) ReadArgoCD(ctx context.Context, contextName string) (livestate.Reading, error) {
	r.Observer.Stage("reading Argo CD")
	client, err := r.Connect(ctx, contextName)
	if err != nil {
		return livestate.Reading{}, err
	}
	reading, err := client.ReadArgoCD(ctx)
	for _, kind := range reading.Forbidden {
		r.Observer.Note("not read of Argo CD: %s (forbidden)", kind)
	}
	return reading, err
}
