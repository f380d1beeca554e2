package rules

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// checkGroups covers what Cluster API's webhook asks of the control plane and of each pool.
func (s clusterCheck) checkGroups() {
	for _, group := range s.Applied().AllGroups() {
		tuning := group.Tuning()
		s.checkWorkerClass(group)
		s.checkDurations(group, tuning)
		s.checkHealthCheck(group, tuning)
		s.checkRollout(group, tuning)
		s.checkTaints(group)
		_, set := group.Replicas()
		bringsTheConflict := s.Declared().Has(group.ReplicasPath()) || s.gainsBound(group)
		if set && group.HasBound(s.Class()) && bringsTheConflict {
			s.add(
				report.Error,
				report.AutoscaledReplicas,
				group.ReplicasPath(),
				group.Title()+" has both replicas and an autoscaler bound, which Cluster API denies",
				s.replicasCure(group),
			)
		}
		if !group.IsControlPlane() && s.onOldClusterAPI() && len(validation.IsValidLabelValue(group.Name)) > 0 {
			s.add(
				report.Error,
				report.NameInvalid,
				group.Path,
				"the name of "+group.Title()+" is no valid label value",
				"use at most 63 small letters, digits and hyphens",
			)
		}
	}
}

// gainsBound is false where the live pool has one already, and so shows that this Supervisor admits it.
func (s clusterCheck) gainsBound(pool cluster.Group) bool {
	if s.Before() == nil {
		return true
	}
	old, _ := s.Before().Counterpart(pool)
	return !old.HasBound(s.Class())
}

func (s clusterCheck) replicasCure(group cluster.Group) string {
	if s.Live() == nil || s.Declared().Has(group.ReplicasPath()) {
		return "remove replicas"
	}
	return "the live Cluster keeps its replicas; run `" + s.State().ReleaseCommand(s.Live().Object) + "` first"
}

// lacksWorkerClass returns the worker classes on offer, if the group's is known not to be among them.
func (s clusterCheck) lacksWorkerClass(group cluster.Group) (offered []string, lacks bool) {
	switch {
	case group.IsControlPlane() || group.Class() == "":
		return nil, false
	case s.Class() != nil && s.Class().ListsWorkers():
		offered = s.Class().WorkerClasses(group)
	case !s.Applied().Class().IsStock():
		return nil, false
	case !group.IsMachinePool():
		offered = []string{cluster.StockWorkerClass}
	}
	return offered, !slices.Contains(offered, group.Class())
}

func (s clusterCheck) checkWorkerClass(group cluster.Group) {
	offered, lacks := s.lacksWorkerClass(group)
	if !lacks {
		return
	}
	fix := "use one of: " + strings.Join(offered, ", ")
	if len(offered) == 0 {
		fix = "the class offers none for this kind of pool; use machineDeployments, or another class"
	}
	s.add(
		report.Error,
		report.WorkerClassUndefined,
		group.ClassPath(),
		fmt.Sprintf(
			"%s has the worker class %q, which class %s does not define",
			group.Title(),
			group.Class(),
			s.Predicted().Class().Name,
		),
		fix,
	)
}

func (s clusterCheck) checkHealthCheck(group cluster.Group, tuning cluster.Tuning) {
	if !s.Applied().Has(tuning.HealthCheck) {
		return
	}
	s.checkStartupTimeout(group, tuning.StartupTimeout)
	s.checkAmount(report.HealthCheckInvalid, group, tuning.MaxUnhealthy)
	s.checkNamespaceOf(tuning.HealthCheck.Field("remediationTemplate"))
	switch {
	case s.Class() == nil || !s.Class().ListsWorkers():
	case s.Applied().Get(tuning.HealthCheckEnabled) == true && !group.DefinesHealthCheck(s.Class()):
		s.add(
			report.Error,
			report.HealthCheckInvalid,
			tuning.HealthCheckEnabled,
			"the health check of "+group.Title()+" is enabled, and neither it nor its class defines one",
			"add its conditions, or remove it",
		)
	case group.IsControlPlane() && group.DefinesHealthCheck(nil) && s.Class().LacksControlPlaneMachines():
		s.add(
			report.Error,
			report.HealthCheckInvalid,
			tuning.HealthCheck,
			"the control plane has a health check, and its class makes no machines for it",
			"remove the health check",
		)
	}
}

func (s clusterCheck) checkAmount(rule report.Rule, group cluster.Group, path manifest.Path) {
	text, isText := s.Applied().Get(path).(string)
	amount := intstr.FromString(text)
	number, _ := s.Applied().Get(path).(int64)
	_, err := intstr.GetScaledValueFromIntOrPercent(&amount, 0, false)
	isBadText := isText && err != nil
	if isBadText || number > math.MaxInt32 || number < math.MinInt32 {
		s.add(
			report.Error,
			rule,
			path,
			settingOf(group, path)+" must be a number or a percentage",
			"write a number without quotes, or a percentage such as 25%",
		)
	}
}

func (s clusterCheck) checkRollout(group cluster.Group, tuning cluster.Tuning) {
	for _, path := range []manifest.Path{tuning.MaxSurge, tuning.MaxUnavailable, tuning.MaxInFlight} {
		s.checkAmount(report.RolloutInvalid, group, path)
	}
	if s.Applied().Get(tuning.MaxSurge) == int64(0) && s.Applied().Get(tuning.MaxUnavailable) == int64(0) {
		s.add(
			report.Error,
			report.RolloutInvalid,
			tuning.MaxSurge,
			"maxSurge and maxUnavailable of "+group.Title()+" are both 0, so no node could be replaced",
			"raise one of them",
		)
	}
}

// reservedTaints are the keys that Kubernetes and Cluster API keep for themselves.
var reservedTaints = []string{
	"node.kubernetes.io/*", "node.cloudprovider.kubernetes.io/*", "node-role.kubernetes.io/master",
	"node.cluster.x-k8s.io/uninitialized", "node.cluster.x-k8s.io/outdated-revision",
}

func (s clusterCheck) checkTaints(group cluster.Group) {
	path := group.TaintsPath()
	taints := group.TaintKeys()
	for _, key := range taints {
		isReserved := slices.ContainsFunc(reservedTaints, func(pattern string) bool { return cluster.MatchesWord(pattern, key) })
		isForbidden := isReserved && key != "node.kubernetes.io/out-of-service"
		isMalformed := key != "" && len(validation.IsQualifiedName(key)) > 0
		if isForbidden || isMalformed {
			s.add(
				report.Error,
				report.TaintInvalid,
				path,
				fmt.Sprintf("the taint %q of %s is reserved, or has no valid key", key, group.Title()),
				"use a key of your own, such as example.com/dedicated",
			)
		}
	}
	areNew := s.Live() == nil || !s.Live().Has(path)
	if len(taints) > 0 && areNew {
		s.add(
			report.Unknown,
			report.NotChecked,
			path,
			"taints need Cluster API's feature gate MachineTaintPropagation, which no snapshot shows",
			"give --live, or use the class's variable for taints",
		)
	}
}
