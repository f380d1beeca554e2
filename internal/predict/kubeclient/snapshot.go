package kubeclient

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/addon"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

var (
	catalogKinds = []schema.GroupKind{
		{Group: "kubernetes.vmware.com", Kind: "KubernetesRelease"},
		{Group: "run.tanzu.vmware.com", Kind: "TanzuKubernetesRelease"},
		{Group: "run.tanzu.vmware.com", Kind: "OSImage"},
	}
	clusterKind = schema.GroupKind{Group: cluster.APIGroup, Kind: "Cluster"}
	machineKind = schema.GroupKind{Group: cluster.APIGroup, Kind: "Machine"}
	classKind   = schema.GroupKind{Group: cluster.APIGroup, Kind: "ClusterClass"}
	stateKinds  = []schema.GroupKind{
		clusterKind,
		{Group: cluster.APIGroup, Kind: "MachineDeployment"},
		{Group: "run.tanzu.vmware.com", Kind: cluster.KindTKC},
	}
)

// Scope says what a snapshot holds.
type Scope struct {
	// Namespaces is nil for all.
	Namespaces  []string
	CatalogOnly bool
	// Progress is told each kind before it is read. It may be nil.
	Progress func(kind string)
}

// Reading is a Supervisor's objects, secrets included.
type Reading struct {
	Record  snapshot.Record
	Objects []*manifest.Object
	// Failures tell why the Record has a kind as failed.
	Failures []error
}

type reader struct {
	*Client
	Scope
	Reading
	done map[string]bool
	// allowed holds the kinds of which any list was allowed.
	allowed map[string]bool
}

// Read lists what the other commands need. A kind that is absent or forbidden is noted in the Record.
func (c *Client) Read(ctx context.Context, scope Scope) (Reading, error) {
	r := &reader{Client: c, Scope: scope, done: map[string]bool{}, allowed: map[string]bool{}}
	r.Record = snapshot.Record{Namespace: strings.Join(scope.Namespaces, ","), Server: c.Host, Unread: map[string]string{}}
	r.Record.ForbiddenIn = map[string][]string{}
	if scope.Namespaces == nil {
		r.Record.Namespace, r.Namespaces = snapshot.AllNamespaces, []string{""}
	}
	if err := r.readAll(ctx); err != nil {
		return Reading{}, err
	}
	for kind := range r.Record.ForbiddenIn {
		if !r.allowed[kind] {
			r.Record.Unread[kind] = snapshot.Forbidden
			delete(r.Record.ForbiddenIn, kind)
		}
	}
	seemsWorkloadCluster := r.Record.Unread[classKind.Kind] == snapshot.Absent && len(r.allowed) == 0
	switch {
	case r.Record.Unread[clusterKind.Kind] == snapshot.Failed:
		return Reading{}, errors.Join(r.Failures...)
	case r.Record.Unread[clusterKind.Kind] == snapshot.Absent || seemsWorkloadCluster:
		return Reading{}, fmt.Errorf("%s serves no Cluster API; choose the Supervisor's context, not a workload cluster's", c.Host)
	case len(r.allowed) == 0:
		return Reading{}, fmt.Errorf(
			"%s: reading releases, classes and Clusters is forbidden; check the account and the namespace (%s)",
			c.Host,
			r.Record.Namespace,
		)
	}
	return r.Reading, nil
}

func (r *reader) readAll(ctx context.Context) error {
	for _, kind := range catalogKinds {
		if err := r.read(ctx, kind, ""); err != nil {
			return err
		}
	}
	for _, kind := range stateKinds {
		if r.CatalogOnly {
			r.Record.Unread[kind.Kind] = snapshot.Skipped
		} else if err := r.read(ctx, kind, r.Namespaces...); err != nil {
			return err
		}
	}
	if err := r.read(ctx, classKind, r.classNamespaces()...); err != nil {
		return err
	}
	// Control planes are appended on the way, and lead to their machine templates.
	for i := 0; i < len(r.Objects); i++ {
		for _, ref := range snapshot.NodeReferences {
			if group, kind, _ := snapshot.Reference(r.Objects[i], ref); kind != "" && r.Objects[i].GetKind() != classKind.Kind {
				if err := r.read(ctx, schema.GroupKind{Group: group, Kind: kind}, r.Namespaces...); err != nil {
					return err
				}
			}
		}
	}
	if err := r.readStuckMachines(ctx); err != nil {
		return err
	}
	if err := r.readInventory(ctx); err != nil {
		return err
	}
	r.readSchemas(ctx)
	return ctx.Err()
}

