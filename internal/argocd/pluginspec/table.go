// Package pluginspec is the one table of generate's flags, which are also the plugin's
// parameters, and their translation to and from an Application's source.
package pluginspec

import "strings"

// Kind is the form of a parameter's value.
type Kind int

const (
	// Text is one string.
	Text Kind = iota
	// Switch is true or false.
	Switch
	// List is several strings.
	List
	// Pairs is several key=value, a mapping in the source.
	Pairs
	// Items is several name=value or one-line YAML mappings, a list of mappings in the source.
	Items
	// Document is YAML, a mapping in the source.
	Document
)

// Repeats reports whether the parameter takes several values.
func (k Kind) Repeats() bool { return k == List || k == Pairs || k == Items }

// Parameter is one flag of generate, and one parameter of the plugin.
type Parameter struct {
	Name string
	Kind Kind
	// Field is the option of a source that it stands for, as dotted names; "" for our own.
	Field string
	Help  string
}

// The parameters that are not options of a source.
const (
	Snapshot     = "snapshot"
	OS           = "os"
	Protect      = "protect"
	Seal         = "seal"
	Strict       = "strict"
	SkipMarked   = "skip-file-rendering"
	BuildOptions = "kustomize-build-options"
	ArgoVersion  = "argocd-version"
)

// The options of a source that the code has to know by name.
const (
	// Recurse is the one whose absence differs from false.
	Recurse     = "recurse"
	HelmVersion = "helm-version"
)

// Table lists every parameter.
var Table = []Parameter{
	{Snapshot, Text, "", "snapshot file, which tells the OS of each pinned image, and whether a custom class is a legacy one"},
	{OS, Text, "", "OS of a pinned image that no snapshot describes, such as os-name=ubuntu,os-version=22.04"},
	{
		Protect,
		Switch,
		"",
		"keep Argo CD from deleting a Cluster or TKC. This is on by default; true writes Prune=confirm,Delete=confirm; false turns it off",
	},
	{Seal, Switch, "", "refuse a Cluster whose nodes would differ from those that vks-cmp approve has last sealed"},
	{Strict, Switch, "", "fail if a pinned image cannot be replaced by its OS, instead of warning"},
	{
		ArgoVersion,
		Text,
		"",
		"render as this version of Argo CD does, such as 3.4 (default: 2.14, so that upgrading Argo CD changes no object)",
	},

	{Recurse, Switch, "directory.recurse", "render subdirectories too"},
	{"include", Text, "directory.include", "glob of the files to render"},
	{"exclude", Text, "directory.exclude", "glob of the files to leave out"},
	{"disable-extension-filter", Switch, "directory.disableExtensionFilter", "render files whatever their extensions"},
	{SkipMarked, Switch, "", "leave out files that hold +argocd:skip-file-rendering, as Argo CD 3.1 does"},
	{"jsonnet-ext-vars", Items, "directory.jsonnet.extVars", "Jsonnet external variable, as name=value or {name, value, code}"},
	{"jsonnet-tlas", Items, "directory.jsonnet.tlas", "Jsonnet top-level argument, as name=value or {name, value, code}"},
	{"jsonnet-libs", List, "directory.jsonnet.libs", "Jsonnet library directory, relative to the repository"},

	{"helm-release-name", Text, "helm.releaseName", "Helm release name (default: the Application's name)"},
	{"helm-namespace", Text, "helm.namespace", "Helm release namespace (default: the destination's)"},
	{"helm-value-files", List, "helm.valueFiles", "Helm values file, relative to the chart"},
	{"helm-values", Text, "helm.values", "Helm values as YAML text"},
	{"helm-values-object", Document, "helm.valuesObject", "Helm values as YAML; wins over helm-values"},
	{"helm-parameters", Items, "helm.parameters", "Helm --set, as name=value or {name, value, forceString}"},
	{"helm-file-parameters", Items, "helm.fileParameters", "Helm --set-file, as {name, path}"},
	{"helm-ignore-missing-value-files", Switch, "helm.ignoreMissingValueFiles", "skip values files that do not exist"},
	{"helm-skip-crds", Switch, "helm.skipCrds", "leave out the chart's CRDs"},
	{"helm-skip-tests", Switch, "helm.skipTests", "leave out the chart's tests"},
	{"helm-skip-schema-validation", Switch, "helm.skipSchemaValidation", "do not validate values against the chart's schema"},
	{"helm-pass-credentials", Switch, "helm.passCredentials", "pass credentials to every domain of a dependency"},
	{HelmVersion, Text, "helm.version", "Helm major version, v3 or v4 (default: that of argocd-version)"},
	{"helm-kube-version", Text, "helm.kubeVersion", "Kubernetes version for the chart (default: the destination's)"},
	{"helm-api-versions", List, "helm.apiVersions", "API version for the chart (default: the destination's)"},

	{BuildOptions, Text, "", "options for kustomize build, such as --enable-helm; an Application may give only harmless ones"},
	{"kustomize-name-prefix", Text, "kustomize.namePrefix", "prefix for every name"},
	{"kustomize-name-suffix", Text, "kustomize.nameSuffix", "suffix for every name"},
	{"kustomize-namespace", Text, "kustomize.namespace", "namespace for every object"},
	{"kustomize-images", List, "kustomize.images", "image override"},
	{"kustomize-replicas", Items, "kustomize.replicas", "replica override, as {name, count}"},
	{"kustomize-patches", Items, "kustomize.patches", "patch, as {path or patch, target, options}"},
	{"kustomize-components", List, "kustomize.components", "component directory"},
	{"kustomize-ignore-missing-components", Switch, "kustomize.ignoreMissingComponents", "skip components that do not exist"},
	{"kustomize-common-labels", Pairs, "kustomize.commonLabels", "label for every object, as key=value"},
	{"kustomize-common-annotations", Pairs, "kustomize.commonAnnotations", "annotation for every object, as key=value"},
	{"kustomize-force-common-labels", Switch, "kustomize.forceCommonLabels", "overwrite the kustomization's own common labels"},
	{
		"kustomize-force-common-annotations",
		Switch,
		"kustomize.forceCommonAnnotations",
		"overwrite the kustomization's own common annotations",
	},
	{
		"kustomize-common-annotations-envsubst",
		Switch,
		"kustomize.commonAnnotationsEnvsubst",
		"substitute Argo CD's variables in common annotations",
	},
	{"kustomize-label-without-selector", Switch, "kustomize.labelWithoutSelector", "keep common labels out of selectors"},
	{"kustomize-label-include-templates", Switch, "kustomize.labelIncludeTemplates", "put common labels into templates too"},
	{"kustomize-kube-version", Text, "kustomize.kubeVersion", "Kubernetes version for charts in the kustomization"},
	{"kustomize-api-versions", List, "kustomize.apiVersions", "API version for charts in the kustomization"},
}

// EnvName is the name under which `argocd app create --plugin-env` sets the parameter.
func (p Parameter) EnvName() string { return strings.ToUpper(strings.ReplaceAll(p.Name, "-", "_")) }

func find(matches func(Parameter) bool) (Parameter, bool) {
	for _, parameter := range Table {
		if matches(parameter) {
			return parameter, true
		}
	}
	return Parameter{}, false
}
