package redact

import (
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// plainInApplication has the fields of an Application that hold a name, a path or an option. They are the same in a set's template.
var plainInApplication = strings.Fields(`apiVersion kind metadata.name metadata.namespace metadata.finalizers metadata.labels.*
	metadata.ownerReferences.* metadata.annotations.argocd.argoproj.io/* metadata.annotations.vks-cmp/* status.*
	spec.project spec.destination.* spec.syncPolicy.syncOptions spec.syncPolicy.retry.* spec.ignoreDifferences.*
	spec.source*.repoURL spec.source*.path spec.source*.targetRevision spec.source*.tagPrefix spec.source*.chart spec.source*.ref
	spec.source*.name spec.source*.targetBranch spec.source*.valueFiles spec.source*.releaseName spec.source*.namespace
	spec.source*.version spec.source*.kubeVersion spec.source*.apiVersions spec.source*.include spec.source*.exclude
	spec.source*.components spec.source*.namePrefix spec.source*.nameSuffix spec.source*.images spec.source*.libs
	spec.source*.target.kind spec.source*.target.group`)

// plainInArgoCD has the same for its other kinds. A snapshot holds only those keys of a ConfigMap that are plain.
var plainInArgoCD = map[string][]string{
	"ApplicationSet": strings.Fields(`spec.goTemplateOptions spec.syncPolicy.* spec.strategy.* spec.ignoreApplicationDifferences.*
		spec.preservedFields.* spec.generators*.repoURL spec.generators*.revision spec.generators*.directories.path
		spec.generators*.files.path spec.generators*.pathParamPrefix spec.generators*.mergeKeys spec.generators*.matchExpressions.key
		spec.generators*.matchExpressions.operator spec.generators*.matchExpressions.values`),
	"AppProject": {"spec.*"},
	"ConfigMap":  {"data.*"},
	"Secret":     {"stringData.*"},
}

// embeddedYAML ends the fields whose text is a YAML document.
var embeddedYAML = []string{".helm.values", ".patches.patch"}

// OfArgoCD is Object for an Application, or for another object of Argo CD's. --keep takes the object's name.
func (k Keep) OfArgoCD(o *manifest.Object) (masked *manifest.Object, doubtful []string) {
	isKept := slices.Contains(k.Names, o.GetName())
	mask := func(_ manifest.Path, text string) string {
		if isKept || k.knows(text) || k.knowsAllButActions(text) {
			return text
		}
		doubtful = []string{o.GetName()}
		return cluster.Marker
	}
	content := manifest.ReplaceTexts(nil, o.Object, func(path manifest.Path, text string) string {
		dotted := dottedKeys(path)
		isIn := func(patterns []string, field string) bool {
			return slices.ContainsFunc(patterns, func(pattern string) bool { return cluster.MatchesWord(pattern, field) })
		}
		var document manifest.Value
		isDocument := slices.ContainsFunc(embeddedYAML, func(end string) bool { return strings.HasSuffix(dotted, end) })
		switch {
		case strings.HasSuffix(dotted, "repoURL") || dotted == "spec.sourceRepos":
			return withoutPassword(text)
		case isIn(plainInApplication, strings.TrimPrefix(dotted, "spec.template.")), isIn(plainInArgoCD[o.GetKind()], dotted):
			return cluster.RedactText(text)
		case strings.Contains(dotted, ".matchLabels."):
			return text
		case isDocument && !k.known[text] && yaml.Unmarshal([]byte(text), &document) == nil:
			return k.maskDocument(text, document, mask)
		}
		return mask(path, withoutRecognisedSecret(o, path, text))
	})
	return manifest.New(content, o.File), doubtful
}

// withoutPassword keeps the user of an SSH address, which is a part of it, and drops the login of any other.
func withoutPassword(address string) string {
	if strings.HasPrefix(address, "http") {
		return cluster.WithoutLogin(address)
	}
	return address
}

// withoutRecognisedSecret hides what is secret by its form, or by the name of its field or of its parameter.
func withoutRecognisedSecret(o *manifest.Object, path manifest.Path, text string) string {
	named := path
	if name := o.Text(path[:len(path)-1].Field("name")); name != "" && path[len(path)-1].Field == "value" {
		named = path.Field(name)
	}
	return cluster.Redact(named, text).(string)
}

// maskDocument leaves a document as it is written unless something in it must be hidden. A comment may be a secret too.
func (k Keep) maskDocument(text string, document manifest.Value, mask func(manifest.Path, string) string) string {
	masked := manifest.ReplaceTexts(nil, cluster.Redact(nil, document), func(path manifest.Path, leaf string) string {
		isOperation := len(path) > 0 && slices.Contains([]string{"op", "path", "apiVersion", "kind"}, path[len(path)-1].Field)
		if isOperation {
			return leaf
		}
		return mask(path, leaf)
	})
	if manifest.Equal(masked, document) && !strings.Contains(text, "#") {
		return text
	}
	return manifest.Compact(masked)
}

var plainAction = regexp.MustCompile(`\{\{[\w\s.$|()-]*\}\}`)

// knowsAllButActions reports whether a template has only known texts and punctuation between its actions.
func (k Keep) knowsAllButActions(text string) bool {
	parts := plainAction.Split(text, -1)
	return len(parts) > 1 && !slices.ContainsFunc(parts, func(part string) bool { return !k.knows(strings.Trim(part, " -./_")) })
}

// AddDocument makes known the texts of a file that Git holds and that is no object, such as a chart's values.
func (k *Keep) AddDocument(value manifest.Value) { k.add(value) }
