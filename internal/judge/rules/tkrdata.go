package rules

import (
	"fmt"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

func (s clusterCheck) checkTKRData() {
	if s.Live() == nil {
		return
	}
	missing, known := s.State().MissingEntries(s.Live(), s.Live())
	if !known {
		s.notChecked("TKR_DATA for the versions that nodes run", s.State().Lacks("MachineDeployment")+" or the control plane")
	}
	for _, entry := range missing {
		s.add(
			report.Error,
			report.TKRDataMissing,
			entry.Group.Path,
			fmt.Sprintf(
				`the live TKR_DATA of %s has no entry for %s, which it still needs; `+
					`that stalls an upgrade, and is the likely cause of no VM image exists for "<no value>"`,
				entry.Group.Title(),
				entry.Version,
			),
			"run `"+s.State().Command("repair", s.Live().Object, "--live", "--apply")+"`",
		)
	}
	isClientSide := s.Delivery().ClientSide(s.Declared().Object)
	for _, entry := range s.DroppedEntries() {
		command := s.State().ReleaseCommand(s.Live().Object)
		s.causedBy(report.ClientSideApply, isClientSide).add(
			report.Error,
			report.TKRDataMissing,
			entry.Group.Path,
			fmt.Sprintf(
				"this sync drops the TKR_DATA entry for %s, which %s still runs, and the upgrade will stall",
				entry.Version,
				entry.Group.Title(),
			),
			"apply server-side (`vks-cmp patch`); if Argo CD has applied TKR_DATA, first run `"+command+"`",
		)
	}
}

func (s clusterCheck) checkSupervisorFields() {
	// Removing a variable that Argo CD has applied deletes it.
	fix := "run `" + s.State().ReleaseCommand(s.Declared().Object) + "`, and only then remove it from Git"
	for _, key := range manifest.Keys(s.Declared().Get(cluster.Annotations)) {
		if path := cluster.Annotations.Field(key); s.Owners().Writer(path) == cluster.WrittenBySupervisor {
			s.add(
				report.Warning,
				report.SupervisorVariable,
				path,
				"Git declares "+path.String()+", which the Supervisor writes; each puts its own value back",
				"remove it from Git",
			)
		}
	}
	for _, list := range s.Declared().VariableLists() {
		for _, name := range s.Declared().VariableNames(list) {
			switch path := list.Named(name); {
			case name == cluster.EncryptionConfig:
				s.add(
					report.Error,
					report.EncryptionKey,
					path,
					"Git holds "+name+", the key that encrypts this cluster's Secrets",
					fix+"; treat the key as disclosed",
				)
			case s.Declared().IsSupervisorVariable(name):
				s.add(
					report.Warning,
					report.SupervisorVariable,
					path,
					"Git declares "+path.String()+", which the Supervisor writes; a sync can put back an old value",
					fix,
				)
			}
		}
	}
}
