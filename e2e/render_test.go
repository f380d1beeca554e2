package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v2/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v2/reposerver/apiclient"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

// source is a repository, and the options of an Application whose path in it is src.
type source struct {
	name string
	// files are by path from src. A content of "-> target" is a symlink.
	files files
	// options are the source's blocks as YAML, and newOptions those that only Argo CD 3 has.
	options, newOptions string
	buildOptions        string
	// refusal is a part of our error, where we are to refuse.
	refusal string
	// since is the first version of Argo CD that has its options. For an older one we refuse.
	since string
}

type files = map[string]string

func with(base files, more ...string) files {
	all := maps.Clone(base)
	for pair := range slices.Chunk(more, 2) {
		all[pair[0]] = pair[1]
	}
	return all
}

const (
	renderedApp = "fleet"
	// newOptionsApp gets its options from an override file, since the client of 2.14 cannot send them.
	newOptionsApp = "new-options"
)

func TestRendersAsTheRepoServer(t *testing.T) {
	t.Parallel()
	manual, err := os.ReadFile("../docs/rendering.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, src := range slices.Concat(
		directorySources(),
		jsonnetSources(),
		kustomizeSources(),
		helmSources(),
		overriddenSources(),
		refusedSources(),
		seededSources(),
	) {
		t.Run(src.name, func(t *testing.T) {
			t.Parallel()
			s := &scenario{T: t, name: renderedApp, repo: t.TempDir()}
			s.commitSource(src)
			theirs, theirErr := s.renderNatively(src)
			ours, ourErr := s.renderWithOurs(src)
			switch {
			case src.refusal != "":
				s.contains(fmt.Sprint(ourErr), src.refusal)
				s.contains(string(manual), src.refusal)
				s.Logf("refused; Argo CD gives %d objects, and fails: %t", len(theirs), theirErr != nil)
			case rig.ArgoVersion() < src.since:
				s.equal("we refuse", ourErr != nil, true)
			default:
				s.must(errors.Join(theirErr, ourErr))
				s.equal("there are objects", len(theirs) > 0, true)
				s.equal("the objects", asText(ours), asText(theirs))
			}
		})
	}
}

func (s *scenario) commitSource(src source) {
	s.git("init", "--quiet", "--initial-branch=main")
	for name, content := range src.files {
		path := filepath.Join("src", name)
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			path = filepath.Join(s.repo, path)
			s.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.Symlink(target, path)))
		} else {
			s.write(path, content)
		}
	}
	if src.newOptions != "" {
		s.write("src/.argocd-source-"+newOptionsApp+".yaml", src.newOptions)
	}
	s.commit()
}

func (s *scenario) sourceFields(options string) fields {
	block := fields{"repoURL": "file://" + s.repo, "targetRevision": "main", "path": "src"}
	s.must(yaml.Unmarshal([]byte(options), &block))
	return block
}

func (s *scenario) renderNatively(src source) ([]*unstructured.Unstructured, error) {
	if src.newOptions != "" {
		return s.askRepoServer(newOptionsApp, s.sourceFields("{}"), "")
	}
	return s.askRepoServer(renderedApp, s.sourceFields(src.options), src.buildOptions)
}

// renderWithOurs switches the source to the plugin, and has the real repo-server call the sidecar.
func (s *scenario) renderWithOurs(src source) ([]*unstructured.Unstructured, error) {
	s.writeApplication(defaults, app{source: s.sourceFields(src.options + src.newOptions)})
	patched := s.try("patch", appFile, "--write", "--plugin", "--kustomize-build-options="+src.buildOptions)
	if patched.exit != 0 {
		return nil, patched.err()
	}
	block, _ := dig(rig.Parse(s.read(appFile))[0], "spec", "source").(fields)
	if block["plugin"] != nil {
		return s.askRepoServer(renderedApp, block, "")
	}
	// Argo CD refuses a plugin beside an override file's block, so the renderer is run by itself.
	s.contains(patched.stderr, ".argocd-source")
	generate := exec.Command("vks-cmp", "generate", "src", "--argocd-version="+rig.ArgoVersion())
	generate.Dir = s.repo
	generate.Env = append(os.Environ(), "ARGOCD_APP_NAME="+renderedApp, "ARGOCD_APP_NAMESPACE="+renderedApp)
	out, err := generate.Output()
	if err != nil {
		return nil, fmt.Errorf("generate: %w", err)
	}
	return rig.Parse(string(out)), nil
}

func (s *scenario) askRepoServer(appName string, block fields, buildOptions string) ([]*unstructured.Unstructured, error) {
	var typed v1alpha1.ApplicationSource
	data, err := json.Marshal(block)
	s.must(errors.Join(err, json.Unmarshal(data, &typed)))
	clients := apiclient.NewRepoServerClientset(stack.RepoServer, 120, apiclient.TLSConfiguration{DisableTLS: true})
	connection, server, err := clients.NewRepoServerClient()
	s.must(err)
	defer func() { _ = connection.Close() }()
	response, err := server.GenerateManifest(s.Context(), &apiclient.ManifestRequest{
		Repo:               &v1alpha1.Repository{Repo: typed.RepoURL},
		Revision:           typed.TargetRevision,
		ApplicationSource:  &typed,
		AppName:            appName,
		Namespace:          renderedApp,
		ProjectName:        "default",
		ProjectSourceRepos: []string{"*"},
		KubeVersion:        "1.32.3+vmware.1",
		ApiVersions:        []string{"cluster.x-k8s.io/v1beta1", "cluster.x-k8s.io/v1beta1/Cluster"},
		KustomizeOptions:   &v1alpha1.KustomizeOptions{BuildOptions: buildOptions},
		NoCache:            true,
	})
	if err != nil {
		return nil, err
	}
	return rig.Parse(strings.Join(response.Manifests, "\n")), nil
}

// asText is each object as sorted text, without what the plugin adds to a Cluster.
func asText(objects []*unstructured.Unstructured) []string {
	var texts []string
	for _, o := range objects {
		if o.GetKind() == "Cluster" {
			annotations := o.GetAnnotations()
			maps.DeleteFunc(annotations, func(key, _ string) bool {
				return strings.HasPrefix(key, "vks-cmp/") || key == "argocd.argoproj.io/sync-options"
			})
			if len(annotations) == 0 {
				annotations = nil
			}
			o.SetAnnotations(annotations)
		}
		data, _ := yaml.Marshal(o.Object)
		texts = append(texts, string(data))
	}
	slices.Sort(texts)
	return texts
}
