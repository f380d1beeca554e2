package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

var (
	switchOrNumber = regexp.MustCompile(`^(true|false|null|-?\d{1,5}(\.\d{1,3})?)$`)
	version        = regexp.MustCompile(`^v?1\.\d+(\.\d+)?((\+|---)vmware\.\d+(-fips(\.\d+)?)?(-(vkr|tkg)\.\d+)?)?$`)
	selector       = regexp.MustCompile(`^((os-(name|version|arch|type)=[a-z0-9.]{1,12}|(vmi-)?name=c?vmi-[0-9a-f]+),? ?)+$`)
	stockName      = regexp.MustCompile(`^(builtin-generic-v[\d.]+|tanzukubernetescluster|cluster\.x-k8s\.io/v1beta\d)$`)
	// placeholder is a template's action that holds no text of its own.
	placeholder = regexp.MustCompile(`^(\{\{[\w\s.$|()-]*\}\}\s*)+$`)
)

// isSelfEvident reports a text whose form shows that it is no secret, wherever it stands.
func isSelfEvident(text string) bool {
	return len(text) < 200 &&
		slices.ContainsFunc(
			[]*regexp.Regexp{switchOrNumber, version, selector, stockName, placeholder},
			func(form *regexp.Regexp) bool { return form.MatchString(text) },
		)
}

var (
	// settingKeys hold names, paths and options in Argo CD's and Kustomize's own files.
	settingKeys = strings.Fields(
		`apiVersion kind name namespace group version project server repoURL repo path targetRevision revision chart ref
		syncOptions jqPathExpressions jsonPointers managedFieldsManagers finalizers goTemplateOptions valueFiles releaseName include exclude
		resources bases components patchesStrategicMerge files envs valuesFile namePrefix nameSuffix op`,
	)
	// freeKeys hold whatever the user likes.
	freeKeys = []string{"valuesObject", "valuesInline", "values", "elements", "map", "data", "stringData", "value"}
	// openParameters are those of the plugin that take only paths and options.
	openParameters = strings.Fields("include exclude snapshot os argocd-version helm-value-files helm-release-name helm-version")
)

// plainIn knows the plain fields of an object outside Cluster API.
func plainIn(o *manifest.Object) plainTest {
	isKustomization := o.GetKind() == "" &&
		slices.ContainsFunc([]string{"op", "resources", "patches", "helmCharts"}, func(key string) bool {
			isJSONPatch := key == "op" && o.Has(manifest.At(key))
			return len(o.List(manifest.At(key))) > 0 || isJSONPatch
		})
	isSettings := o.Group() == "argoproj.io" || o.Group() == "kustomize.config.k8s.io" || isKustomization
	return func(path manifest.Path, _ string) bool {
		if slices.ContainsFunc(path, func(step manifest.Step) bool { return slices.Contains(freeKeys, step.Field) }) {
			return false
		}
		at := slices.Index(path, manifest.Step{Field: "metadata"})
		isObject := o.GetKind() != "" || isSettings
		if at >= 0 && isObject {
			return cluster.IsPlain(path[at:])
		}
		last := path[len(path)-1].Field
		isParameter := len(path) > 1 && slices.Contains(openParameters, path[len(path)-2].Is)
		holdsOption := slices.Contains(settingKeys, last) || isParameter
		isPlainSetting := isSettings && holdsOption
		namesType := last == "kind" || last == "apiVersion"
		isTypeField := len(path) == 1 && namesType
		return isPlainSetting || isTypeField
	}
}

// knownTexts is what some documents tell of the texts in them.
type knownTexts struct {
	keys, plain, hidden map[string]bool
	// secret are the hidden texts that are recognised as secrets.
	secret map[string]bool
}

func (v Policy) learn(documents []*manifest.Object) knownTexts {
	k := knownTexts{map[string]bool{}, map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, o := range documents {
		if o != nil {
			k.compare(v, o.Object, v.Object(o).Object, 0)
		}
	}
	return k
}

// compare goes through a value and its masked copy. It also reads the YAML inside a text, such as Helm values or a patch.
func (k knownTexts) compare(v Policy, value, masked manifest.Value, depth int) {
	const deepest = 3
	for _, key := range manifest.Keys(value) {
		k.keys[key] = true
		k.compare(v, manifest.New(value, "").Object[key], manifest.New(masked, "").Object[key], depth)
	}
	items, _ := value.([]any)
	counterparts, _ := masked.([]any)
	for i, item := range items {
		counterpart := masked
		if i < len(counterparts) {
			counterpart = counterparts[i]
		}
		k.compare(v, item, counterpart, depth)
	}
	text, isScalar := manifest.Scalar(value)
	switch {
	case !isScalar:
	case manifest.Equal(value, masked):
		k.plain[text] = true
	case masked == cluster.Marker:
		k.hidden[text], k.secret[text] = true, true
	default:
		k.hidden[text] = true
		if depth < deepest && strings.Contains(text, ": ") && strings.ContainsAny(text, "{\n") {
			for _, inner := range documentsOf("", []byte(text)) {
				k.compare(v, inner.Object, v.Object(inner).Object, depth+1)
			}
		}
	}
}

// documentsOf returns a file's mappings, also those that are items of a list. It is nil for a file that is no YAML.
func documentsOf(name string, data []byte) (documents []*manifest.Object) {
	file, err := manifest.NewContent(name, data).ParseTemplateValues()
	if err != nil {
		return nil
	}
	for _, document := range file.Documents {
		items, _ := document.Value.([]any)
		for _, value := range slices.Concat(items, []any{document.Value}, manifest.New(document.Value,
			name).List(manifest.At("items"))) {
			documents = append(documents, manifest.New(value, name))
		}
	}
	return documents
}
