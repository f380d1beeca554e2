package snapshot

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
)

// Route is how a command line reaches one Supervisor. The zero value leaves that to the project file,
// or else to the kubeconfig's current context.
type Route struct {
	// Flags are those of vks-cmp.
	Flags []string
	// Context is the kubeconfig's, or "".
	Context string
}

func (s *Snapshot) route() Route {
	if s == nil {
		return Route{}
	}
	return s.Route
}

// Command spells a vks-cmp command on one of this Supervisor's Clusters.
func (s *Snapshot) Command(verb string, o *manifest.Object, flags ...string) string {
	var namespace []string
	if o.GetNamespace() != "" {
		namespace = []string{"-n", o.GetNamespace()}
	}
	return report.CommandOn([]string{"vks-cmp", verb}, o.GetName(), slices.Concat(namespace, s.route().Flags, flags)...)
}

// ReleaseCommand spells the command that releases a Cluster's old ownership.
func (s *Snapshot) ReleaseCommand(o *manifest.Object) string {
	return s.Command("repair", o, "--live", "--release-ownership", "--apply")
}

// Kubectl spells a kubectl command on an object of this Supervisor. resource is its kind as kubectl takes it.
func (s *Snapshot) Kubectl(verb, resource string, o *manifest.Object, args ...string) string {
	words := []string{"kubectl", verb}
	if context := s.route().Context; context != "" {
		words = append(words, "--context", context)
	}
	return report.Command(slices.Concat(words, []string{"-n", o.GetNamespace(), resource + "/" + o.GetName()}, args)...)
}
