// Package diff is the only importer of Argo CD. It evaluates ignore rules and
// computes diffs with Argo CD's own code, so that each gives what Argo CD itself would.
package diff

import (
	"io"

	"github.com/sirupsen/logrus"
)

// Silence keeps Argo CD's logs from the user: its errors are returned anyway.
// It affects the whole process.
func Silence() {
	logrus.SetOutput(io.Discard)
	logrus.SetLevel(logrus.PanicLevel)
}
