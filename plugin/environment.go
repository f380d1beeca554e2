package plugin

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// readEnvironment joins the flags with what Argo CD says through the environment.
func readEnvironment(request Request) (render.Request, pluginspec.Values, error) {
	variables := map[string]string{}
	for _, entry := range request.Environ {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	base := render.Request{Dir: cmp.Or(request.Path, "."), Source: render.NewSource()}
	base.Environment = render.Environment{
		AppName:     variables["ARGOCD_APP_NAME"],
		Project:     variables["ARGOCD_APP_PROJECT_NAME"],
		Namespace:   variables["ARGOCD_APP_NAMESPACE"],
		Revision:    variables["ARGOCD_APP_REVISION"],
		KubeVersion: variables["KUBE_VERSION"],
		APIVersions: strings.FieldsFunc(variables["KUBE_API_VERSIONS"], func(r rune) bool { return r == ',' }),
	}
	for field, name := range map[string]string{"repoURL": "REPO_URL", "path": "PATH", "targetRevision": "TARGET_REVISION"} {
		base.Source.Set(manifest.At(field), variables["ARGOCD_APP_SOURCE_"+name])
	}
	// A flag and this variable are the operator's. A parameter is the Application's.
	base.BuildOptions = variables[render.BuildOptionsVariable] + " " + pluginspec.Values(request.Flags).Text(pluginspec.BuildOptions)
	dir := base.Dir
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	base.Root, base.RootPath = repositoryRoot(dir, base.Source.Path())

	values, err := pluginspec.FromEnvironment(request.Environ)
	if err != nil {
		return base, nil, err
	}
	if _, overridden := request.Flags[pluginspec.Snapshot]; !overridden {
		if err := values.ConfineSnapshot(cmp.Or(base.Root, dir), dir); err != nil {
			return base, nil, err
		}
	}
	maps.Copy(values, request.Flags)
	if err := values.Validate(); err != nil {
		return base, nil, err
	}
	source, err := values.Request(base)
	return source, values, err
}

// repositoryRoot is "" outside Argo CD and Git. No variable names the root: it is the directory less
// the source's path. With manifest-generate-paths, Argo CD sends only the part of the repository at rootPath.
func repositoryRoot(dir, sourcePath string) (root, rootPath string) {
	if sourcePath == "" {
		return render.GitRoot(dir), ""
	}
	root, _ = filepath.Abs(dir)
	rest := strings.TrimPrefix(path.Join("/", sourcePath), "/")
	whole := rest
	for rest != "" && filepath.Base(root) == path.Base(rest) && filepath.Dir(filepath.Dir(root)) != filepath.Dir(root) {
		root, rest = filepath.Dir(root), strings.TrimSuffix(strings.TrimSuffix(rest, path.Base(rest)), "/")
	}
	if gitRoot := render.GitRoot(dir); rest == whole && rest != "" && gitRoot != "" {
		return gitRoot, ""
	}
	return root, filepath.FromSlash(rest)
}
