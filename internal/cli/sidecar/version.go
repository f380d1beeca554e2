package sidecar

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
)

// releaseVersion is set by the linker in a release or an image.
var releaseVersion string

// ToolVersion is the version of vks-cmp.
func ToolVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && releaseVersion == "" {
		return info.Main.Version
	}
	return releaseVersion
}

// linkedArgoCD is the version of Argo CD's module that is compiled in.
func linkedArgoCD() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "github.com/argoproj/argo-cd/v2" {
				return module.Version
			}
		}
	}
	return "not linked"
}

// commit is the one that the program was built from. A build outside a clone does not know it.
func commit() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value
			}
		}
	}
	return "not recorded"
}

func versionText() string {
	const text = "%s\nCommit: %s\nWorks with Argo CD %s to %s"
	return fmt.Sprintf(text, versionLine(), commit(), argoversion.Oldest, argoversion.Newest)
}

func versionLine() string {
	return fmt.Sprintf(
		"vks-cmp %s (Argo CD %s, %s, %s/%s)",
		ToolVersion(),
		linkedArgoCD(),
		runtime.Version(),
		runtime.GOOS,
		runtime.GOARCH,
	)
}

func (s *Session) version() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, its commit, and the versions of Argo CD that it works with",
		Example: "  vks-cmp version",
		Args:    Takes(0, 0),
		Run:     func(*cobra.Command, []string) { s.Print(versionText() + "\n") },
	}
}
