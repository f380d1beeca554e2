package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	argocli "github.com/argoproj/argo-cd/v2/cmd/util"
	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

// TestTheREADMEsAppCreateLine builds the Application with the flag parser of `argocd app create`, and runs it.
func TestTheREADMEsAppCreateLine(t *testing.T) {
	s, d := newScenario(t), newCluster(v1beta1)
	d.version = rig.Release130
	before := s.retired(d)
	readme, err := os.ReadFile("../README.md")
	s.must(err)
	line := regexp.MustCompile(`argocd app create ((?:.*\\\n)*.*)`).FindStringSubmatch(string(readme))[1]
	line = strings.NewReplacer("\\\n", "", "https://git.example.com/fleet.git", "file://"+s.repo, "clusters/payments", "clusters",
		"https://supervisor.example.com:6443", stack.Server(), "prod", s.name).Replace(line)

	var options argocli.AppOptions
	command := &cobra.Command{}
	argocli.AddAppFlags(command, &options)
	// The create command declares this one flag itself.
	annotations := command.Flags().StringArray("annotations", nil, "")
	s.must(command.ParseFlags(append(strings.Fields(line), "--project=default", "--plugin-env", "PROTECT=true")))
	apps, err := argocli.ConstructApps("", "", nil, *annotations, command.Flags().Args(), options, command.Flags())
	s.must(err)
	data, err := yaml.Marshal(fields{"apiVersion": apps[0].APIVersion, "kind": apps[0].Kind, "spec": apps[0].Spec,
		"metadata": fields{"name": s.name, "namespace": rig.ArgoNamespace, "annotations": apps[0].Annotations}})
	s.must(err)
	s.write(appFile, string(data))
	s.applyApplication(appFile)
	s.mustSync()
	s.assertStays(synced)
	s.contains(s.live(d).GetAnnotations()["argocd.argoproj.io/sync-options"], "Prune=confirm")
	s.assertReplaced(d, before)
}
