package full

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/predict/kubeclient"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// connection is kubectl's flags.
type connection struct {
	kubeclient.Options
	all bool
}

func addConnection(cmd *cobra.Command) *connection {
	c, flags := &connection{}, cmd.Flags()
	flags.StringVar(&c.Kubeconfig, "kubeconfig", "", "kubeconfig file")
	flags.StringVar(&c.Context, "context", "", "kubeconfig context")
	flags.StringVarP(&c.Namespace, "namespace", "n", "", "namespace (default: the context's)")
	flags.BoolVarP(&c.all, "all-namespaces", "A", false, "every namespace")
	flags.DurationVar(&c.Timeout, "request-timeout", 30*time.Second, "limit on each request")
	return c
}

func (c *connection) connect(ctx context.Context) (*kubeclient.Client, error) {
	return kubeclient.Connect(ctx, c.Options)
}

// namespaceOf is "" for all.
func (c *connection) namespaceOf(client *kubeclient.Client) string {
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
	// client is set once connected.
	client *kubeclient.Client
}

func addState(cmd *cobra.Command) *stateFlags {
	s := &stateFlags{}
	cmd.Flags().SortFlags = false
	cmd.Flags().StringVar(&s.file, "snapshot", "", "`file` from vks-cmp snapshot, or from kubectl get -o yaml")
	cmd.Flags().BoolVar(&s.live, "live", false, "ask the Supervisor")
	s.connection = addConnection(cmd)
	return s
}

func (s *stateFlags) required() error {
	if s.file == "" && !s.live {
		return errors.New("this needs the Supervisor's state; give --snapshot FILE or --live")
	}
	return nil
}

// namespace is that of objects which name none: the flag's, else with --live the context's.
func (s *stateFlags) namespace(ctx context.Context) (_ string, err error) {
	switch {
	case !s.live:
		return s.Namespace, nil
	case s.file != "":
		return "", errors.New("--snapshot and --live exclude each other")
	case s.client == nil:
		if s.client, err = s.connect(ctx); err != nil {
			return "", err
		}
	}
	return s.client.Namespace, nil
}

// state is a Supervisor. client is nil without --live.
type state struct {
	predict.Predictor
	client *kubeclient.Client
}

// open gets the state. A live one covers the deliveries' namespaces.
func (a *app) open(ctx context.Context, flags *stateFlags, deliveries ...delivery.Delivery) (s state, err error) {
	flags.Redact = a.redact
	a.Stage("reading the Supervisor's state")
	if _, err := flags.namespace(ctx); err != nil {
		return s, err
	}
	if flags.file != "" {
		s.Snapshot, err = snapshot.Load(flags.file)
	}
	if !flags.live {
		return s, err
	}
	s.client, s.Server = flags.client, flags.client
	reading, err := a.read(ctx, s.client, flags.connection, kubeclient.Scope{Namespaces: delivery.Namespaces(deliveries)})
	if err == nil {
		s.Snapshot, err = snapshot.New("", append(reading.Objects, reading.Record.Object()))
	}
	return s, err
}

// read names the kinds that it could not read.
func (a *app) read(ctx context.Context, client *kubeclient.Client, flags *connection, scope kubeclient.Scope) (kubeclient.Reading, error) {
	if flags.all {
		scope.Namespaces = nil
	} else if len(scope.Namespaces) == 0 {
		scope.Namespaces = []string{client.Namespace}
	}
	scope.Progress = func(kind string) { a.Stage("reading " + kind) }
	reading, err := client.Read(ctx, scope)
	for _, kind := range slices.Sorted(maps.Keys(reading.Record.Unread)) {
		if cause := reading.Record.Unread[kind]; cause != snapshot.Skipped {
			a.Note("not read: %s (%s)", kind, cause)
		}
	}
	return reading, err
}

func (s state) host() string {
	if s.client == nil {
		return ""
	}
	return s.client.Host
}

// lacks is the error of a Cluster that is not there. The name is "" for any.
func (s state) lacks(namespace, name string) error {
	origin := s.File
	if s.client != nil {
		origin = "namespace " + s.Record.Namespace + " of " + s.client.Host
	}
	if name == "" {
		return fmt.Errorf("there is no Cluster in %s", origin)
	}
	return fmt.Errorf("there is no Cluster %s with a topology in %s", manifest.JoinName(namespace, name), origin)
}

// split takes the namespace of a NAMESPACE/NAME argument for -n.
func (s *stateFlags) split(argument string) string {
	namespace, name := manifest.SplitName(argument)
	if namespace != "" {
		s.Namespace = namespace
	}
	return name
}
