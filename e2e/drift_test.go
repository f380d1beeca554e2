package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// drift runs on what Argo CD has: the live Application and the latest commit, without the work tree's edits.
func (s *scenario) drift(flags ...string) outcome {
	s.Helper()
	clone, err := os.MkdirTemp("", "vks-e2e-clone-")
	s.must(err)
	defer func() { _ = os.RemoveAll(clone) }()
	s.git("clone", "--quiet", ".", clone)
	live := s.reference()
	s.must(stack.Client.Get(context.Background(), client.ObjectKeyFromObject(live), live))
	data, err := live.MarshalJSON()
	s.must(err)
	file := filepath.Join(clone, "live-application.json")
	s.must(os.WriteFile(file, data, 0o600))
	return s.try(append([]string{"drift", file, "--repo", clone, "--live"}, flags...)...)
}

// compareWithDrift fails unless the statuses of drift add up to the Application's.
func (s *scenario) compareWithDrift(a *v1alpha1.Application) error {
	s.Helper()
	result := s.drift("--output=json")
	if s.driftRefuses {
		if result.exit != 2 {
			return fmt.Errorf("drift did not refuse:\n%s", result.stdout)
		}
		return nil
	}
	var report struct {
		Objects []struct{ Status v1alpha1.SyncStatusCode }
	}
	if err := json.Unmarshal([]byte(result.stdout), &report); err != nil || len(report.Objects) == 0 {
		return fmt.Errorf("drift compared nothing:\n%s%s", result.stdout, result.stderr)
	}
	status := synced
	for _, object := range report.Objects {
		if object.Status != synced && status != v1alpha1.SyncStatusCodeUnknown {
			status = object.Status
		}
	}
	if status != a.Status.Sync.Status {
		return fmt.Errorf("the Application is %s, and drift says %s:\n%s", a.Status.Sync.Status, status, result.stdout)
	}
	return nil
}
