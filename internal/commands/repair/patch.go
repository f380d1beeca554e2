// Package repair computes the JSON Patches that free a live Cluster: one restores
// TKR_DATA, and one releases the claims of old field managers.
package repair

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Operation is one step of a JSON Patch.
type Operation struct {
	Op    string         `json:"op"`
	Path  string         `json:"path"`
	Value manifest.Value `json:"value"`
}

// Patch is a repair. It has no Operations where there is nothing to do.
type Patch struct {
	Operations []Operation
	// Steps tell people what it does.
	Steps []string
	// Result is the Cluster as the patch leaves it.
	Result *cluster.Cluster
}

func newPatch(live *cluster.Cluster) *Patch {
	return &Patch{Operations: []Operation{}, Result: live.Copy()}
}

// add puts a value at a path that the Cluster lacks, with the parents that it lacks too.
func (p *Patch) add(path manifest.Path, value manifest.Value) {
	outermost := path
	for !p.Result.Has(outermost[:len(outermost)-1]) {
		outermost = outermost[:len(outermost)-1]
	}
	p.Result.Set(path, manifest.CopyValue(value))
	pointer := outermost.Pointer(p.Result.Content())
	if outermost[len(outermost)-1].By != "" {
		pointer = outermost[:len(outermost)-1].Pointer(p.Result.Content()) + "/-"
	}
	p.Operations = append(p.Operations, Operation{"add", pointer, manifest.CopyValue(p.Result.Get(outermost))})
}

// guarded makes the patch fail on a Cluster that has changed since it was read.
func (p *Patch) guarded() (*Patch, error) {
	if len(p.Operations) == 0 {
		return p, nil
	}
	version := p.Result.GetResourceVersion()
	if version == "" {
		return nil, p.Result.Errorf(nil, "has no resourceVersion to guard the patch with; use --live, or a whole export")
	}
	p.Operations = append([]Operation{{"test", "/metadata/resourceVersion", version}}, p.Operations...)
	return p, nil
}

// Verify compares what a dry run of the patch would store with Result. A webhook that
// changed more could replace nodes.
func (p *Patch) Verify(stored *manifest.Object) error {
	for _, change := range manifest.Diff(p.Result.Get(cluster.Spec), stored.Get(cluster.Spec)) {
		return p.Result.Errorf(
			nil,
			"not repaired: in a dry run the Supervisor also changed %s",
			slices.Concat(cluster.Spec, change.Path),
		)
	}
	return nil
}
