package sidecar

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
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
		Short:   "Print the version, and that of any Argo CD inside",
		Example: "  vks-cmp version",
		Args:    Takes(0, 0),
		Run:     func(*cobra.Command, []string) { s.Print(versionLine() + "\n") },
	}
}
