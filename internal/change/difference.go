package change

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Subject is the identity of a file, an Application or another object.
type Subject struct {
	// Supervisor is the destination of its Application, or "".
	Supervisor string
	// Kind is "" for a file.
	Kind, Namespace, Name string
	// Source is the file or package of an object that no Application delivers. Two of them may hold namesakes.
	Source string
}

// String names the subject as findings do.
func (s Subject) String() string {
	return strings.TrimSpace(s.Kind + " " + manifest.JoinName(s.Namespace, s.Name))
}

// IsCluster reports whether the subject is a Cluster or a TanzuKubernetesCluster.
func (s Subject) IsCluster() bool { return s.Kind == "Cluster" || s.Kind == cluster.KindTKC }

// SubjectOf is the identity of an object that a delivery holds.
func SubjectOf(o *manifest.Object, d delivery.Delivery) Subject {
	subject := Subject{Supervisor: d.Server(), Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()}
	if d.App == nil && !d.Path.IsZero() {
		subject.Source = d.Path.Name()
	}
	return subject
}

// Difference is one thing that is not the same before a change and after it. Its types are those of this file, and Refusal.
type Difference interface{ About() *Facts }

// Facts are what every difference tells.
type Facts struct {
	Subject Subject
	// Text finishes a sentence that starts with the subject, such as "leaves Git".
	Text string
	// Hashes name the content of each side. Either is "" on a side that lacks the subject.
	Hashes [2]string
	// Clusters are those that the difference is known to concern.
	Clusters []*Cluster
	// File and Line are where the user finds the subject. Line is 0 where it has none.
	File string
	Line int

	// inputs returns the files that may have caused it, the likeliest last. It may be nil.
	inputs func() []filetree.Path
}

// About returns the facts themselves.
func (f *Facts) About() *Facts { return f }

// Sentence says what differs.
func (f *Facts) Sentence() string { return f.Subject.String() + " " + f.Text }

// File is a file that comes, goes or changes.
type File struct {
	Facts
	// IsInput is set where a source or a generator reads it on either side, or would if it could be read itself.
	IsInput bool
	// IsBehindPin is set where a source reads it at another revision.
	IsBehindPin bool
	// IsExcluded is set where both sides exclude it.
	IsExcluded bool
	// IsSnapshot is set for a file that tells what runs.
	IsSnapshot bool
	// Readers are the untraced routes that are known to read it.
	Readers []*Route
}

// IsRemoved reports whether only the base has the file.
func (f *File) IsRemoved() bool { return f.Hashes[1] == "" }

// Gap is a part of the repository that could not be read, and that comes, goes or changes. One of its sides is nil.
type Gap struct {
	Facts
	Before, After *repo.Gap
}

// Node is an Application or an ApplicationSet that comes, goes or gets other owners. Either side may be nil.
type Node struct {
	Facts
	Before, After *repo.Node
	// Namesakes are set for one that comes. They have its kind, namespace and name, and stay.
	Namesakes []*repo.Node
}

// NodeField is a field of an Application or an ApplicationSet that stays.
type NodeField struct {
	Facts
	Before, After *repo.Node
	Field         manifest.Change
}

// LiftedHold is something that has kept an Application or an ApplicationSet from its work, and no longer does.
type LiftedHold struct {
	Facts
	Node *repo.Node
	Hold argocd.Hold
}

// Object is any object other than a Cluster, an Application or an ApplicationSet. The Object of either side may be nil.
type Object struct {
	Facts
	Before, After delivery.Declared
	// Fields are those that differ. For an object that comes or goes, they are all that it has.
	Fields []manifest.Change
}

// Latest is the object as Git last has it.
func (o *Object) Latest() delivery.Declared {
	if o.After.Object != nil {
		return o.After
	}
	return o.Before
}

// ComesOrGoes reports whether one side lacks the object.
func (o *Object) ComesOrGoes() bool { return o.Before.Object == nil || o.After.Object == nil }

// ClusterPart says in what a Cluster differs.
type ClusterPart int

// The parts.
const (
	// Arrival and Departure are of a Cluster that only one side has.
	Arrival ClusterPart = iota
	Departure
	// Spec is all of its spec. The predictions of the Cluster have the fields.
	Spec
	// OtherField is one field outside its spec.
	OtherField
	// Holders are the Applications that deliver it, and their copies of it.
	Holders
	// Backlog is what the base has and the live Cluster lacks.
	Backlog
)

// OfCluster is a difference in a Cluster or a TanzuKubernetesCluster.
type OfCluster struct {
	Facts
	Cluster *Cluster
	Part    ClusterPart
	// Field is set for OtherField.
	Field manifest.Change
}

// Setting is a key of the project file that changes.
type Setting struct {
	Facts
	// Key is such as "argocd" or "accept".
	Key string
	// Acceptance is set for an entry that comes under accept.
	Acceptance *report.Acceptance
}

// Each yields the differences of one type.
func Each[Type Difference](c *Change) iter.Seq[Type] {
	return func(yield func(Type) bool) {
		for _, difference := range c.Differences {
			if typed, isOfType := difference.(Type); isOfType && !yield(typed) {
				return
			}
		}
	}
}

// Hash names a value. It is "" for nil.
func Hash(value manifest.Value) string {
	if value == nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(manifest.Compact(value))))
}

func hashOfObject(o *manifest.Object) string {
	if o == nil {
		return ""
	}
	return Hash(o.Content())
}

// verbOf says what becomes of something that each side has or lacks.
func verbOf(isBefore, isAfter bool) string {
	switch {
	case !isBefore:
		return "comes"
	case !isAfter:
		return "leaves Git"
	}
	return "changes"
}
