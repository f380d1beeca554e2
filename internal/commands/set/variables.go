package set

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Assignment gives a variable, or a key inside one, a value. nil removes it.
type Assignment struct {
	Name  string
	Keys  manifest.Path
	Value manifest.Value
}

// keyInName is what stands between two dots. A key that has a dot of its own writes it as \.
var keyInName = regexp.MustCompile(`(?:\\\.|[^.])+`)

// ParseAssignment reads NAME[.KEY]=YAML. An error does not repeat the value, which may be secret.
func ParseAssignment(text string) (Assignment, error) {
	name, value, _ := strings.Cut(text, "=")
	keys := keyInName.FindAllString(name, -1)
	if len(keys) == 0 || strings.Join(keys, ".") != name || strings.TrimSpace(value) == "" {
		return Assignment{}, errors.New("--variable takes NAME=YAML or NAME.KEY=YAML; null removes a value, and '' is the empty text")
	}
	for i := range keys {
		keys[i] = strings.ReplaceAll(keys[i], `\.`, ".")
	}
	file, err := manifest.ParseValues("--variable "+name, []byte(value))
	if err != nil {
		return Assignment{}, err
	}
	assignment := Assignment{Name: keys[0], Keys: manifest.At(keys[1:]...)}
	switch {
	case len(file.Documents) > 1:
		return assignment, fmt.Errorf("--variable %s takes one YAML value", name)
	case len(file.Documents) == 1 && file.Documents[0].Value != nil:
		assignment.Value = file.Documents[0].Value
	case !slices.Contains([]string{"null", "~"}, strings.TrimSpace(value)):
		return assignment, fmt.Errorf("--variable %s: YAML reads no value there; quote a text that starts with #", name)
	}
	return assignment, nil
}

// in is the path of the value in a list of variables.
func (a Assignment) in(list manifest.Path) manifest.Path {
	return slices.Concat(list.Named(a.Name).Field("value"), a.Keys)
}

func (a Assignment) writeInto(c *cluster.Cluster, list manifest.Path) {
	if a.Value != nil {
		c.Set(a.in(list), manifest.CopyValue(a.Value))
		return
	}
	c.Prune(a.in(list))
	if variable := list.Named(a.Name); c.Has(variable) && !c.Has(variable.Field("value")) {
		c.Prune(variable)
	}
}

// toCluster sets the Cluster's own value. An override hides all of that, so one that has only repeated this key gets the new
// value too. Any other was meant to differ, and stays.
func (a Assignment) toCluster(c *cluster.Cluster) (notes []string) {
	old := manifest.CopyValue(c.Get(a.in(cluster.Variables)))
	a.writeInto(c, cluster.Variables)
	for _, group := range c.Groups() {
		own := c.Get(a.in(group.Overrides()))
		switch {
		case !c.Has(group.Overrides().Named(a.Name)) || manifest.Equal(own, a.Value):
		case len(a.Keys) > 0 && manifest.Equal(own, old):
			a.writeInto(c, group.Overrides())
		default:
			const note = "Cluster %s: %s overrides %s, and keeps its own value; give --pool %s to set that"
			notes = append(notes, fmt.Sprintf(note, c.GetName(), group.Title(), a.Name, group.Name))
		}
	}
	return notes
}

// toGroup sets an override. That replaces the whole variable, so a new one starts from the Cluster's value.
func (a Assignment) toGroup(c *cluster.Cluster, group cluster.Group) {
	if own := group.Overrides().Named(a.Name); !c.Has(own) {
		if manifest.Equal(c.Get(a.in(cluster.Variables)), a.Value) {
			return
		}
		if shared := group.Variable(a.Name); shared != nil {
			c.Set(own.Field("value"), manifest.CopyValue(shared))
		}
	}
	a.writeInto(c, group.Overrides())
}
