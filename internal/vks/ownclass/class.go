// Package ownclass has the checks that Cluster API's webhook makes of a ClusterClass by itself.
package ownclass

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/sprig/v3"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/vks-cmp/vks-cmp/internal/base/gotemplate"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

var templates *gotemplate.Engine

func init() { templates = gotemplate.NewEngine("class checks", sprig.HermeticTxtFuncMap) }

// checker collects the faults of one class.
type checker struct {
	class  *manifest.Object
	groups []group
	faults []error
}

// Check joins an error for each denial. It takes either API version, and no error repeats a patch's value.
func Check(class *manifest.Object) error {
	c := &checker{class: class}
	c.checkReference(infrastructureOf(class), true)
	c.checkNaming("infrastructure", cluster.Spec.Field("infrastructure", "naming"), cluster.Spec.Field("infrastructureNamingStrategy"))
	c.groups = c.findGroups()
	for _, one := range c.groups {
		c.checkGroup(one)
	}
	c.checkVariables()
	c.checkPatches()
	c.checkVersions()
	return errors.Join(c.faults...)
}

func (c *checker) deny(path manifest.Path, format string, args ...any) {
	c.faults = append(c.faults, c.class.Errorf(path, format, args...))
}

// items returns the paths of a list's items.
func (c *checker) items(list manifest.Path) (paths []manifest.Path) {
	items, isList := c.class.Get(list).([]any)
	if !isList && c.class.Has(list) {
		c.deny(list, "%s must be a list", list[len(list)-1].Field)
	}
	for i := range items {
		paths = append(paths, list.Index(i))
	}
	return paths
}

// namedItems is items for a list in which a key tells them apart.
func (c *checker) namedItems(list manifest.Path, key, noun string) []manifest.Path {
	var seen []string
	paths := c.items(list)
	for _, item := range paths {
		switch name := c.class.Text(item.Field(key)); {
		case name == "":
			c.deny(item, "a %s has no %s", noun, key)
		case slices.Contains(seen, name):
			c.deny(item.Field(key), "the %s %s stands twice", noun, name)
		default:
			seen = append(seen, name)
		}
	}
	return paths
}

// group is the control plane, or a class of workers.
type group struct {
	// sort is the key by which a patch's selector names such groups, and name that of a class of workers.
	sort, name string
	path       manifest.Path
	// references are those of its two templates.
	references [2]manifest.Path
}

const (
	controlPlane = "controlPlane"
	deployments  = "machineDeployment"
	pools        = "machinePool"
)

func isV1Beta1(class *manifest.Object) bool { return class.GroupVersionKind().Version == "v1beta1" }

func referenceIn(class *manifest.Object, holder manifest.Path) manifest.Path {
	if isV1Beta1(class) {
		return holder.Field("ref")
	}
	return holder.Field("templateRef")
}

func infrastructureOf(class *manifest.Object) manifest.Path {
	return referenceIn(class, cluster.Spec.Field("infrastructure"))
}

// templateOf is where a group has its templates and its metadata.
func (c *checker) templateOf(one group) manifest.Path {
	if isV1Beta1(c.class) && one.sort != controlPlane {
		return one.path.Field("template")
	}
	return one.path
}

func (c *checker) findGroups() []group {
	at := cluster.Spec.Field(controlPlane)
	references := [2]manifest.Path{referenceIn(c.class, at), referenceIn(c.class, at.Field("machineInfrastructure"))}
	groups := []group{{sort: controlPlane, path: at, references: references}}
	for _, sort := range []string{deployments, pools} {
		for _, item := range c.namedItems(cluster.Spec.Field("workers", sort+"s"), "class", "worker class") {
			one := group{sort: sort, name: c.class.Text(item.Field("class")), path: item}
			for i, part := range []string{"bootstrap", "infrastructure"} {
				one.references[i] = referenceIn(c.class, c.templateOf(one).Field(part))
			}
			groups = append(groups, one)
		}
	}
	return groups
}

func (c *checker) checkGroup(one group) {
	c.checkReference(one.references[0], true)
	c.checkReference(one.references[1], one.sort != controlPlane)
	c.checkNaming(one.sort, one.path.Field("naming"), one.path.Field("namingStrategy"))
	c.checkHealthCheck(one)

	var labels map[string]string
	path := c.templateOf(one).Field("metadata", "labels")
	if manifest.Convert(c.class.Get(path), &labels) != nil || len(metavalidation.ValidateLabels(labels, nil)) > 0 {
		c.deny(path, "a label of its nodes has no valid key or value")
	}
	for _, strategy := range []manifest.Path{one.path.Field("strategy"), one.path.Field("rollout", "strategy")} {
		update := strategy.Field("rollingUpdate")
		if c.class.Get(update.Field("maxSurge")) == int64(0) && c.class.Get(update.Field("maxUnavailable")) == int64(0) {
			c.deny(update, "maxSurge and maxUnavailable are both 0, so no node could be replaced")
		}
	}
}

