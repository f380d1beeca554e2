package cluster

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

// Variables that the code has to know by name.
const (
	TKRData          = "TKR_DATA"
	EncryptionConfig = "clusterEncryptionConfigYaml"
)

// Writer says who puts a field into a Cluster.
type Writer int

const (
	// WrittenByUser fields come from Git.
	WrittenByUser Writer = iota
	// WrittenByEither fields are written by the Supervisor unless Git declares them.
	WrittenByEither
	// WrittenBySupervisor fields do not belong in Git.
	WrittenBySupervisor
	// WrittenByServer fields are the API server's bookkeeping, which cannot be applied.
	WrittenByServer
	// WrittenByTool fields are kept by Argo CD, kubectl or vks-cmp for themselves.
	WrittenByTool
)

// Effect is what a change does to a node group.
type Effect string

// The effects, which are also the words of `plan -o json`.
const (
	None     Effect = "none"
	InPlace  Effect = "in-place"
	Scale    Effect = "scale"
	Create   Effect = "create"
	Deferred Effect = "deferred"
	Unknown  Effect = "unknown"
	Roll     Effect = "roll"
	Delete   Effect = "delete"
)

// Effects lists them from the mildest to the worst.
var Effects = []Effect{None, InPlace, Scale, Create, Deferred, Unknown, Roll, Delete}

// Worse reports whether e is worse than other.
func (e Effect) Worse(other Effect) bool {
	return slices.Index(Effects, e) > slices.Index(Effects, other)
}

// Reach says which of the groups that receive a variable use it.
type Reach int

// The reaches.
const (
	AllGroups Reach = iota
	ControlPlaneOnly
	PoolsOnly
)

// Confidence says what an Effect rests on.
type Confidence int

// From the strongest to the weakest.
const (
	// Documented is in the code or the text of Cluster API or the vendor.
	Documented Confidence = iota
	// Reported is in several field reports, or in a third party's account of the vendor's text.
	Reported
	OneReport
	Inferred
)

// Unverified reports whether the Effect rests on one report or on inference.
func (f Field) Unverified() bool { return f.Confidence >= OneReport }

// Field is one row of the table.
type Field struct {
	// pattern is a path's words. "variable" stands for a top-level variable or an
	// override, "group" for the control plane or a pool, and a * for any text.
	pattern string
	Writer  Writer
	// Generation is the one for which the Supervisor injects the variable.
	Generation Generation
	Secret     bool
	Immutable  bool
	// Temporary marks what the Supervisor sets for a while, and Git would make last.
	Temporary bool
	// OneVersion marks a field that only one API version has. None replaces a node.
	OneVersion bool
	// Effect of a change, for a variable on a stock class.
	Effect Effect
	Reach  Reach
	// InPlaceFrom is the first class version on which the change reaches Linux nodes in place.
	InPlaceFrom release.Version
	// Confidence is that of the Effect.
	Confidence Confidence
	// plain lists the keys below the field that hold no secret, with dots between
	// nested ones. "." is the field itself, and a * at the end stands for all that is deeper.
	plain string
}

// patterns are the rows' patterns, split once.
var patterns = func() [][]string {
	split := make([][]string, len(fields))
	for i, field := range fields {
		split[i] = strings.Fields(field.pattern)
	}
	return split
}()

// Describe returns the table's row for a field. One without a row is the user's, with an unknown effect.
func Describe(path manifest.Path) Field {
	words := wordsOf(path)
	best, length := Field{Effect: Unknown}, 0
	for i, pattern := range patterns {
		if len(pattern) > length && len(pattern) <= len(words) && slices.EqualFunc(pattern, words[:len(pattern)], MatchesWord) {
			best, length = fields[i], len(pattern)
		}
	}
	return best
}

// MatchesWord reports whether word fits a pattern in which one * stands for any text.
func MatchesWord(pattern, word string) bool {
	if prefix, suffix, wild := strings.Cut(pattern, "*"); wild {
		return strings.HasPrefix(word, prefix) && strings.HasSuffix(word, suffix)
	}
	return pattern == word
}

func wordsOf(path manifest.Path) []string {
	var words []string
	if variable, inner, ok := SplitVariable(path); ok {
		words, path = []string{"variable", variable}, inner
	} else if _, inner, ok := SplitGroup(path); ok {
		words, path = []string{"group"}, inner
	}
	for _, step := range path {
		words = append(words, step.Field+step.Is)
	}
	return words
}

// SplitGroup cuts a path after the control plane or pool that it lies in.
func SplitGroup(path manifest.Path) (group, inner manifest.Path, ok bool) {
	length := len(Topology) + 1
	switch {
	case path.Within(Pools) && len(path) > len(Pools):
		length = len(Pools) + 1
	case !path.Within(Topology) || len(path) < length || path[length-1].Field != "controlPlane":
		return nil, nil, false
	}
	return path[:length], path[length:], true
}

var overrides = manifest.At("variables", "overrides")

