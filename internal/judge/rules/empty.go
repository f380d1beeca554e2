package rules

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/schema"
)

// What becomes of an empty value depends on the way that it takes through the API server. The e2e suite measures it.

// excusedByConversion reports an optional field of v1beta1 that is empty, since Cluster API drops those.
func excusedByConversion(sent *cluster.Cluster, fault schema.Fault) bool {
	path := fault.Path
	if sent.IsV1Beta2() || len(path) < 3 || fault.Kind == schema.UnknownKey || strings.Contains(fault.Cause, "must be of type") {
		return false
	}
	if fault.Kind == schema.Missing {
		path = path[:len(path)-1]
	}
	if path[len(path)-1].Field == "taints" && strings.HasSuffix(fault.Field, ".value") {
		return strings.Contains(fault.Cause, "at least 1")
	}
	isRequired := slices.ContainsFunc(sent.RequiredPaths(), func(required manifest.Path) bool { return required.Within(path) })
	isEmpty := sent.Get(path) == "" || manifest.IsEmpty(sent.Get(path))
	return !isRequired && isEmpty
}

// isHollow reports whether there is no value anywhere in a value.
func isHollow(value manifest.Value) bool {
	fields, isMapping := value.(map[string]any)
	for _, inner := range fields {
		if !isHollow(inner) {
			return false
		}
	}
	return isMapping || manifest.IsEmpty(value)
}

// checkEmptied finds what a server-side apply leaves as null. A client-side apply leaves none.
func (s clusterCheck) checkEmptied() {
	if s.onOldClusterAPI() || s.Delivery().ClientSide(s.Declared().Object) {
		return
	}
	// The patch of a webhook that fills in a variable turns a null label or annotation into an empty text,
	// and the way back to v1beta1 drops every null.
	isDefaulted := s.MayDefaultVariables()
	if s.Declared().IsV1Beta2() || !isDefaulted {
		s.checkNulls(cluster.Spec, s.Declared().Get(cluster.Spec))
	}
	if isDefaulted {
		return
	}
	for _, group := range s.Declared().Groups() {
		path := group.MetadataPath()
		s.checkNullEntries(path.Field("labels"))
		s.checkNullEntries(path.Field("annotations"))
		// Cluster API's conversion keeps this key, so the apply only empties it.
		if !s.Declared().IsV1Beta2() && !manifest.IsEmpty(s.Before().Get(path)) && s.losesAll(path) {
			s.add(
				report.Error,
				report.FieldInvalid,
				path,
				"the metadata of "+group.Title()+" goes whole, which in v1beta1 leaves a null that the API server denies",
				"keep one label or annotation there, or first run `vks-cmp migrate --api v1beta2`",
			)
		}
	}
}

// losesAll reports whether the apply leaves no label and no annotation in a group's metadata.
func (s clusterCheck) losesAll(metadata manifest.Path) bool {
	return manifest.IsEmpty(s.Applied().Get(metadata.Field("labels"))) &&
		manifest.IsEmpty(s.Applied().Get(metadata.Field("annotations")))
}

func (s clusterCheck) checkNullEntries(path manifest.Path) {
	for _, key := range manifest.Keys(s.Declared().Get(path)) {
		if entry := path.Field(key); !s.Declared().Has(entry) {
			s.addNull(entry, `write "" or remove the key`)
		}
	}
}

// checkNulls goes through everything but the variables and the single labels and annotations.
func (s clusterCheck) checkNulls(path manifest.Path, value manifest.Value) {
	if _, _, isVariable := cluster.SplitVariable(path); isVariable {
		return
	}
	if s.leavesNull(path, value) {
		s.addNull(path, "remove the key too")
	}
	if name := path[len(path)-1].Field; name == "labels" || name == "annotations" {
		return
	}
	items, _ := value.([]any)
	for _, item := range items {
		s.checkNulls(path.ItemOf(item), item)
	}
	fields, _ := value.(map[string]any)
	for key, inner := range fields {
		s.checkNulls(path.Field(key), inner)
	}
}

func (s clusterCheck) leavesNull(path manifest.Path, sent manifest.Value) bool {
	if !manifest.IsEmpty(sent) || !isHollow(s.Applied().Get(path)) {
		return false
	}
	if !s.Declared().IsV1Beta2() {
		// A path cannot spell an item without a name, so the claim on its list stands in.
		if parent := path[:len(path)-1]; len(s.Declared().List(parent)) > 0 {
			path = parent
		}
		// The conversion drops the null, so the apply removes a field that Argo CD had claimed.
		return sent == nil && len(s.Owners()) > 0 && !s.Owners().On(path).HasArgo()
	}
	_, isMapping := sent.(map[string]any)
	emptiesLiveMapping := isMapping && !manifest.IsEmpty(s.LiveValueBefore(path))
	return sent == nil || emptiesLiveMapping
}

func (s clusterCheck) addNull(path manifest.Path, fix string) {
	severity := report.Error
	if s.MayKeepUnseenFields() {
		// The live Cluster may have something there that another manager keeps.
		severity = report.Warning
	}
	s.add(
		severity,
		report.FieldInvalid,
		path,
		path.String()+" is empty, and the API server denies the null that a server-side apply leaves there",
		fix,
	)
}
