package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/delivery"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/snapshot"
	"github.com/vks-cmp/vks-cmp/internal/supervisor"
)

// connection is kubectl's flags.
type connection struct {
	supervisor.Options
	all bool
}

func addConnection(command *cobra.Command) *connection {
	c, flags := &connection{}, command.Flags()
	flags.StringVar(&c.Kubeconfig, "kubeconfig", "", "kubeconfig file")
	flags.StringVar(&c.Context, "context", "", "kubeconfig context")
	flags.StringVarP(&c.Namespace, "namespace", "n", "", "namespace (default: the context's)")
	flags.BoolVarP(&c.all, "all-namespaces", "A", false, "every namespace")
	flags.DurationVar(&c.Timeout, "request-timeout", 30*time.Second, "limit on each request")
	return c
}

func (c *connection) connect(ctx context.Context) (*supervisor.Client, error) {
	return supervisor.Connect(ctx, c.Options)
}

// namespaceOf is "" for all.
func (c *connection) namespaceOf(client *supervisor.Client) string {
	if c.all {
		return ""
	}
	return client.Namespace
}

// stateFlags say where a command learns the Supervisor's state.
type stateFlags struct {
	*connection
	file string
	live bool
}

func addState(command *cobra.Command) *stateFlags {
	s := &stateFlags{}
	command.Flags().SortFlags = false
	command.Flags().StringVar(&s.file, "snapshot", "", "`file` from vks-cmp snapshot, or from kubectl get -o yaml")
	command.Flags().BoolVar(&s.live, "live", false, "ask the Supervisor")
	s.connection = addConnection(command)
	return s
}

func (s *stateFlags) required() error {
	if s.file == "" && !s.live {
		return errors.New("this needs the Supervisor's state; give --snapshot FILE or --live")
	}
	return nil
}

// state is a Supervisor's state. Snapshot is nil without either flag, and client without --live.
type state struct {
	*snapshot.Snapshot
	client *supervisor.Client
}

// open gets the state. A live one covers the deliveries' namespaces, and gives its own to those without.
func (a *app) open(ctx context.Context, flags *stateFlags, deliveries []delivery.Delivery) (s state, err error) {
	switch {
	case flags.live && flags.file != "":
		return s, errors.New("--snapshot and --live exclude each other")
	case flags.file != "":
		s.Snapshot, err = snapshot.Load(flags.file)
		return s, err
	case !flags.live:
		return s, nil
	}
	if s.client, err = flags.connect(ctx); err != nil {
		return s, err
	}
	namespaces := map[string]bool{}
	for i := range deliveries {
		if deliveries[i].Namespace == "" {
			deliveries[i].Namespace = s.client.Namespace
		}
		for _, o := range deliveries[i].Objects {
			if cluster.IsClusterAPI(o) || cluster.IsTKC(o) {
				namespaces[deliveries[i].Placed(o).GetNamespace()] = true
			}
		}
		if app := deliveries[i].App; app != nil && len(deliveries[i].Objects) == 0 {
			namespaces[deliveries[i].Namespace] = true
		}
	}
	reading, err := a.read(ctx, s.client, flags.connection, supervisor.Scope{Namespaces: slices.Sorted(maps.Keys(namespaces))})
	if err == nil {
		s.Snapshot, err = snapshot.New("", append(reading.Objects, reading.Record.Object()))
	}
	return s, err
}

// read shows progress on a terminal, and names the kinds that it could not read.
func (a *app) read(ctx context.Context, client *supervisor.Client, flags *connection, scope supervisor.Scope) (supervisor.Reading, error) {
	if flags.all {
		scope.Namespaces = nil
	} else if len(scope.Namespaces) == 0 {
		scope.Namespaces = []string{client.Namespace}
	}
	const clearLine = "\r\x1b[K"
	if isTerminal(a.Stderr) {
		scope.Progress = func(kind string) { _, _ = fmt.Fprint(a.Stderr, clearLine+"reading "+kind+"…") }
	}
	reading, err := client.Read(ctx, scope)
	if scope.Progress != nil {
		_, _ = fmt.Fprint(a.Stderr, clearLine)
	}
	for _, kind := range slices.Sorted(maps.Keys(reading.Record.Unread)) {
		if cause := reading.Record.Unread[kind]; cause != snapshot.Skipped {
			a.note("not read: %s (%s)", kind, cause)
		}
	}
	return reading, err
}

// cluster finds a live Cluster.
func (s state) cluster(flags *stateFlags, name string) (*cluster.Cluster, error) {
	live, err := s.Cluster(flags.Namespace, name)
	if live == nil && err == nil {
		err = fmt.Errorf("there is no Cluster %s with a topology in %s", manifest.JoinName(flags.Namespace, name), s.origin())
	}
	return live, err
}

func (s state) origin() string {
	if s.client != nil {
		return "namespace " + s.Record.Namespace + " of " + s.client.Host
	}
	return s.File
}

// split takes the namespace of a NAMESPACE/NAME argument for -n.
func (s *stateFlags) split(argument string) string {
	namespace, name := manifest.SplitName(argument)
	if namespace != "" {
		s.Namespace = namespace
	}
	return name
}
