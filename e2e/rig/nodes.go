package rig

import (
	"context"
	"fmt"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/vks-cmp/vks-cmp/e2e/standin"
)

// PoolLabel names a MachineDeployment's or MachineSet's pool.
const PoolLabel = "topology.cluster.x-k8s.io/deployment-name"

// History is the names of all MachineSets that each pool has had.
type History struct {
	mutex sync.Mutex
	seen  map[string][]string
}

func poolOf(o *unstructured.Unstructured) string {
	return o.GetNamespace() + "/" + o.GetLabels()[ClusterLabel] + "/" + o.GetLabels()[PoolLabel]
}

func (h *History) record(machineSet *unstructured.Unstructured) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if key := poolOf(machineSet); !slices.Contains(h.seen[key], machineSet.GetName()) {
		h.seen[key] = append(h.seen[key], machineSet.GetName())
	}
}

// Of lists a MachineDeployment's MachineSets, oldest first. current are the live ones, which the watch may not have seen yet.
func (h *History) Of(deployment *unstructured.Unstructured, current []unstructured.Unstructured) []string {
	for i := range current {
		h.record(&current[i])
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Clone(h.seen[poolOf(deployment)])
}

func newList(apiVersion, kind string) *unstructured.UnstructuredList {
	return &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": apiVersion, "kind": kind + "List"}}
}

// List returns a namespace's objects of a kind.
func (r *Rig) List(ctx context.Context, apiVersion, kind, namespace string) ([]unstructured.Unstructured, error) {
	list := newList(apiVersion, kind)
	err := r.Client.List(ctx, list, client.InNamespace(namespace))
	return list.Items, err
}

// follow calls handle for each state of each object of a kind.
func (r *Rig) follow(ctx context.Context, apiVersion, kind string, handle func(*unstructured.Unstructured)) {
	r.followEvents(ctx, apiVersion, kind, func(o *unstructured.Unstructured, _ bool) { handle(o) })
}

func (r *Rig) followEvents(ctx context.Context, apiVersion, kind string, handle func(o *unstructured.Unstructured, isDeleted bool)) {
	for ctx.Err() == nil {
		_ = Until(ctx, func() error {
			events, err := r.Client.Watch(ctx, newList(apiVersion, kind))
			if err != nil {
				return err
			}
			for event := range events.ResultChan() {
				if o, ok := event.Object.(*unstructured.Unstructured); ok && o.GetKind() == kind {
					handle(o, event.Type == watch.Deleted)
				}
			}
			return nil
		})
	}
}

// playControlPlane is the provider: a control plane at once runs what its spec says.
func (r *Rig) playControlPlane(ctx context.Context, o *unstructured.Unstructured) {
	version, _, _ := unstructured.NestedString(o.Object, "spec", "version")
	replicas, _, _ := unstructured.NestedInt64(o.Object, "spec", "replicas")
	const counts = `"replicas": %[2]d, "readyReplicas": %[2]d, "availableReplicas": %[2]d, "upToDateReplicas": %[2]d`
	status := fmt.Sprintf(`{"status": {"version": %q, `+counts+`}}`, version, replicas)
	_ = Until(ctx, func() error {
		return client.IgnoreNotFound(r.Client.Status().Patch(ctx, o, client.RawPatch(types.MergePatchType, []byte(status))))
	})
}

// ControllerAnnotation is one that the product's table lacks.
const ControllerAnnotation = "standin.test/reconciled"

// playAnnotator is the controller that writes annotations into each Cluster of the new generation.
func (r *Rig) playAnnotator(ctx context.Context, o *unstructured.Unstructured) {
	class, _, _ := unstructured.NestedString(o.Object, "spec", "topology", "classRef", "name")
	if class < standin.CurrentClass || o.GetAnnotations()[ControllerAnnotation] != "" {
		return
	}
	annotations := fmt.Sprintf(`{"metadata": {"annotations": {"tkg.tanzu.vmware.com/tkg-ip-family": "", %q: "true"}}}`, ControllerAnnotation)
	_ = r.Client.Patch(ctx, o, client.RawPatch(types.MergePatchType, []byte(annotations)), client.FieldOwner("manager"))
}

// Condition returns one of an object's conditions, or a zero one.
func Condition(o *unstructured.Unstructured, conditionType string) metav1.Condition {
	items, _, _ := unstructured.NestedSlice(o.Object, "status", "conditions")
	for _, item := range items {
		fields, _ := item.(map[string]any)
		var condition metav1.Condition
		if fields["type"] == conditionType && runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &condition) == nil {
			return condition
		}
	}
	return metav1.Condition{}
}
