package snapshot

import (
	"errors"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

const (
	recordName      = "vks-cmp-snapshot"
	recordFormat    = "1"
	unreadPrefix    = "unread."
	forbiddenPrefix = "forbidden-in."
	// AllNamespaces is the Record.Namespace of a snapshot taken with -A.
	AllNamespaces = "*"
)

// Lists says how the Cluster schema merges variables and pools.
type Lists string

// Cluster API keys the lists by name from 1.8 on; before, an apply replaces each whole.
const (
	ListsUnknown Lists = ""
	ListsKeyed   Lists = "keyed"
	ListsAtomic  Lists = "atomic"
)

// Why a kind was not read.
const (
	Absent    = "absent"
	Forbidden = "forbidden"
	Skipped   = "skipped"
	// Failed is a request that the server should have answered, and did not.
	Failed = "failed"
)

// Record is what `vks-cmp snapshot` saw that no object shows. It is stored as a
// ConfigMap, and is zero for kubectl's output.
type Record struct {
	// Namespace is AllNamespaces, or the namespaces that were read, with commas between.
	Namespace string
	// Server is the address that was read. An older snapshot lacks it.
	Server string
	// Taken is the day on which it was, as YYYY-MM-DD. An older snapshot lacks it.
	Taken string
	Lists Lists
	// Unread maps a kind to Absent, Forbidden, Skipped or Failed.
	Unread map[string]string
	// Unserved are the kinds that older Supervisors lack, and that this one does. They are not stored.
	Unserved []string
	// ForbiddenIn maps a kind that was read in some namespaces to the others.
	ForbiddenIn map[string][]string
	// HasInventory is set where the namespaces' VM classes, quotas and zones were asked for.
	HasInventory bool
}

// Covers reports whether the snapshot is known to hold every object of the kind in a
// namespace. An empty namespace stands for the snapshot's own.
func (r Record) Covers(kind, namespace string) bool {
	if r.Namespace == "" || r.Unread[kind] != "" {
		return false
	}
	if namespace == "" {
		return len(r.ForbiddenIn[kind]) == 0
	}
	wasAsked := r.Namespace == AllNamespaces || slices.Contains(strings.Split(r.Namespace, ","), namespace)
	return wasAsked && !slices.Contains(r.ForbiddenIn[kind], namespace)
}

// IsForbidden reports whether the account was not allowed to list the kind in a namespace.
func (r Record) IsForbidden(kind, namespace string) bool {
	return r.Unread[kind] == Forbidden || slices.Contains(r.ForbiddenIn[kind], namespace)
}

// Object is the record as it is stored.
func (r Record) Object() *manifest.Object {
	o := manifest.New(map[string]any{"apiVersion": "v1", "kind": "ConfigMap"}, "")
	o.SetName(recordName)
	data := manifest.At("data")
	o.Set(data.Field("format"), recordFormat)
	o.Set(data.Field("namespace"), r.Namespace)
	if r.Lists != ListsUnknown {
		o.Set(data.Field("lists"), string(r.Lists))
	}
	if r.Server != "" {
		o.Set(data.Field("server"), r.Server)
	}
	if r.Taken != "" {
		o.Set(data.Field("taken"), r.Taken)
	}
	if r.HasInventory {
		o.Set(data.Field("inventory"), "true")
	}
	for kind, cause := range r.Unread {
		o.Set(data.Field(unreadPrefix+kind), cause)
	}
	for kind, namespaces := range r.ForbiddenIn {
		o.Set(data.Field(forbiddenPrefix+kind), strings.Join(namespaces, ","))
	}
	return o
}

func readRecord(o *manifest.Object) (Record, error) {
	data := manifest.At("data")
	if format := o.Spelling(data.Field("format")); format != recordFormat {
		return Record{}, o.Errorf(nil, "snapshot format %q is not one that this vks-cmp reads; upgrade it", format)
	}
	r := Record{Namespace: o.Text(data.Field("namespace")), Lists: Lists(o.Text(data.Field("lists"))), Unread: map[string]string{}}
	r.ForbiddenIn = map[string][]string{}
	r.Server, r.Taken = o.Text(data.Field("server")), o.Spelling(data.Field("taken"))
	r.HasInventory = o.Has(data.Field("inventory"))
	for _, key := range manifest.Keys(o.Get(data)) {
		if kind, found := strings.CutPrefix(key, unreadPrefix); found {
			r.Unread[kind] = o.Text(data.Field(key))
		} else if kind, found := strings.CutPrefix(key, forbiddenPrefix); found {
			r.ForbiddenIn[kind] = strings.Split(o.Text(data.Field(key)), ",")
		}
	}
	return r, nil
}

// IsRecord reports whether the object marks its file as a snapshot.
func IsRecord(o *manifest.Object) bool { return o.Is("", "ConfigMap") && o.GetName() == recordName }

// Lists tells the list type from the record, else from the Cluster schema, else from how a
// live Cluster's managers own its lists. live may be nil.
func (s *Snapshot) Lists(live *cluster.Cluster) Lists {
	if s == nil {
		return ListsUnknown
	}
	if s.Record.Lists != ListsUnknown {
		return s.Record.Lists
	}
	if crd := s.ClusterCRD(); crd != nil && ListsOfCRD(crd) != ListsUnknown {
		return ListsOfCRD(crd)
	}
	if live == nil {
		return ListsUnknown
	}
	return listsOfOwners(live)
}

// AtomicListsCure is the way out of CheckLists's error.
const AtomicListsCure = "upgrade VKS before Argo CD syncs this Cluster"

// CheckLists refuses a Supervisor on which no setting of Argo CD is safe. live may be nil.
func (s *Snapshot) CheckLists(live *cluster.Cluster) error {
	if s.Lists(live) != ListsAtomic {
		return nil
	}
	return errors.New("this Supervisor's Cluster schema has atomic lists (Cluster API before 1.8), " +
		"so every sync either drops what the Supervisor wrote or ignores Git's edits")
}

func listsOfOwners(live *cluster.Cluster) Lists {
	lists := ListsUnknown
	topology := manifest.At("fieldsV1", "f:spec", "f:topology")
	for _, entry := range live.List(manifest.At("metadata", "managedFields")) {
		for _, path := range []manifest.Path{topology.Field("f:variables"), topology.Field("f:workers", "f:machineDeployments")} {
			owned, found := path.Lookup(entry)
			if found && !manifest.IsEmpty(owned) {
				return ListsKeyed
			} else if found {
				lists = ListsAtomic
			}
		}
	}
	return lists
}
