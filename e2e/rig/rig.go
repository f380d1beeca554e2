package rig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/argoproj/gitops-engine/pkg/utils/kube"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Patience bounds every wait for a condition.
const Patience = 4 * time.Minute

// Rig is the running stack.
type Rig struct {
	Client client.WithWatch
	// Kubeconfig is an administrator's.
	Kubeconfig string
	// MachineSets remembers every one, since Cluster API deletes those that it has replaced.
	MachineSets *History
	// Provider starts machines in the namespaces that ask for it.
	Provider *Provider
	// RepoServer is the address of Argo CD's repo-server.
	RepoServer string

	environment *envtest.Environment
	work        string
	argoServer  string
	processes   []*exec.Cmd
	cancel      context.CancelFunc
}

// Start starts everything. Call Stop even after an error.
func Start() (*Rig, error) {
	r := &Rig{work: os.Getenv(workVariable)}
	return r, r.start(r.startSupervisor, r.configureArgoCD, r.startArgoCD)
}

// StartWithoutClusterAPI starts another stack, in which Clusters have no controller. It has Kubernetes' garbage
// collector and namespace controller, without which some deletions never happen. Call Stop even after an error.
func StartWithoutClusterAPI() (*Rig, error) {
	r := &Rig{work: filepath.Join(os.Getenv(workVariable), "bare"), cancel: func() {}, environment: &envtest.Environment{}}
	if err := os.Mkdir(r.work, 0o700); err != nil {
		return r, err
	}
	return r, r.start(r.serveBareClusters, r.configureArgoCD, r.includeNeighbours, r.startControllerManager, r.startArgoCD)
}

func (r *Rig) start(steps ...func(context.Context) error) error {
	log.SetLogger(logr.Discard())
	rest.SetDefaultWarningHandler(rest.NoWarnings{})
	ctx, cancel := context.WithCancel(context.Background())
	r.cancel, r.environment = cancel, &envtest.Environment{ControlPlaneStartTimeout: Patience}
	// A network namespace has no route from which the API server could learn its address.
	r.environment.ControlPlane.GetAPIServer().Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	r.environment.ControlPlane.Etcd = &envtest.Etcd{}
	r.environment.ControlPlane.Etcd.Configure().Set("unsafe-no-fsync", "true")
	config, err := r.environment.Start()
	if err != nil {
		return fmt.Errorf("starting kube-apiserver and etcd from KUBEBUILDER_ASSETS: %w", err)
	}
	if r.Client, err = client.NewWithWatch(config, client.Options{}); err != nil {
		return err
	}
	if r.Kubeconfig, err = r.AddUser("admin", "system:masters"); err != nil {
		return err
	}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return fmt.Errorf("%w\n%s", err, r.Logs())
		}
	}
	return nil
}

// Stop ends every process.
func (r *Rig) Stop() {
	r.cancel()
	for _, process := range r.processes {
		_ = process.Process.Kill()
		_ = process.Wait()
	}
	_ = r.environment.Stop()
}

// AddUser returns the path of a kubeconfig for a new user.
func (r *Rig) AddUser(name string, groups ...string) (string, error) {
	user, err := r.environment.AddUser(envtest.User{Name: name, Groups: groups}, nil)
	if err != nil {
		return "", err
	}
	data, err := user.KubeConfig()
	path := filepath.Join(r.work, name+".kubeconfig")
	return path, errors.Join(err, os.WriteFile(path, data, 0o600))
}

// Server is the API server's address.
func (r *Rig) Server() string { return strings.TrimSuffix(r.environment.Config.Host, "/") }

// Logs is the end of each process's output.
func (r *Rig) Logs() string {
	var out strings.Builder
	paths, _ := filepath.Glob(filepath.Join(r.work, "*.log"))
	for _, path := range paths {
		data, _ := os.ReadFile(path)
		fmt.Fprintf(&out, "--- %s\n%s\n", filepath.Base(path), data[max(0, len(data)-3000):])
	}
	return out.String()
}

// run starts a program, and waits until it accepts connections at the address.
func (r *Rig) run(ctx context.Context, name, network, address string, environ []string, args ...string) error {
	output, err := os.Create(filepath.Join(r.work, name+".log"))
	if err != nil {
		return err
	}
	command := exec.Command(args[0], args[1:]...)
	command.Dir, command.Env, command.Stdout, command.Stderr = r.work, append(os.Environ(), environ...), output, output
	if err := command.Start(); err != nil {
		return err
	}
	r.processes = append(r.processes, command)
	return Until(ctx, func() error {
		connection, err := net.Dial(network, address)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return connection.Close()
	})
}

// Until polls until try succeeds, and returns its last error if it never does.
func Until(ctx context.Context, try func() error) (last error) {
	_ = wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, Patience, true, func(context.Context) (bool, error) {
		last = try()
		return last == nil, nil
	})
	return last
}

func freeAddress() (address, port string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	defer func() { _ = listener.Close() }()
	_, port, _ = net.SplitHostPort(listener.Addr().String())
	return listener.Addr().String(), port
}

// Parse reads a YAML stream.
func Parse(text string) []*unstructured.Unstructured {
	objects, err := kube.SplitYAML([]byte(text))
	if err != nil {
		panic(err)
	}
	return objects
}

func parseFiles(pattern string) (objects []*unstructured.Unstructured, err error) {
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %s", pattern)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		objects = append(objects, Parse(string(data))...)
	}
	return objects, nil
}

// Create retries, since a new kind or webhook takes a moment to be served.
func (r *Rig) Create(ctx context.Context, objects ...*unstructured.Unstructured) error {
	for _, o := range objects {
		if err := Until(ctx, func() error { return r.Client.Create(ctx, o.DeepCopy()) }); err != nil {
			return fmt.Errorf("creating %s %s: %w", o.GetKind(), o.GetName(), err)
		}
	}
	for _, o := range objects {
		if o.GetKind() != "CustomResourceDefinition" {
			continue
		}
		if err := Until(ctx, func() error { return r.discover(o) }); err != nil {
			return err
		}
	}
	return nil
}

// discover fails until discovery lists each served version of a CRD. A controller that starts earlier exits.
func (r *Rig) discover(crd *unstructured.Unstructured) error {
	server, err := discovery.NewDiscoveryClientForConfig(r.environment.Config)
	if err != nil {
		return err
	}
	groups, err := restmapper.GetAPIGroupResources(server)
	if err != nil {
		return err
	}
	var kind schema.GroupKind
	kind.Group, _, _ = unstructured.NestedString(crd.Object, "spec", "group")
	kind.Kind, _, _ = unstructured.NestedString(crd.Object, "spec", "names", "kind")
	versions, _, _ := unstructured.NestedSlice(crd.Object, "spec", "versions")
	mapper := restmapper.NewDiscoveryRESTMapper(groups)
	for _, item := range versions {
		version, _ := item.(map[string]any)
		if version["served"] != true {
			continue
		}
		if _, err := mapper.RESTMapping(kind, fmt.Sprint(version["name"])); err != nil {
			return err
		}
	}
	return nil
}
