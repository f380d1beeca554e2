// Package argocd is the only importer of Argo CD. It renders a source, evaluates
// ignore rules and computes diffs with Argo CD's own code, so that each gives
// what Argo CD itself would.
package argocd

import (
	"io"
	"os"
	"runtime/debug"

	"github.com/sirupsen/logrus"
)

// Silence keeps Argo CD's logs from the user: its errors are returned anyway, and
// its log lines repeat Helm's arguments, which may be secret. It affects the whole process.
func Silence() {
	logrus.SetOutput(io.Discard)
	logrus.SetLevel(logrus.PanicLevel)
	// Each child process gets a logger of its own, made from this variable.
	_ = os.Setenv("ARGOCD_LOG_LEVEL", "panic")
}

// Version is the version of Argo CD that is compiled in.
func Version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range info.Deps {
			if module.Path == "github.com/argoproj/argo-cd/v2" {
				return module.Version
			}
		}
	}
	return "unknown"
}
