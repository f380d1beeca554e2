package plugin

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/params"
	"github.com/vks-cmp/vks-cmp/internal/workspace"
)

// readEnvironment joins the flags with what Argo CD says through the environment.
func readEnvironment(request Request) (workspace.PathSource, error) {
	variables := map[string]string{}
	for _, entry := range request.Environ {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	source := workspace.PathSource{
		Path: cmp.Or(request.Path, "."), Stdin: request.Stdin, Base: argocd.NewSource(),
		Environment: argocd.Environment{
			AppName:     variables["ARGOCD_APP_NAME"],
			Namespace:   variables["ARGOCD_APP_NAMESPACE"],
			Revision:    variables["ARGOCD_APP_REVISION"],
			KubeVersion: variables["KUBE_VERSION"],
			APIVersions: strings.FieldsFunc(variables["KUBE_API_VERSIONS"], func(r rune) bool { return r == ',' }),
		},
	}
	for field, name := range map[string]string{"repoURL": "REPO_URL", "path": "PATH", "targetRevision": "TARGET_REVISION"} {
		source.Base.Set(manifest.At(field), variables["ARGOCD_APP_SOURCE_"+name])
	}
	dir := source.Path
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	source.Root = repositoryRoot(dir, variables["ARGOCD_APP_SOURCE_PATH"])

	var err error
	if source.Values, err = params.FromEnvironment(request.Environ); err != nil {
		return source, err
	}
	if _, overridden := request.Flags[params.Snapshot]; !overridden {
		if err := source.Values.ConfineSnapshot(cmp.Or(source.Root, dir), dir); err != nil {
			return source, err
		}
	}
	maps.Copy(source.Values, request.Flags)
	return source, source.Values.Validate()
}

// repositoryRoot is "" outside Argo CD and Git. No variable names the root: it is
// the directory less the source's path.
func repositoryRoot(dir, sourcePath string) string {
	if sourcePath == "" {
		return argocd.GitRoot(dir)
	}
	absolute, _ := filepath.Abs(dir)
	sourcePath = filepath.Join(string(filepath.Separator), sourcePath)
	if sourcePath == string(filepath.Separator) {
		return dir
	}
	if root, found := strings.CutSuffix(absolute, sourcePath); found && root != "" {
		return root
	}
	// With manifest-generate-paths, Argo CD sends only part of the repository.
	for part := sourcePath; strings.Count(part, string(filepath.Separator)) > 1; {
		part = part[1+strings.IndexRune(part[1:], filepath.Separator):]
		if root, found := strings.CutSuffix(absolute, part); found && root != "" {
			return root
		}
	}
	return cmp.Or(argocd.GitRoot(dir), dir)
}
