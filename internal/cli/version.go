package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
)

// releaseVersion is set by the linker in a release or an image.
var releaseVersion string

func toolVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && releaseVersion == "" {
		return info.Main.Version
	}
	return releaseVersion
}

func versionLine() string {
	return fmt.Sprintf("vks-cmp %s (Argo CD %s, %s, %s/%s)", toolVersion(), argocd.Version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version, and that of the Argo CD inside",
		Example: "  vks-cmp version",
		Args:    takes(0, 0),
		Run:     func(*cobra.Command, []string) { a.print(versionLine() + "\n") },
	}
}
