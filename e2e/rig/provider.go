package rig

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// ClusterLabel names the Cluster that an object belongs to.
	ClusterLabel = "cluster.x-k8s.io/cluster-name"

	infrastructureAPI = "infrastructure.cluster.x-k8s.io/v1beta2"
)

// Boot is how far a Cluster's new machines get.
type Boot int

// The ways to boot.
const (
	// Joins is a machine that starts, and whose node is ready.
	Joins Boot = iota
	// NeverJoins is a machine that starts, and gets no node.
	NeverJoins
	// DeniedByQuota is a machine that does not start.
	DeniedByQuota
)

// Provider plays the infrastructure and bootstrap providers, so that Cluster API's own controllers carry out whole rollouts.
// The rig's API server is also each workload cluster, and holds its Nodes.
type Provider struct {
	rig   *Rig
	mutex sync.Mutex
	// booting keeps a denial that was decided before SetBoot from being written after it.
	booting sync.Mutex
	// namespaces are those whose machines start. Most scenarios need none, and are quicker without.
	namespaces map[string]bool
	// boots and peaks are by NAMESPACE/CLUSTER.
	boots map[string]Boot
	peaks map[string]int
	// machines has the names of the Machines that each Cluster has now.
	machines map[string]map[string]bool
}

func (r *Rig) startProvider(ctx context.Context) {
	p := &Provider{rig: r, namespaces: map[string]bool{}, boots: map[string]Boot{}, peaks: map[string]int{}}
	p.machines = map[string]map[string]bool{}
	r.Provider = p
	play := func(apiVersion, kind string, provide func(context.Context, *unstructured.Unstructured)) {
		go r.follow(ctx, apiVersion, kind, func(o *unstructured.Unstructured) {
			if p.serves(o) && o.GetDeletionTimestamp() == nil {
				provide(ctx, o)
			}
		})
	}
	play(infrastructureAPI, "RigCluster", p.provideCluster)
	play("controlplane.cluster.x-k8s.io/v1beta2", "RigControlPlane", p.provideControlPlane)
	play("bootstrap.cluster.x-k8s.io/v1beta2", "RigConfig", p.provideBootstrapData)
	play(infrastructureAPI, "RigMachine", p.provideMachine)
	go r.followEvents(ctx, "cluster.x-k8s.io/v1beta2", "Machine", p.count)
}

// Serve starts the machines of the Clusters that a namespace gets from now on.
func (p *Provider) Serve(namespace string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.namespaces[namespace] = true
}

func (p *Provider) serves(o *unstructured.Unstructured) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.namespaces[o.GetNamespace()]
}

func clusterOf(o *unstructured.Unstructured) string {
	return o.GetNamespace() + "/" + o.GetLabels()[ClusterLabel]
}

// SetBoot decides how far a Cluster's new machines get, and takes those that wait as far.
func (p *Provider) SetBoot(ctx context.Context, namespace, cluster string, boot Boot) error {
	p.mutex.Lock()
	p.boots[namespace+"/"+cluster] = boot
	p.mutex.Unlock()
	machines, err := p.rig.List(ctx, infrastructureAPI, "RigMachine", namespace)
	for i := range machines {
		if machines[i].GetLabels()[ClusterLabel] == cluster {
			p.provideMachine(ctx, &machines[i])
		}
	}
	return err
}

func (p *Provider) bootOf(machine *unstructured.Unstructured) Boot {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.boots[clusterOf(machine)]
}

func (p *Provider) count(machine *unstructured.Unstructured, isDeleted bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	key := clusterOf(machine)
	if p.machines[key] == nil {
		p.machines[key] = map[string]bool{}
	}
	if isDeleted {
		delete(p.machines[key], machine.GetName())
	} else {
		p.machines[key][machine.GetName()] = true
	}
	p.peaks[key] = max(p.peaks[key], len(p.machines[key]))
}

// TakePeak returns the most Machines that a Cluster had at once since the last call, and how many it has now.
func (p *Provider) TakePeak(namespace, cluster string) (peak, now int) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	key := namespace + "/" + cluster
	peak, now = p.peaks[key], len(p.machines[key])
	p.peaks[key] = now
	return peak, now
}

// patch and create retry until the write succeeds. If it never does, the test that waits for the Machine fails.
func (p *Provider) patch(ctx context.Context, o *unstructured.Unstructured, spec, status string) {
	_ = Until(ctx, func() error {
		if spec != "" {
			if err := p.rig.Client.Patch(ctx, o, client.RawPatch(types.MergePatchType, []byte(`{"spec": `+spec+`}`))); err != nil {
				return client.IgnoreNotFound(err)
			}
		}
		patch := client.RawPatch(types.MergePatchType, []byte(`{"status": `+status+`}`))
		return client.IgnoreNotFound(p.rig.Client.Status().Patch(ctx, o, patch))
	})
}

