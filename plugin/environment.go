package plugin

import (
	"cmp"
	"io"
	"maps"
	"path"
	"path/filepath"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// readEnvironment joins the flags with what Argo CD says through the environment.
func readEnvironment(request Request) (base render.Request, values pluginspec.Values, err error) {
	variables := map[string]string{}
	for _, entry := range request.Environ {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	base.Source = render.NewSource()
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
	if base.Dir, base.RootPath, err = locate(cmp.Or(request.Path, "."), request.Stdin, base.Source.Path()); err != nil {
		return base, nil, err
	}
	if values, err = pluginspec.FromEnvironment(request.Environ); err != nil {
		return base, nil, err
	}
	if _, overridden := request.Flags[pluginspec.Snapshot]; !overridden {
		if err := confineSnapshot(values, base.Dir); err != nil {
			return base, nil, err
		}
	}
	maps.Copy(values, request.Flags)
	if err := values.Validate(); err != nil {
		return base, nil, err
	}
	base.SnapshotKey = filetree.KeyOf(values.Text(pluginspec.Snapshot))
	source, err := values.Request(base)
	return source, values, err
}

// confineSnapshot makes the snapshot parameter a path from the working directory, as the flag is.
func confineSnapshot(values pluginspec.Values, source filetree.Path) (err error) {
	if !source.IsDir() {
		source = source.Dir()
	}
	if !source.IsInRepository() {
		source = filetree.RootAt(source.String())
	}
	file, err := values.SnapshotFile(source)
	if !file.IsZero() {
		values[pluginspec.Snapshot] = []string{file.String()}
	}
	return err
}

// locate finds the source in its repository. No variable names the root: it is the directory less the
// source's path. With manifest-generate-paths, Argo CD sends only the part of the repository at rootPath.
func locate(typed string, stdin io.Reader, sourcePath string) (source filetree.Path, rootPath string, err error) {
	if filetree.IsStream(typed) {
		source, err = filetree.ReadStream(typed, stdin)
		return source, "", err
	}
	source = filetree.Locate(typed)
	if sourcePath == "" {
		return source, "", nil
	}
	root, name := typed, "."
	if !source.IsDir() {
		root, name = filepath.Dir(typed), filepath.Base(typed)
	}
	absolute, _ := filepath.Abs(root)
	rest := strings.TrimPrefix(path.Join("/", sourcePath), "/")
	whole := rest
	// The top of the disk is no repository.
	for rest != "" && filepath.Base(absolute) == path.Base(rest) && filepath.Dir(filepath.Dir(absolute)) != filepath.Dir(absolute) {
		absolute, name = filepath.Dir(absolute), path.Join(path.Base(rest), name)
		rest = strings.TrimSuffix(strings.TrimSuffix(rest, path.Base(rest)), "/")
	}
	if rest == whole && rest != "" && source.IsInRepository() {
		return source, "", nil
	}
	return filetree.Unpacked(filetree.HomeAt(absolute).SpelledAs(typed)).Root().Join(name), rest, nil
}
