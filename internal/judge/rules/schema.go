package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/schema"
)

// checkSchema holds what Git sends against the Cluster's CRD.
func (s clusterCheck) checkSchema() {
	version := s.Declared().GroupVersionKind().Version
	if served := s.State().ServedVersions(); len(served) > 0 && !slices.Contains(served, version) {
		s.add(
			report.Error,
			report.FieldInvalid,
			cluster.APIVersionPath,
			"the Supervisor does not serve Clusters in "+version,
			"write it in "+strings.Join(served, " or "),
		)
		return
	}
	sent := s.Declared().Copy()
	cluster.Strip(sent.Object, cluster.IsByServer)
	crd := schema.OfCluster(s.State(), version)
	found := len(*s.findings)
	crd.DropNulls(sent.Content())
	for _, fault := range crd.Validate(sent.Content(), nil) {
		fault.Hint = cmp.Or(s.hintOfOtherVersion(sent, fault), fault.Hint)
		if !s.excusedByLiveValue(fault) && !s.excusedByClassDefault(fault) && !excusedByConversion(sent, fault) {
			s.addFault(
				report.FieldInvalid,
				fault.Path,
				strings.TrimPrefix(fault.Field, "."),
				fault,
				"correct it; `kubectl explain cluster --recursive` lists the fields",
			)
		}
	}
	if s.Applied().Class().Name == "" && found == len(*s.findings) {
		s.add(report.Error, report.FieldInvalid, cluster.Topology, "the Cluster names no class", "name one")
	}
	if s.Malformed() != nil && found == len(*s.findings) {
		s.findings.AddFault(
			report.Error,
			report.FieldInvalid,
			s.Malformed(),
			"correct its shape; `kubectl explain cluster --recursive` lists the fields",
		)
	}
	if found == len(*s.findings) {
		s.checkEmptied()
	}
}

// hintOfOtherVersion is for a file of which only the apiVersion, or only some fields, have been converted. It is "" for any other fault.
func (s clusterCheck) hintOfOtherVersion(sent *cluster.Cluster, fault schema.Fault) string {
	if fault.Kind != schema.UnknownKey {
		return ""
	}
	own, other := "v1beta1", "v1beta2"
	if sent.IsV1Beta2() {
		own, other = other, own
	}
	isUnknownThere := slices.ContainsFunc(schema.OfCluster(s.State(), other).Validate(sent.Content(), nil), func(there schema.Fault) bool {
		return there.Kind == schema.UnknownKey && fault.Path.Within(there.Path)
	})
	if isUnknownThere {
		return ""
	}
	const hint = "that is a field of %s, and the Cluster is in %s; write all of it in one, and let `vks-cmp migrate --api` convert it"
	return fmt.Sprintf(hint, other, own)
}

// excusedByLiveValue reports whether the live Cluster supplies what Git leaves out, or has the same value already, which the API
// server lets stand.
func (s clusterCheck) excusedByLiveValue(fault schema.Fault) bool {
	if s.Live() == nil || s.Malformed() != nil || fault.Kind == schema.UnknownKey {
		return false
	}
	declared, merged := s.Declared().Get(fault.Path), s.KeptValue(fault.Path)
	isSupplied := manifest.IsEmpty(declared) && !manifest.IsEmpty(merged)
	isUnchanged := declared != nil && manifest.Equal(declared, s.Live().Get(fault.Path))
	return isSupplied || isUnchanged
}

func (s clusterCheck) addFault(rule report.Rule, path manifest.Path, field string, fault schema.Fault, fix string) {
	if fault.Kind == schema.Undecided || fault.Kind == schema.Hidden {
		s.add(report.Unknown, report.NotChecked, path, field+" "+fault.Cause, "give --live, which asks the Supervisor")
	} else {
		s.add(report.Error, rule, path, field+" "+fault.Cause, cmp.Or(fault.Hint, fix))
	}
}

// excusedByClassDefault reports a variable without a value, for which the class has a default.
func (s clusterCheck) excusedByClassDefault(fault schema.Fault) bool {
	name, inner, isVariable := cluster.SplitVariable(fault.Path)
	return fault.Kind == schema.Missing && isVariable && len(inner) == 0 && schema.Defaulted(s.Class(), name, nil) != nil
}
