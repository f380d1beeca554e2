package approval

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/parallel"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/seal"
)

// Source is a sealed source, as the plugin sees it.
type Source struct {
	// Root is the top of the repository, at the revision that is rendered.
	Root filetree.Path
	// Application and Path are the source's. Namespace is that of Clusters which name none. Each may be "".
	Application, Path, Namespace string
	// OS is the plugin's parameter.
	OS string
}

// SourceOf describes the source of a request to the plugin.
func SourceOf(request render.Request, values pluginspec.Values) Source {
	// Argo CD puts the namespace before the name of an Application that stands outside its own.
	name := request.AppName[strings.LastIndex(request.AppName, "_")+1:]
	source := Source{Root: request.Dir.Root(), Application: name, Path: request.Source.Path(), Namespace: request.Namespace}
	source.OS = values.Text(pluginspec.OS)
	return source
}

// Verdict is the plugin's answer for one Cluster.
type Verdict struct {
	Cluster *cluster.Cluster
	// Rendered is the seal that would let it pass.
	Rendered Seal
	// Refusal is "" for a Cluster that may be applied.
	Refusal string
}

// Check holds each Cluster among a source's objects to its seal. The plugin and the gate both ask it.
// A Cluster counts whether it is known for VKS's or not, since an edit can take that away.
func (s Source) Check(objects []*manifest.Object) []Verdict {
	var clusters []*cluster.Cluster
	for _, o := range objects {
		if c, hasTopology := cluster.From(o); hasTopology {
			clusters = append(clusters, c)
		}
	}
	// A repository without approvals has no Supervisor to list.
	supervisors, _ := s.Root.Join(Dir).List()
	return parallel.Map(clusters, func(c *cluster.Cluster) Verdict {
		verdict := Verdict{Cluster: c, Rendered: s.SealOf(c)}
		verdict.Refusal = refusalBy(s.filesOf(c, supervisors), verdict.Rendered)
		return verdict
	})
}

// SealOf is the seal of one of the source's Clusters.
func (s Source) SealOf(c *cluster.Cluster) Seal {
	return Seal{Application: s.Application, Path: strings.TrimPrefix(path.Join("/", s.Path), "/"), Groups: seal.Of(c, s.OS)}
}

// filesOf lists a Cluster's file on each Supervisor that has one.
func (s Source) filesOf(c *cluster.Cluster, supervisors []filetree.Entry) (files []filetree.Path) {
	name := path.Join(element(cmp.Or(c.GetNamespace(), s.Namespace)), element(c.GetName())+Extension)
	for _, supervisor := range supervisors {
		if file := supervisor.Join(name); supervisor.Kind == filetree.Dir && file.Exists() {
			files = append(files, file)
		}
	}
	return files
}

// refusalBy holds a rendered Cluster to its files.
func refusalBy(files []filetree.Path, rendered Seal) string {
	if len(files) == 1 {
		if data, err := files[0].Read(maxBytes); err == nil && isJustAsSealed(data, rendered) {
			return ""
		}
	}
	var seals []*Seal
	for _, path := range files {
		file, err := Read(path)
		if fault := new(manifest.Error); errors.As(err, &fault) {
			return manifest.Place(path.Name(), fault.Line) + " " + fault.Message
		} else if err != nil {
			return path.Name() + " cannot be read"
		}
		if file.Seal != nil {
			seals = append(seals, file.Seal)
		}
	}
	if len(seals) > 1 {
		seals = slices.DeleteFunc(seals, func(one *Seal) bool { return one.Application != rendered.Application })
	}
	if len(seals) > 1 {
		seals = slices.DeleteFunc(seals, func(one *Seal) bool { return one.Path != rendered.Path })
	}
	if len(seals) == 0 {
		return NoSeal
	}
	// Namesakes that nothing tells apart are rendered alike, so each of their seals must hold.
	for _, one := range seals {
		if breaches := seal.Breaches(one.Groups, rendered.Groups); len(breaches) > 0 {
			return strings.Join(breaches, "; ")
		}
	}
	return ""
}

// NoSeal is the refusal of a Cluster that has no approval.
const NoSeal = "it has no seal"

// Err tells of all refusals in the words that reach the user in Argo CD. It is nil where there is none.
func (s Source) Err(verdicts []Verdict) error {
	const mostClusters = 10
	refused := slices.DeleteFunc(slices.Clone(verdicts), func(one Verdict) bool { return one.Refusal == "" })
	if len(refused) == 0 {
		return nil
	}
	sentences := []string{"The seal holds back what nobody has approved, so nothing is synced"}
	for _, one := range refused[:min(len(refused), mostClusters)] {
		name := manifest.JoinName(cmp.Or(one.Cluster.GetNamespace(), s.Namespace), one.Cluster.GetName())
		sentences = append(sentences, "Cluster "+name+": "+one.Refusal)
	}
	if more := len(refused) - mostClusters; more > 0 {
		sentences = append(sentences, fmt.Sprintf("It refuses %d more", more))
	}
	const cure = "Undo that, or run `vks-cmp approve --reason WHY` in a clone, and commit what it writes"
	return errors.New(strings.Join(append(sentences, cure), ". "))
}

// AnnotationPaths is Argo CD's, and lists the paths of a repository that an Application depends on.
const AnnotationPaths = "argocd.argoproj.io/manifest-generate-paths"

// IsAmong reports whether a value of AnnotationPaths lets the plugin see the approvals. sourcePath is what its paths start from.
func IsAmong(paths, sourcePath string) bool {
	if strings.TrimSpace(paths) == "" {
		return true
	}
	return slices.ContainsFunc(strings.Split(paths, ";"), func(listed string) bool {
		if listed != "" && !path.IsAbs(listed) {
			listed = path.Join("/", sourcePath, listed)
		}
		return listed != "" && filetree.IsWithin(path.Join(".", listed), Dir)
	})
}
