package rig

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Write is an object as one change left it.
type Write struct {
	Object    *unstructured.Unstructured
	IsDeleted bool
}

// Journal holds every write to some kinds in a namespace. It shows the states that last too briefly for polling.
type Journal struct {
	rig       *Rig
	namespace string
	kinds     []metav1.TypeMeta
	mutex     sync.Mutex
	writes    []Write
	// failure is why a watch has ended, or nil.
	failure error
}

// StartJournal follows the kinds from now until the context ends. The namespace must have no object of them yet.
func (r *Rig) StartJournal(ctx context.Context, namespace string, kinds ...metav1.TypeMeta) (*Journal, error) {
	journal := &Journal{rig: r, namespace: namespace, kinds: kinds}
	for _, kind := range kinds {
		start := newList(kind.APIVersion, kind.Kind)
		if err := r.Client.List(ctx, start, client.InNamespace(namespace)); err != nil {
			return nil, err
		}
		watchFrom := func(options metav1.ListOptions) (watch.Interface, error) {
			// Stop ends the watch. A cancelled one would be logged as a failure.
			scope := &client.ListOptions{Namespace: namespace, Raw: &options}
			return r.Client.Watch(context.WithoutCancel(ctx), newList(kind.APIVersion, kind.Kind), scope)
		}
		watcher, err := watchtools.NewRetryWatcher(start.GetResourceVersion(), &cache.ListWatch{WatchFunc: watchFrom})
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, watcher.Stop)
		go journal.collect(watcher)
	}
	return journal, nil
}

func (j *Journal) collect(watcher watch.Interface) {
	for event := range watcher.ResultChan() {
		j.mutex.Lock()
		if o, isObject := event.Object.(*unstructured.Unstructured); isObject && event.Type != watch.Error {
			j.writes = append(j.writes, Write{Object: o, IsDeleted: event.Type == watch.Deleted})
		} else {
			j.failure = apierrors.FromObject(event.Object)
		}
		j.mutex.Unlock()
	}
}

// Writes returns all writes so far, in the order in which they were stored.
// It fails while the journal is behind the API server, so that a caller can try again.
func (j *Journal) Writes(ctx context.Context) ([]Write, error) {
	j.mutex.Lock()
	writes, failure := slices.Clone(j.writes), j.failure
	j.mutex.Unlock()
	if failure != nil {
		return nil, fmt.Errorf("the journal has lost a watch: %w", failure)
	}
	slices.SortFunc(writes, func(a, b Write) int { return cmp.Compare(revisionOf(a.Object), revisionOf(b.Object)) })

	state := State{}
	for _, write := range writes {
		state.Apply(write)
	}
	liveCount := 0
	for _, kind := range j.kinds {
		objects, err := j.rig.List(ctx, kind.APIVersion, kind.Kind, j.namespace)
		if err != nil {
			return nil, err
		}
		liveCount += len(objects)
		for _, live := range objects {
			if known := state[keyOf(&live)]; known == nil || revisionOf(known) != revisionOf(&live) {
				return nil, fmt.Errorf("the journal lacks the latest write to %s", keyOf(&live))
			}
		}
	}
	if liveCount != len(state) {
		return nil, fmt.Errorf("the journal has %d objects, and the API server %d", len(state), liveCount)
	}
	return writes, nil
}

// revisionOf orders writes to different kinds too, because the rig's one etcd counts them all.
func revisionOf(o *unstructured.Unstructured) uint64 {
	revision, err := strconv.ParseUint(o.GetResourceVersion(), 10, 64)
	if err != nil {
		panic(err)
	}
	return revision
}

// State holds the objects of one moment, by kind and name.
type State map[string]*unstructured.Unstructured

// Apply moves the state on by one write.
func (s State) Apply(write Write) {
	if write.IsDeleted {
		delete(s, keyOf(write.Object))
		return
	}
	s[keyOf(write.Object)] = write.Object
}

func keyOf(o *unstructured.Unstructured) string { return o.GetKind() + " " + o.GetName() }