func (p *Provider) create(ctx context.Context, o *unstructured.Unstructured) {
	_ = Until(ctx, func() error { return client.IgnoreAlreadyExists(p.rig.Client.Create(ctx, o)) })
}

func isInitialized(o *unstructured.Unstructured) bool {
	_, found, _ := unstructured.NestedMap(o.Object, "status", "initialization")
	return found
}

func (p *Provider) provideCluster(ctx context.Context, o *unstructured.Unstructured) {
	kubeconfig, err := os.ReadFile(p.rig.Kubeconfig)
	if err != nil || isInitialized(o) {
		return
	}
	const secret = `{apiVersion: v1, kind: Secret, metadata: {name: %[1]s-kubeconfig, namespace: %[2]s, labels: {%[3]s: %[1]s}}, ` +
		`stringData: {value: %[4]q}}`
	p.create(ctx, Parse("---\n" + fmt.Sprintf(secret, o.GetLabels()[ClusterLabel], o.GetNamespace(), ClusterLabel, kubeconfig))[0])
	p.patch(ctx, o, `{"controlPlaneEndpoint": {"host": "127.0.0.1", "port": 6443}}`, `{"initialization": {"provisioned": true}}`)
}

// provideControlPlane marks the control plane as managed elsewhere. Cluster API drains no node of a Cluster
// whose control plane should have Machines and has none.
func (p *Provider) provideControlPlane(ctx context.Context, o *unstructured.Unstructured) {
	if !isInitialized(o) {
		p.patch(ctx, o, "", `{"initialization": {"controlPlaneInitialized": true}, "externalManagedControlPlane": true}`)
	}
}

func (p *Provider) provideBootstrapData(ctx context.Context, o *unstructured.Unstructured) {
	if !isInitialized(o) {
		p.patch(ctx, o, "", `{"initialization": {"dataSecretCreated": true}, "dataSecretName": "unused"}`)
	}
}

func condition(kind, status, reason, message string) string {
	const text = `{"type": %q, "status": %q, "reason": %q, "message": %q, "lastTransitionTime": "2026-01-01T00:00:00Z"}`
	return fmt.Sprintf(text, kind, status, reason, message)
}

func readyCondition(status, reason, message string) string {
	return "[" + condition("Ready", status, reason, message) + "]"
}

// nodeConditions are those that Cluster API waits for.
func nodeConditions(isReady bool) string {
	conditions := []string{condition("Ready", "True", "KubeletReady", "")}
	if !isReady {
		conditions[0] = condition("Ready", "False", "KubeletNotReady", "the network is not ready")
	}
	for _, kind := range []string{"MemoryPressure", "DiskPressure", "PIDPressure"} {
		conditions = append(conditions, condition(kind, "False", "NoPressure", ""))
	}
	return "[" + strings.Join(conditions, ", ") + "]"
}

func (p *Provider) provideMachine(ctx context.Context, o *unstructured.Unstructured) {
	p.booting.Lock()
	defer p.booting.Unlock()
	boot := p.bootOf(o)
	if boot == DeniedByQuota && !isInitialized(o) {
		const denial = "admission webhook denied the request: Operation denied due to insufficient storage quota for storage policy"
		p.patch(ctx, o, "", `{"conditions": `+readyCondition("False", "VMCreationFailed", denial)+`}`)
		return
	}
	id := "rig://" + o.GetNamespace() + "/" + o.GetName()
	if !isInitialized(o) {
		status := `{"initialization": {"provisioned": true}, "conditions": ` + readyCondition("True", "Ready", "") + `}`
		p.patch(ctx, o, fmt.Sprintf(`{"providerID": %q}`, id), status)
	}
	if boot == Joins {
		const node = "apiVersion: v1\nkind: Node\nmetadata: {name: %s}\nspec: {providerID: %q}\nstatus: {conditions: %s}"
		p.create(ctx, Parse(fmt.Sprintf(node, o.GetNamespace()+"-"+o.GetName(), id, nodeConditions(true)))[0])
	}
}

// SetNodeReady is what a kubelet, or its silence, does to a Node.
func (p *Provider) SetNodeReady(ctx context.Context, name string, isReady bool) {
	node := Parse("apiVersion: v1\nkind: Node\nmetadata: {name: " + name + "}")[0]
	p.patch(ctx, node, "", `{"conditions": `+nodeConditions(isReady)+`}`)
}
