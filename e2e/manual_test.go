package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

var argocdLine = regexp.MustCompile(`(?m)^ *argocd ((?:.*\\\n)*.*)`)

// argocdLines returns the arguments of each `argocd` line in the manual, with this scenario's names, by its verb.
func (s *scenario) argocdLines() map[string][]string {
	pages, err := filepath.Glob("../docs/*.md")
	s.must(err)
	names := strings.NewReplacer("\\\n", "", "https://git.example.com/fleet.git", "file://"+s.repo, "clusters/payments", "clusters",
		"https://supervisor.example.com:6443", stack.Server(), "prod", s.name, "payments", s.name)
	lines := map[string][]string{}
	for _, page := range append(pages, "../README.md") {
		text, err := os.ReadFile(page)
		s.must(err)
		for _, match := range argocdLine.FindAllStringSubmatch(string(text), -1) {
			args := strings.Fields(names.Replace(match[1]))
			s.equal("the lines with the verb "+args[1], lines[args[1]], []string(nil))
			lines[args[1]] = args
		}
	}
	return lines
}

func (s *scenario) argocd(args ...string) string {
	s.Helper()
	out, err := stack.CLI(s.Context(), args...).CombinedOutput()
	if err != nil {
		s.Fatalf("argocd %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

func TestTheManualsArgocdLines(t *testing.T) {
	s, d := newScenario(t), newCluster(v1beta1)
	d.version = rig.Release130
	before := s.retired(d)
	lines := s.argocdLines()
	s.equal("the number of lines", len(lines), 3)

	s.argocd(lines["create"]...)
	s.watchApplication()
	s.argocd("app", "set", s.name, "--plugin-env", "PROTECT=true", "--sync-policy", "automated")
	s.assertStays(synced)
	s.contains(s.live(d).GetAnnotations()["argocd.argoproj.io/sync-options"], "Prune=confirm")
	s.assertReplaced(d, before)

	s.contains(s.argocd(lines["get"]...), "Sync Status:", "payments")
	s.argocd(lines["set"]...)
	s.equal("automated sync is off", s.get().Spec.SyncPolicy.Automated == nil, true)
}

const applicationSet = `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: %[1]s, namespace: argocd}
spec:
  goTemplate: true
  syncPolicy: {preserveResourcesOnDeletion: true}
  generators:
    - list:
        elements:
          - name: %[1]s
  template:
    metadata:
      name: "{{ .name }}"
    spec:
      project: default
      source:
        repoURL: file://%[2]s
        targetRevision: main
        path: clusters
      destination:
        server: %[3]s
        namespace: "{{ .name }}"
`

func TestPatchingAnApplicationSet(t *testing.T) {
	s, d := newScenario(t), newCluster(v1beta1)
	before := s.retired(d)
	s.write(appFile, fmt.Sprintf(applicationSet, s.name, s.repo, stack.Server()))
	s.argocd("appset", "create", filepath.Join(s.repo, appFile))
	s.Cleanup(func() { _ = stack.Client.Delete(context.Background(), rig.Parse(s.read(appFile))[0]) })
	s.watchApplication()
	s.until(func() error {
		if s.get().Name == "" {
			return fmt.Errorf("the ApplicationSet has not made %s", s.name)
		}
		return nil
	})
	s.await(outOfSync)

	s.vks(0, "patch", appFile, "--write", "--plugin")
	s.argocd("appset", "create", "--upsert", filepath.Join(s.repo, appFile))
	s.until(func() error {
		if s.get().Spec.Source.Plugin == nil {
			return fmt.Errorf("the template's edit has not reached %s", s.name)
		}
		return nil
	})
	s.mustSync()
	s.assertStays(synced)
	s.contains(s.live(d).GetAnnotations()["vks-cmp/declared-digest"], "sha256:")
	s.equal("ntp", variable(s.live(d), "ntp"), timeHost)
	s.assertReplaced(d, before)
}