func (c *checker) checkReference(path manifest.Path, isRequired bool) {
	if !c.class.Has(path) {
		if isRequired {
			c.deny(path, "%s is missing", path)
		}
		return
	}
	text := func(key string) string { return c.class.Text(path.Field(key)) }
	groupVersion, err := schema.ParseGroupVersion(text("apiVersion"))
	switch own := c.class.GetNamespace(); {
	case text("name") == "" || err != nil || groupVersion.Empty():
		c.deny(path, "a reference to a template needs an apiVersion, a kind and a name")
	case len(validation.IsDNS1123Subdomain(text("name"))) > 0:
		c.deny(path.Field("name"), "no template can be called %s; use small letters, digits and hyphens", text("name"))
	case text("kind") == "Template" || !strings.HasSuffix(text("kind"), "Template"):
		c.deny(path.Field("kind"), "the kind of %s does not end in Template", text("name"))
	case text("namespace") != "" && own != "" && text("namespace") != own:
		const message = "the template %s is in the namespace %s, and a class can use only those of its own; copy it there"
		c.deny(path.Field("namespace"), message, text("name"), text("namespace"))
	}
}

// checkNaming takes the places of both API versions.
func (c *checker) checkNaming(sort string, places ...manifest.Path) {
	data := map[string]any{"cluster": map[string]any{"name": "cluster"}, "random": "abcde"}
	if sort == deployments || sort == pools {
		data[sort] = map[string]any{"topologyName": "pool"}
	}
	for _, place := range places {
		path := place.Field("template")
		if c.class.Text(path) == "" {
			continue
		}
		// The limit of time is short enough for an interrupted run to wait for it.
		name, err := templates.Execute(context.Background(), c.class.Text(path), "error", data)
		if err != nil {
			c.deny(path, "the template of a name %v", err)
		} else if len(validation.IsDNS1123Subdomain(name[:min(len(name), validation.DNS1123LabelMaxLength)])) > 0 {
			c.deny(path, "the template of a name gives no valid name")
		}
	}
}

func (c *checker) checkHealthCheck(one group) {
	older, newer := one.path.Field("machineHealthCheck"), one.path.Field("healthCheck")
	startup, _ := time.ParseDuration(c.class.Text(older.Field("nodeStartupTimeout")))
	if seconds, isSet := c.class.Get(newer.Field("checks", "nodeStartupTimeoutSeconds")).(int64); isSet {
		startup = time.Duration(seconds) * time.Second
	}
	const shortest = 30 * time.Second
	if startup >= time.Second && startup < shortest {
		c.deny(one.path, "the startup timeout of a health check is under 30 seconds")
	}
	hasHealthCheck := !manifest.IsEmpty(c.class.Get(older)) || !manifest.IsEmpty(c.class.Get(newer))
	if one.sort == controlPlane && hasHealthCheck && !c.class.Has(one.references[1]) {
		c.deny(one.path, "the control plane has a health check, and no machineInfrastructure")
	}
}

var variablesPath = cluster.Spec.Field("variables")

func (c *checker) checkVariables() {
	types := []string{"array", "boolean", "integer", "number", "object", "string"}
	for _, variable := range c.namedItems(variablesPath, "name", "variable") {
		name, definition := c.class.Text(variable.Field("name")), variable.Field("schema", "openAPIV3Schema")
		isUntyped := c.class.Get(definition.Field("x-kubernetes-int-or-string")) == true ||
			c.class.Get(definition.Field("x-kubernetes-preserve-unknown-fields")) == true
		switch kind := c.class.Text(definition.Field("type")); {
		case name == "builtin" || strings.Contains(name, "."):
			c.deny(variable.Field("name"), "a variable may not be called builtin, nor have a dot in its name")
		case kind == "" && isUntyped:
		case !slices.Contains(types, kind):
			c.deny(definition, "the schema of the variable %s needs one of the types %s", name, strings.Join(types, ", "))
		}
	}
}

func (c *checker) checkVersions() {
	path := cluster.Spec.Field("kubernetesVersions")
	var last release.Version
	for _, text := range c.class.Texts(path) {
		version := release.ParseVersion(text)
		isInTurn := last == "" || version.Compare(last) > 0
		skipsMinor := last != "" && version.Minor() > last.Minor()+1
		if version.Minor() < 0 || !isInTurn || skipsMinor {
			c.deny(path, "kubernetesVersions must rise, and skip no minor version; %s does not", text)
		}
		last = version
	}
}
