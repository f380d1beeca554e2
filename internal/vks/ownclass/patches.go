package ownclass

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// extensions are the keys of both API versions, of which an external patch needs one.
var extensions = []string{"generateExtension", "generatePatchesExtension", "validateExtension", "validateTopologyExtension"}

func (c *checker) checkPatches() {
	for _, patch := range c.namedItems(cluster.Spec.Field("patches"), "name", "patch") {
		name, external := c.class.Text(patch.Field("name")), patch.Field("external")
		namesExtension := slices.ContainsFunc(extensions, func(key string) bool { return c.class.Has(external.Field(key)) })
		switch {
		case name == "inline":
			c.deny(patch.Field("name"), "a patch may not be called inline")
		case c.class.Has(external) == c.class.Has(patch.Field("definitions")):
			c.deny(patch, "the patch %s must have either definitions or external", name)
		case c.class.Has(external) && !namesExtension:
			c.deny(external, "the patch %s names no extension that generates or validates", name)
		}
		c.checkTemplate(name, patch.Field("enabledIf"))
		for _, definition := range c.items(patch.Field("definitions")) {
			c.checkSelector(name, definition.Field("selector"))
			for _, operation := range c.items(definition.Field("jsonPatches")) {
				c.checkOperation(name, operation)
			}
		}
	}
}

func (c *checker) checkTemplate(patch string, path manifest.Path) {
	if err := templates.Check(c.class.Text(path)); err != nil {
		c.deny(path, "a template of the patch %s %v", patch, err)
	}
}

// checkSelector asks of each part that is turned on that it selects a template.
func (c *checker) checkSelector(patch string, selector manifest.Path) {
	isSelected := func(reference manifest.Path) bool {
		isSame := func(key string) bool { return c.class.Text(reference.Field(key)) == c.class.Text(selector.Field(key)) }
		return c.class.Has(reference) && isSame("kind") && isSame("apiVersion")
	}
	selectsIn := func(sort, pattern string) bool {
		return slices.ContainsFunc(c.groups, func(one group) bool {
			return one.sort == sort && cluster.MatchesWord(pattern, one.name) && slices.ContainsFunc(one.references[:], isSelected)
		})
	}
	match, parts := selector.Field("matchResources"), map[string]bool{}
	if c.class.Get(match.Field("infrastructureCluster")) == true {
		parts["the infrastructure"] = isSelected(infrastructureOf(c.class))
	}
	if c.class.Get(match.Field(controlPlane)) == true {
		parts["the control plane"] = selectsIn(controlPlane, "*")
	}
	for _, sort := range []string{deployments, pools} {
		for _, pattern := range c.class.Texts(match.Field(sort+"Class", "names")) {
			hasStarAtAnEnd := strings.Count(pattern, "*") == 1 && strings.Trim(pattern, "*") != pattern
			isWellFormed := hasStarAtAnEnd || !strings.Contains(pattern, "*")
			parts["the "+sort+" class "+pattern] = isWellFormed && selectsIn(sort, pattern)
		}
	}

	if len(parts) == 0 {
		c.deny(selector, "a selector of the patch %s has nothing under matchResources", patch)
	}
	for _, part := range slices.Sorted(maps.Keys(parts)) {
		if !parts[part] {
			c.deny(selector, "a selector of the patch %s names %s, which has no template of that apiVersion and kind", patch, part)
		}
	}
}

func (c *checker) checkOperation(patch string, at manifest.Path) {
	op, pointer := c.class.Text(at.Field("op")), c.class.Text(at.Field("path"))
	usesIndex := slices.ContainsFunc(strings.Split(pointer, "/"), func(step string) bool {
		index, err := strconv.Atoi(step)
		prepends := op == "add" && index == 0
		return err == nil && !prepends
	})
	switch {
	case !slices.Contains([]string{"add", "remove", "replace"}, op):
		c.deny(at.Field("op"), "an operation of the patch %s is not add, remove or replace", patch)
	case !strings.HasPrefix(pointer, "/spec"):
		c.deny(at.Field("path"), "a path of the patch %s does not start with /spec", patch)
	case usesIndex:
		c.deny(at.Field("path"), "a path of the patch %s has an index; a patch can only add to a list, at 0 or at -", patch)
	case op != "remove":
		c.checkValue(patch, at)
	}
}

func (c *checker) checkValue(patch string, operation manifest.Path) {
	from := operation.Field("valueFrom")
	variable, template := c.class.Text(from.Field("variable")), c.class.Text(from.Field("template"))
	name, _, _ := strings.Cut(strings.ReplaceAll(variable, "[", "."), ".")
	isDefined := strings.HasPrefix(variable, "builtin.") || c.class.Has(variablesPath.Named(name))
	switch {
	case c.class.Has(operation.Field("value")) == c.class.Has(from):
		c.deny(operation, "an operation of the patch %s must have either value or valueFrom", patch)
	case c.class.Has(from) && (variable == "") == (template == ""):
		c.deny(from, "a valueFrom of the patch %s must have either variable or template", patch)
	case variable != "" && !isDefined:
		c.deny(from.Field("variable"), "the patch %s reads the variable %s, which spec.variables lacks", patch, name)
	}
	c.checkTemplate(patch, from.Field("template"))
}
