package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

func (j *job) renderHelm(ctx context.Context) error {
	helm, err := j.chooseHelm(ctx, j.options.Helm.Version)
	if err != nil {
		return err
	}
	chart := &chartReader{job: j, seen: map[string]bool{}}
	if err := chart.read(j.repo.dir); err != nil {
		return err
	}
	args, err := j.templateArguments()
	if err != nil {
		return err
	}
	dir := j.repo.dir
	if chart.needsCopy || len(j.Edits) > 0 {
		if dir, err = j.scratch.copy(j.repo); err != nil {
			return err
		}
	}
	output, err := j.runHelm(ctx, helm, dir, args...)
	if failed := new(failure); errors.As(err, &failed) && chart.needsCopy &&
		strings.Contains(failed.stderr, "but missing in charts") {
		if err := j.buildDependencies(ctx, helm, dir, chart.repositories); err != nil {
			return err
		}
		output, err = j.runHelm(ctx, helm, dir, args...)
	}
	if err != nil {
		return err
	}
	return j.takeOutput("helm", output)
}

func (j *job) runHelm(ctx context.Context, helm, dir string, args ...string) (string, error) {
	environ, err := j.helmEnviron()
	if err != nil {
		return "", err
	}
	return j.run(ctx, invocation{title: "helm " + args[0], program: helm, dir: dir, args: args, environ: environ})
}

// helmEnviron gives Helm a home of its own, so that it neither reads nor changes the user's.
func (j *job) helmEnviron() ([]string, error) {
	home, err := j.scratch.dir("helm")
	// An operator's own plugins stay. Without this variable, Helm would look below its other homes.
	environ := []string{"HELM_DEBUG=false", "HELM_PLUGINS=" + cmp.Or(os.Getenv("HELM_PLUGINS"), filepath.Join(home, "plugins"))}
	for _, kind := range []string{"CACHE", "CONFIG", "DATA"} {
		dir := filepath.Join(home, kind)
		environ = append(environ, "XDG_"+kind+"_HOME="+dir, "HELM_"+kind+"_HOME="+dir)
	}
	return environ, err
}

// buildDependencies fills charts/ in the copy of a chart.
func (j *job) buildDependencies(ctx context.Context, helm, dir string, repositories []string) error {
	for i, url := range slices.Compact(slices.Sorted(slices.Values(repositories))) {
		args := []string{"repo", "add", fmt.Sprint("repository-", i), url}
		if j.options.Helm.PassCredentials {
			args = append(args, "--pass-credentials")
		}
		if _, err := j.runHelm(ctx, helm, dir, args...); err != nil {
			return err
		}
	}
	if _, err := j.runHelm(ctx, helm, dir, "dependency", "build"); err != nil {
		return err
	}
	return j.checkDownloaded(filepath.Join(dir, "charts"))
}

func (j *job) templateArguments() ([]string, error) {
	options := j.options.Helm
	// An Application outside Argo CD's namespace is called NAMESPACE_NAME.
	appName := j.AppName[strings.Index(j.AppName, "_")+1:]
	name := cmp.Or(options.ReleaseName, appName, "release-name")
	if readsEnvironment(name) {
		return nil, j.errorf("the release name is a template that reads the environment or the network")
	}
	seen, err := j.capabilities(options.capabilities)
	if err != nil {
		return nil, err
	}
	args := []string{"template", ".", "--name-template=" + name}
	if namespace := cmp.Or(options.Namespace, j.Namespace); namespace != "" {
		args = append(args, "--namespace="+namespace)
	}
	args = append(args, seen.flags("--")...)
	args = append(args, flagsFor(map[string]bool{
		"--include-crds":           !options.SkipCrds,
		"--skip-tests":             options.SkipTests,
		"--skip-schema-validation": options.SkipSchemaValidation,
	})...)
	values, err := j.valueArguments()
	return append(args, values...), err
}

var outwardFunction = regexp.MustCompile(`(?s)\{\{.*(env|getHostByName)`)

// readsEnvironment guards --name-template, which unlike a chart has all of Sprig's functions.
func readsEnvironment(nameTemplate string) bool { return outwardFunction.MatchString(nameTemplate) }

func (c capabilities) flags(prefix string) []string {
	var flags []string
	if c.KubeVersion != "" {
		flags = append(flags, prefix+"kube-version="+c.KubeVersion)
	}
	for _, version := range c.APIVersions {
		flags = append(flags, prefix+"api-versions="+version)
	}
	return flags
}

// flagsFor lists the flags that are on.
func flagsFor(flags map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(flags)), func(flag string) bool { return !flags[flag] })
}