// readStuckMachines keeps the Machines that say why a rollout does not get on. Cluster API
// repeats the cause of a blocked drain on the Machine's owners only after 15 minutes.
func (r *reader) readStuckMachines(ctx context.Context) error {
	busy := map[string]bool{}
	for _, o := range r.Objects {
		if snapshot.HasUnsettledMachines(o) {
			busy[o.GetNamespace()] = true
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(busy)) {
		machines, err := r.list(ctx, machineKind, namespace)
		// Machines only name the cause of a stuck rollout, so a user who may not list them still gets a snapshot.
		if err != nil && !errors.Is(err, errAbsent) && !apierrors.IsForbidden(err) {
			return fmt.Errorf("reading Machine objects: %w", r.describe(err))
		}
		r.Objects = append(r.Objects, slices.DeleteFunc(machines, func(o *manifest.Object) bool { return !snapshot.TellsCause(o) })...)
	}
	return nil
}

func (r *reader) classNamespaces() []string {
	if r.Record.Namespace == snapshot.AllNamespaces {
		return r.Namespaces
	}
	namespaces := append(slices.Clone(r.Namespaces), cluster.PublicNamespace)
	for _, o := range r.Objects {
		if c, ok := cluster.From(o); ok && c.Class().Namespace != "" {
			namespaces = append(namespaces, c.Class().Namespace)
		}
	}
	return namespaces
}

func (r *reader) read(ctx context.Context, kind schema.GroupKind, namespaces ...string) error {
	for _, namespace := range namespaces {
		key := kind.String() + " " + namespace
		if r.done[key] {
			continue
		}
		if r.done[key] = true; r.Progress != nil {
			r.Progress(kind.Kind)
		}
		switch objects, err := r.list(ctx, kind, namespace); {
		case errors.Is(err, errAbsent):
			r.Record.Unread[kind.Kind] = snapshot.Absent
		case apierrors.IsNotFound(err):
			r.fail(kind.Kind, fmt.Errorf("%s lists this kind, and answers 404 Not Found for it", r.Host))
		case apierrors.IsForbidden(err):
			r.Record.ForbiddenIn[kind.Kind] = append(r.Record.ForbiddenIn[kind.Kind], namespace)
		case err != nil:
			return fmt.Errorf("reading %s objects: %w", kind.Kind, r.describe(err))
		default:
			r.Objects, r.allowed[kind.Kind] = append(r.Objects, objects...), true
		}
	}
	return nil
}

func (r *reader) fail(kind string, cause error) {
	if r.Record.Unread[kind] != snapshot.Failed {
		r.Failures = append(r.Failures, fmt.Errorf("reading %s objects: %w", kind, cause))
	}
	r.Record.Unread[kind] = snapshot.Failed
}

func (r *reader) readInventory(ctx context.Context) error {
	if r.CatalogOnly || len(r.allowed) == 0 {
		return nil
	}
	r.Record.HasInventory = true
	for _, kind := range slices.Sorted(maps.Keys(snapshot.InventoryGroups)) {
		if err := r.read(ctx, schema.GroupKind{Group: snapshot.InventoryGroups[kind], Kind: kind}, r.Namespaces...); err != nil {
			return err
		}
	}
	return r.readOptional(ctx)
}

// readOptional reads the kinds that older Supervisors lack, which is not worth a line in the snapshot.
func (r *reader) readOptional(ctx context.Context) error {
	for _, one := range []struct {
		group, kind string
		namespaces  []string
	}{
		{snapshot.OptionalGroups[snapshot.KindPolicyQuota], snapshot.KindPolicyQuota, r.Namespaces},
		{snapshot.OptionalGroups[snapshot.KindStorageQuota], snapshot.KindStorageQuota, r.Namespaces},
		{snapshot.OptionalGroups[snapshot.KindImage], snapshot.KindImage, []string{""}},
		{addon.APIGroup, addon.KindInstall, r.Namespaces},
		{addon.APIGroup, addon.KindConfig, r.Namespaces},
		{addon.APIGroup, addon.KindRelease, []string{cluster.PublicNamespace}},
	} {
		if err := r.read(ctx, schema.GroupKind{Group: one.group, Kind: one.kind}, one.namespaces...); err != nil {
			return err
		}
		if r.Record.Unread[one.kind] == snapshot.Absent {
			delete(r.Record.Unread, one.kind)
			r.Record.Unserved = append(r.Record.Unserved, one.kind)
		}
	}
	return nil
}

// readSchemas reads the Cluster schemas from OpenAPI, which unlike the CRD any user may see.
func (r *reader) readSchemas(ctx context.Context) {
	specs := map[string]manifest.Value{}
	for _, group := range r.groups {
		if group.Name != cluster.APIGroup {
			continue
		}
		for _, version := range group.Versions {
			document := manifest.New(nil, "")
			if err := r.get(ctx, "/openapi/v3/apis/"+version.GroupVersion, &document.Object); err != nil {
				r.noteMissingSchema(err)
				return
			}
			if spec := document.Get(manifest.At("components", "schemas", "io.x-k8s.cluster."+version.Version+".Cluster",
				"properties", "spec")); spec != nil {
				specs[version.Version] = spec
			}
		}
	}
	if len(specs) == 0 {
		r.Record.Unserved = append(r.Record.Unserved, snapshot.KindSchema)
		return
	}
	crd := snapshot.NewClusterCRD(specs)
	r.Objects = append(r.Objects, crd)
	// Releases that do not read the schemas need this.
	r.Record.Lists = snapshot.ListsOfCRD(crd)
}

func (r *reader) noteMissingSchema(cause error) {
	switch {
	case apierrors.IsNotFound(cause):
		// Kubernetes serves OpenAPI 3 from 1.24 on.
		r.Record.Unread[snapshot.KindSchema] = snapshot.Absent
	case apierrors.IsForbidden(cause):
		r.Record.Unread[snapshot.KindSchema] = snapshot.Forbidden
	default:
		r.fail(snapshot.KindSchema, r.describe(cause))
	}
}
