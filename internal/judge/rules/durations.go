package rules

import (
	"time"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// storedDuration reads a duration as Cluster API stores it. One that serves v1beta2 keeps whole seconds only.
func (s clusterCheck) storedDuration(text string) (time.Duration, error) {
	span, err := time.ParseDuration(text)
	if s.onOldClusterAPI() {
		return span, err
	}
	return span.Truncate(time.Second), err
}

// checkDurations covers v1beta1, whose schema takes any text for a duration.
func (s clusterCheck) checkDurations(group cluster.Group, tuning cluster.Tuning) {
	for _, path := range tuning.Durations {
		s.checkDuration(group, path, s.Applied().Get(path))
	}
	for _, field := range []string{"unhealthyConditions", "unhealthyMachineConditions"} {
		list := tuning.HealthCheck.Field(field)
		for _, timeout := range s.Applied().ConditionTimeouts(list) {
			s.checkDuration(group, list, timeout)
		}
	}
}

func (s clusterCheck) checkDuration(group cluster.Group, path manifest.Path, value manifest.Value) {
	text, isText := value.(string)
	if !isText {
		return
	}
	span, err := s.storedDuration(text)
	if err != nil {
		s.addUnreadableDuration(group, path)
	}
	if span >= 0 {
		return
	}
	severity := report.Error
	if s.onOldClusterAPI() {
		severity = report.Warning
	}
	s.add(
		severity,
		report.DurationNegative,
		path,
		settingOf(group, path)+" holds a negative duration, at which a Cluster API that serves v1beta2 stops reconciling the Cluster",
		"give it 0s or more",
	)
}

// checkStartupTimeout has limits of its own, which Cluster API's webhook holds it to in both API versions.
func (s clusterCheck) checkStartupTimeout(group cluster.Group, path manifest.Path) {
	var timeout time.Duration
	if s.Applied().IsV1Beta2() {
		seconds, _ := s.Applied().Get(path).(int64)
		timeout = time.Duration(seconds) * time.Second
	} else if text, isText := s.Applied().Get(path).(string); isText {
		var err error
		timeout, err = s.storedDuration(text)
		if err != nil {
			s.addUnreadableDuration(group, path)
		}
	}
	if timeout != 0 && timeout < 30*time.Second {
		s.add(
			report.Error,
			report.HealthCheckInvalid,
			path,
			"the startup timeout of "+group.Title()+" is under 30 seconds",
			"give it 30 seconds or more, or 0 for none",
		)
	}
}

func (s clusterCheck) addUnreadableDuration(group cluster.Group, path manifest.Path) {
	s.add(report.Error, report.FieldInvalid, path, settingOf(group, path)+" holds no valid duration", "write it as 90s, 10m or 1h30m")
}

// settingOf names a group's field in a message.
func settingOf(group cluster.Group, path manifest.Path) string {
	return path[len(path)-1].Field + " of " + group.Title()
}
