package ledger

import (
	"fmt"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/approval"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/seal"
)

// AsApproved is the entry as an approval holds it. It rests on what Git declares, so a fresh snapshot gives the same.
func (e Entry) AsApproved() approval.Entry {
	stored := approval.Entry{Why: e.Why(), Source: e.Subject.Source, Group: e.Group, Cause: e.Cause}
	if e.Finding != nil && e.Finding.Object != e.Subject.String() {
		stored.Object = e.Finding.Object
	}
	var basis []any
	if e.Basis != "" {
		basis = append(basis, e.Basis)
	}
	if one := e.Clue.Cluster; one != nil {
		oldSize, oldFields := declaredOf(one.Before.Object, e.Group)
		size, fields := declaredOf(one.After.Object, e.Group)
		stored.Size, basis = step(oldSize, size), append(basis, oldFields, fields)
	}
	if basis != nil {
		const digits = 32
		stored.Basis = change.Hash(basis)[:digits]
	}
	return stored
}

// declaredOf gives the size of one group, or of all for "", and the hashes of all that can replace their nodes. o may be nil.
func declaredOf(o *manifest.Object, name string) (size string, fields []string) {
	if o == nil {
		return "", nil
	}
	c, hasTopology := cluster.From(o)
	if cluster.IsTKC(o) {
		c = cluster.FromTKC(o)
	} else if !hasTopology {
		return "", []string{change.Hash(o.Get(cluster.Spec))}
	}
	var sizes []string
	for _, group := range seal.Of(c, "") {
		if name == "" || group.Name == name {
			sizes, fields = append(sizes, fmt.Sprint(group.Size)), append(fields, group.Name, group.Digest)
		}
	}
	return strings.Join(sizes, "+"), fields
}

func step(old, current string) string {
	if old == current || old == "" || current == "" {
		return max(old, current)
	}
	return old + " → " + current
}
