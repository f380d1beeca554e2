package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/adopt"
	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
)

const inCluster = "https://kubernetes.default.svc"

// adoption is one run of adopt.
type adoption struct {
	*app
	state
	target          adopt.Target
	plugin, protect bool
	fleet           bool
	out             string
}

func (a *app) adopt() *cobra.Command {
	command := &cobra.Command{
		Use:   "adopt NAME | -A",
		Short: "Bring a live Cluster, such as a retired TKC's, into Git",
		Long: "Writes a clean Cluster and, with --repo-url, its patched Application, and proves with plan that syncing them\n" +
			"replaces no node. While the TKC exists, it prints the steps to retire it instead. It never writes to a Supervisor.",
		Example: "  vks-cmp adopt payments -n prod --snapshot supervisor.snapshot --repo-url https://git.example.com/fleet.git\n" +
			"  vks-cmp adopt -A --live --repo-url https://git.example.com/fleet.git --out .",
		Args: takes(0, 1),
	}
	run := &adoption{app: a}
	set := command.Flags()
	set.StringVar(&run.out, "out", "", "write files below this `directory`, the repository's root (default: stdout)")
	set.StringVar(&run.target.RepoURL, "repo-url", "", "the Application's repository; without it, no Application is written")
	set.StringVar(&run.target.Path, "path", "", "the Cluster's directory in the repository; with -A, the parent of each NAMESPACE/NAME (default: clusters/NAMESPACE/NAME)")
	set.StringVar(&run.target.Destination, "destination", "", "the Supervisor's address or name in Argo CD (default: the kubeconfig's server, else "+inCluster+")")
	set.StringVar(&run.target.Revision, "revision", "HEAD", "the Application's targetRevision")
	set.StringVar(&run.target.Project, "project", "default", "the Application's project")
	set.StringVar(&run.target.Namespace, "app-namespace", "argocd", "the Application's namespace")
	set.BoolVar(&run.plugin, "plugin", false, "render the source with the plugin")
	set.BoolVar(&run.protect, "protect", false, "add Prune=confirm,Delete=confirm to the Cluster")
	flags := addState(command)
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		name := flags.split(append(args, "")[0])
		switch run.fleet = name == ""; {
		case run.fleet && !flags.all:
			return takes(1, 1)(command, nil)
		case run.target.Path != "" && !filepath.IsLocal(run.target.Path):
			return errors.New("--path must be a relative path inside the repository")
		case strings.HasPrefix(run.target.RepoURL, "http") && cluster.RedactText(run.target.RepoURL) != run.target.RepoURL:
			return errors.New("--repo-url holds credentials, which would be committed; give them to Argo CD instead")
		}
		if err = flags.required(); err == nil {
			run.state, err = a.open(command.Context(), flags, nil)
		}
		if err != nil {
			return err
		}
		return run.adopt(command.Context(), flags, name)
	}
	return command
}

func (r *adoption) adopt(ctx context.Context, flags *stateFlags, name string) error {
	wanted := func(o *manifest.Object) bool {
		return (r.fleet || o.GetName() == name) && (flags.Namespace == "" || o.GetNamespace() == flags.Namespace)
	}
	var clusters []*cluster.Cluster
	var retiring []adopt.Retirement
	for _, live := range r.Clusters() {
		if wanted(live.Object) && r.HasTKC(live) {
			retiring = append(retiring, adopt.Retirement{TKC: r.TKC(live.GetNamespace(), live.GetName()), Live: live})
		} else if wanted(live.Object) {
			clusters = append(clusters, live)
		}
	}
	for _, tkc := range r.TKCs() {
		if live, _ := r.Cluster(tkc.GetNamespace(), tkc.GetName()); live == nil && wanted(tkc) {
			retiring = append(retiring, adopt.Retirement{TKC: tkc})
		}
	}
	if found := len(clusters) + len(retiring); found == 0 && r.fleet {
		return fmt.Errorf("there is no Cluster in %s", r.origin())
	} else if found != 1 && !r.fleet {
		_, err := r.cluster(flags, name)
		return cmp.Or(err, fmt.Errorf("%s is in several namespaces; say which with -n", name))
	}
	for _, one := range retiring {
		r.note("%s", one.Guide(r.Snapshot, cmp.Or(r.out, ".")))
		r.found()
	}
	if len(clusters) == 0 {
		return nil
	}
	files, err := r.prepare(ctx, clusters)
	if err != nil {
		return err
	} else if r.out != "" {
		return r.write(ctx, files)
	}
	r.deliver(ctx, editMode{}, files)
	return nil
}
