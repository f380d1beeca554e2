package render

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
)

// Environment is what Argo CD tells a renderer of the Application and its destination.
type Environment struct {
	// AppName is NAMESPACE_NAME for an Application outside Argo CD's own namespace.
	AppName                                   string
	Project, Namespace, Revision, KubeVersion string
	APIVersions                               []string
}

const projectVariable = "ARGOCD_APP_PROJECT_NAME"

// variables are Argo CD's build environment for a source.
func (e Environment) variables(source Source) map[string]string {
	return map[string]string{
		"ARGOCD_APP_NAME":                   e.AppName,
		"ARGOCD_APP_NAMESPACE":              e.Namespace,
		projectVariable:                     e.Project,
		"ARGOCD_APP_REVISION":               e.Revision,
		"ARGOCD_APP_REVISION_SHORT":         e.Revision[:min(len(e.Revision), 7)],
		"ARGOCD_APP_REVISION_SHORT_8":       e.Revision[:min(len(e.Revision), 8)],
		"ARGOCD_APP_SOURCE_REPO_URL":        source.RepoURL(),
		"ARGOCD_APP_SOURCE_PATH":            source.Path(),
		"ARGOCD_APP_SOURCE_TARGET_REVISION": source.TargetRevision(),
	}
}

// Substitute fills in Argo CD's variables, as that version does for a source. Any other name gives "", and $$ gives $.
func (e Environment) Substitute(text string, source Source, version argoversion.Version) string {
	return e.substitute(text, source, version.Has)
}

func (e Environment) substitute(text string, source Source, has func(argoversion.Trait) bool) string {
	return expandVariables(text, func(name string) string {
		switch {
		case name == "$":
			return "$"
		case name == projectVariable && !has(argoversion.ProjectVariable):
			return ""
		}
		return e.variables(source)[name]
	})
}

func (j *job) expand(text string) string {
	readsRevision := strings.Contains(text, "ARGOCD_APP_REVISION")
	if readsRevision && j.Revision == "" {
		j.LacksRevision = true
	}
	return j.substitute(text, j.Source, j.has)
}

var versionNumbers = regexp.MustCompile(`^\s*v?(\d+(\.\d+)+)`)

// capabilities returns the Kubernetes version and API versions that a chart sees.
func (j *job) capabilities(own capabilities) (capabilities, error) {
	if len(own.APIVersions) == 0 {
		own.APIVersions = j.APIVersions
	}
	spelled := cmp.Or(own.KubeVersion, j.KubeVersion)
	own.KubeVersion = strings.ReplaceAll(spelled, "+", "")
	numbers := versionNumbers.FindStringSubmatch(spelled)
	hasOnlyNumbers := numbers != nil && numbers[1] == strings.TrimPrefix(own.KubeVersion, "v")
	isBare := spelled == "" || hasOnlyNumbers
	if isBare || !j.has(argoversion.BareKubeVersion) {
		return own, nil
	}
	if numbers == nil {
		return own, j.errorf("kubeVersion %q is not a version", spelled)
	}
	own.KubeVersion = numbers[1]
	return own, nil
}

// fromRoot resolves a path that is relative to the repository's root. Outside any, the source's directory is that root.
func (j *job) fromRoot(reference string) (filetree.Path, error) {
	relative := path.Join(".", reference)
	if j.RootPath != "" {
		if !filetree.IsWithin(j.RootPath, relative) {
			const text = "%s is not in the part of the repository that Argo CD sent; add it to the manifest-generate-paths annotation"
			return j.dir, j.errorf(text, reference)
		}
		relative = "." + strings.TrimPrefix(relative, j.RootPath)
	}
	if !j.dir.IsInRepository() {
		return resolve(j.dir, relative)
	}
	return resolve(j.dir.Root(), relative)
}
