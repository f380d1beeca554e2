// Package full is the commands beyond the sidecar's: their flags, wiring and printing.
package full

import (
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/vks-cmp/vks-cmp/internal/argocd/diff"
	_ "github.com/vks-cmp/vks-cmp/internal/argocd/diff/untranslated"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/cli/sidecar"
	"github.com/vks-cmp/vks-cmp/internal/predict/kubeclient"
	"github.com/vks-cmp/vks-cmp/internal/supervisors"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
)

// Main runs the process's own command line.
func Main() int {
	diff.Silence()
	kubeclient.Silence()
	return sidecar.Main(sidecar.CollectLate, addCommands)
}

// app is the state of one run.
type app struct {
	*sidecar.Session
	verbose    bool
	hasNoCache bool
	redact     redact.Policy
	// router is the command's, once its flags are parsed. It is nil for one that has none.
	router *supervisors.Router
	// hasToldOfVersion is set once a note has said that Argo CD is newer than any that is known.
	hasToldOfVersion bool
}

func addCommands(session *sidecar.Session, root *cobra.Command) {
	a := &app{Session: session}
	root.PersistentFlags().BoolVar(&a.redact.ShowValues, "show-values", false,
		"also print free-text values, which reports hide because they may be secret")
	root.PersistentFlags().BoolVar(&a.verbose, "verbose", false,
		"also print routine lines, such as what does not change, and how a plan judged each difference")
	root.PersistentFlags().BoolVar(&a.hasNoCache, "no-cache", false, "neither read nor keep renderings in your cache directory")
	if isTerminal(a.Stderr) {
		a.ShowProgress(time.Second)
	}
	root.PersistentPostRun = func(*cobra.Command, []string) {
		// A report that has no place for these still says so.
		if a.router != nil {
			a.Notes(a.router.TakeStaleness())
		}
	}
	root.Example = "  vks-cmp init\n  vks-cmp gate --base origin/main"
	root.AddCommand(
		a.init(),
		a.patch(),
		a.fix(),
		a.snapshot(),
		a.check(),
		a.plan(),
		a.gate(),
		a.approve(),
		a.status(),
		a.upgrade(),
		a.set(),
		a.migrate(),
		a.drift(),
		a.adopt(),
		a.repair(),
		a.explain(),
	)
	arrangeHelp(root)
	addCompletions(root)
	root.InitDefaultCompletionCmd()
	if completion, _, err := root.Find([]string{"completion"}); err == nil {
		completion.Example = "  source <(vks-cmp completion bash)"
	}
}

func isTerminal(stream io.Writer) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// getenv is "" for a variable that is not set.
func (a *app) getenv(name string) string {
	for _, entry := range slices.Backward(a.Environ) {
		if value, isIt := strings.CutPrefix(entry, name+"="); isIt {
			return value
		}
	}
	return ""
}

func (a *app) style() report.Style {
	forbidsColors := a.getenv("NO_COLOR") != "" || a.getenv("TERM") == "dumb"
	return report.Style{Colors: isTerminal(a.Stdout) && !forbidsColors, Verbose: a.verbose}
}
