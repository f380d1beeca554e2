package testkit

import (
	"slices"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Cluster is prod/payments as Git declares it, and as the example snapshot has it live.
const Cluster = `apiVersion: cluster.x-k8s.io/v1beta1
kind: Cluster
metadata:
  name: payments
  namespace: prod
spec:
  clusterNetwork:
    services:
      cidrBlocks: [10.96.0.0/16]
  topology:
    class: builtin-generic-v3.1.0
    version: v1.31.4+vmware.1-fips
    controlPlane:
      replicas: 3
    workers:
      machineDeployments:
      - name: general
        class: node-pool
        replicas: 4
      - name: batch
        class: node-pool
        replicas: 2
        metadata:
          annotations:
            run.tanzu.vmware.com/resolve-os-image: os-name=ubuntu,os-version=22.04
    variables:
    - name: vmClass
      value: best-effort-large
    - name: storageClass
      value: gold
`

// Pieces of Cluster that tests replace.
const (
	Version   = "v1.31.4+vmware.1-fips"
	Ubuntu    = "os-name=ubuntu,os-version=22.04"
	BatchPool = `      - name: batch
        class: node-pool
        replicas: 2
        metadata:
          annotations:
            run.tanzu.vmware.com/resolve-os-image: ` + Ubuntu + "\n"
)

// Application renders the directory clusters with Argo CD's default settings.
const Application = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: payments
  namespace: argocd
spec:
  project: default
  destination:
    server: https://supervisor.example.com
    namespace: prod
  source:
    repoURL: https://git.example.com/fleet.git
    path: clusters
`

// Variable is a line to append to Cluster.
func Variable(name, value string) string { return "    - {name: " + name + ", value: " + value + "}\n" }

// Annotated gives a manifest's metadata annotations, written as the inside of a flow mapping.
func Annotated(text, annotations string) string {
	return strings.Replace(text, "\nmetadata:\n", "\nmetadata:\n  annotations: {"+annotations+"}\n", 1)
}

// Supervisor is the objects of the example snapshot, for a test to change.
type Supervisor struct {
	t       testing.TB
	Objects []*manifest.Object
}

// NewSupervisor reads the example snapshot.
func NewSupervisor(t testing.TB) *Supervisor {
	t.Helper()
	return &Supervisor{t, Objects(t, Read(t, Project("examples/fleet/supervisor.snapshot")))}
}

// T is the test that the Supervisor belongs to.
func (s *Supervisor) T() testing.TB { return s.t }

// Get returns an object that must be there.
func (s *Supervisor) Get(kind, name string) *manifest.Object {
	s.t.Helper()
	for _, o := range s.Objects {
		if o.GetKind() == kind && o.GetName() == name {
			return o
		}
	}
	s.t.Fatalf("the snapshot has no %s %s", kind, name)
	return nil
}

// Set stores a YAML value at a path of words, in which [name] is a list item. An empty value removes the field.
func (s *Supervisor) Set(kind, name, path, value string) *Supervisor {
	s.t.Helper()
	if value == "" {
		s.Get(kind, name).Remove(Path(path))
	} else {
		s.Get(kind, name).Set(Path(path), Value(s.t, value))
	}
	return s
}

// Live is Set on the Cluster payments.
func (s *Supervisor) Live(path, value string) *Supervisor {
	s.t.Helper()
	return s.Set("Cluster", "payments", path, value)
}

// Add adds manifests.
func (s *Supervisor) Add(text string) *Supervisor {
	s.t.Helper()
	s.Objects = append(s.Objects, Objects(s.t, text)...)
	return s
}

// Drop removes every object of these kinds.
func (s *Supervisor) Drop(kinds ...string) *Supervisor {
	s.Objects = slices.DeleteFunc(s.Objects, func(o *manifest.Object) bool { return slices.Contains(kinds, o.GetKind()) })
	return s
}

// Synced makes Argo CD's server-side apply the owner of what the Cluster payments' old manager has, beside it or alone.
func (s *Supervisor) Synced(keepOldManager bool) *Supervisor {
	live, path := s.Get("Cluster", "payments"), Path("metadata managedFields")
	old := live.List(path)[0]
	argo := manifest.New(manifest.CopyValue(old), "")
	argo.Set(Path("manager"), "argocd-controller")
	argo.Set(Path("operation"), "Apply")
	for _, undeclared := range []string{"f:metadata", `f:spec f:topology f:variables k:{"name":"ntp"}`} {
		argo.Remove(Path("fieldsV1 " + undeclared))
	}
	if live.Set(path, []any{argo.Object}); keepOldManager {
		live.Set(path, []any{argo.Object, old})
	}
	return s.Live("metadata labels app.kubernetes.io/instance", "payments")
}

// String is the snapshot's text.
func (s *Supervisor) String() string {
	s.t.Helper()
	data, err := manifest.Encode(s.Objects)
	Must(s.t, err)
	return string(data)
}

// Path reads words, of which [name] is a list item.
func Path(words string) (path manifest.Path) {
	for word := range strings.FieldsSeq(words) {
		if name, isItem := strings.CutPrefix(word, "["); isItem {
			path = path.Named(strings.TrimSuffix(name, "]"))
		} else {
			path = path.Field(word)
		}
	}
	return path
}

// OnlyPayments drops the other Clusters.
func (s *Supervisor) OnlyPayments() *Supervisor {
	s.Objects = slices.DeleteFunc(s.Objects, func(o *manifest.Object) bool { return o.GetKind() == "Cluster" && o.GetName() != "payments" })
	return s
}