// SplitVariable names the variable or override that a path lies in, and the path inside its value.
func SplitVariable(path manifest.Path) (name string, inner manifest.Path, ok bool) {
	list := Variables
	if _, inGroup, isGroup := SplitGroup(path); isGroup {
		path, list = inGroup, overrides
	}
	if !path.Within(list) || len(path) == len(list) {
		return "", nil, false
	}
	return path[len(list)].Is, path[min(len(list)+2, len(path)):], true
}

// Injected lists what the Supervisor writes into the variables of a generation's
// Clusters: whole variables for Legacy, keys inside one for Current.
func Injected(generation Generation) []manifest.Path {
	var paths []manifest.Path
	for i, field := range fields {
		if words := patterns[i]; words[0] == "variable" && field.Writer != WrittenByUser && field.Generation == generation {
			path := Variables.Named(words[1])
			if len(words) > 2 {
				path = path.Field("value").Field(words[2:]...)
			}
			paths = append(paths, path)
		}
	}
	return paths
}

// IsSupervisorVariable reports whether a variable's value is the Supervisor's own. For
// `user`, which Git may declare too, the name of the generated Secret tells.
func (c *Cluster) IsSupervisorVariable(variable string) bool {
	path := Variables.Named(variable)
	isGeneratedUser := variable == "user" && c.namesGeneratedSecret(path.Field("value"))
	return isGeneratedUser || Describe(path).Writer == WrittenBySupervisor
}

func (c *Cluster) namesGeneratedSecret(user manifest.Path) bool {
	return c.Text(user.Field("passwordSecret", "name")) == c.GetName()+"-ssh-password-hashed"
}

// IsGeneratedUser reports whether a field lies in the user that the Supervisor generated, after a rebase has moved it.
func (c *Cluster) IsGeneratedUser(path manifest.Path) bool {
	name, inner, _ := SplitVariable(path)
	return name == "osConfiguration" && inner.Within(manifest.At("user")) && c.namesGeneratedSecret(path[:len(path)-len(inner)+1])
}

// IsCollection reports whether users put entries of their own into the mapping or list at path.
func IsCollection(path manifest.Path) bool {
	return slices.Contains(
		[]string{"annotations", "labels", "metadata", "variables", "overrides", "machineDeployments"},
		path[len(path)-1].Field,
	)
}

// IsByServer reports whether the field is the API server's bookkeeping.
func IsByServer(field Field) bool { return field.Writer == WrittenByServer }

// Strip removes the metadata, status and spec fields outside the topology whose rows
// are unwanted, and returns their paths.
func Strip(o *manifest.Object, unwanted func(Field) bool) []manifest.Path {
	var removed []manifest.Path
	for _, parent := range []manifest.Path{nil, Spec, manifest.At("metadata"), Annotations, Labels} {
		for _, key := range manifest.Keys(o.Get(parent)) {
			if path := parent.Field(key); unwanted(Describe(path)) {
				o.Prune(path)
				removed = append(removed, path)
			}
		}
	}
	return removed
}

// openAnnotations are the keys, or their patterns, whose values programs read as settings.
var openAnnotations = []string{
	"cluster.x-k8s.io/*", "topology.cluster.x-k8s.io/*", "argocd.argoproj.io/*", "helm.sh/*", "vks-cmp/*",
	"run.tanzu.vmware.com/resolve-*", "kubernetes.vmware.com/*",
}

// isPlainField is IsPlain outside the variables, where the table has a row for every field but an annotation.
func isPlainField(path manifest.Path, field Field) bool {
	if at := slices.Index(path, manifest.Step{Field: "annotations"}); at >= 0 && at+1 < len(path) {
		return !field.Secret &&
			slices.ContainsFunc(openAnnotations, func(pattern string) bool { return MatchesWord(pattern, path[at+1].Field) })
	}
	isName := len(path) > 1 && path[len(path)-1].Field == "name" && path[len(path)-2].By != ""
	isItemName := isName && path.Within(Topology)
	return field.pattern != "" || isItemName
}

// IsPlain reports whether the table knows that a Cluster's field is no secret.
func IsPlain(path manifest.Path) bool {
	field := Describe(path)
	_, inner, isVariable := SplitVariable(path)
	switch {
	case !isVariable:
		return isPlainField(path, field)
	case len(inner) == 0 && path[len(path)-1].Field == "name":
		return true
	case field.plain == "":
		return false
	}
	var keys []string
	// The pattern's first two words are "variable" and its name.
	for _, step := range inner[strings.Count(field.pattern, " ")-1:] {
		if step.By == "" {
			keys = append(keys, step.Field)
		}
	}
	below := cmp.Or(strings.Join(keys, "."), ".")
	return slices.ContainsFunc(strings.Fields(field.plain), func(pattern string) bool { return MatchesWord(pattern, below) })
}

// EffectOn is the Effect on a class of this version, for nodes that are known to run Linux or are not.
func (f Field) EffectOn(class release.Version, isLinux bool) Effect {
	if isLinux && f.InPlaceFrom != "" && class.Compare(f.InPlaceFrom) >= 0 {
		return InPlace
	}
	return f.Effect
}
