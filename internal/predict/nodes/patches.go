package nodes

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"

	"github.com/vks-cmp/vks-cmp/internal/base/bounded"
	"github.com/vks-cmp/vks-cmp/internal/base/gotemplate"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// patch is one of a ClusterClass's spec.patches.
type patch struct {
	Name        string
	EnabledIf   string
	External    manifest.Value
	Definitions []struct {
		Selector    selector
		JSONPatches []operation
	}
}

type selector struct {
	Kind           string
	MatchResources struct {
		ControlPlane           bool
		MachineDeploymentClass struct{ Names []string }
	}
}

type operation struct {
	Op, Path  string
	Value     manifest.Value
	ValueFrom struct{ Variable, Template string }
}

// patches are a class's patches, run as Cluster API's inline generator does.
type patches struct {
	class *cluster.Class
	list  []patch
}

// parsedPatches maps a class's object to its *patches. Many Clusters share a class, and its patches are long.
var parsedPatches sync.Map

// patchesOf is nil where the class or its patches are not in the snapshot.
func patchesOf(class *cluster.Class) *patches {
	if class == nil {
		return nil
	}
	if known, isKnown := parsedPatches.Load(class.Object); isKnown {
		return known.(*patches)
	}
	p := &patches{class: class}
	if yaml.Unmarshal([]byte(manifest.Compact(class.Patches())), &p.list) != nil || len(p.list) == 0 {
		p = nil
	}
	parsedPatches.Store(class.Object, p)
	return p
}

// decide reports whether nothing but these patches shapes the nodes.
func (p *patches) decide() bool {
	return p != nil && !slices.ContainsFunc(p.list, func(one patch) bool { return one.External != nil })
}

// run lists the operations on a group's templates, for its variables with edits made.
func (p *patches) run(
	group cluster.Group,
	variables map[string]any,
	edits []variableEdit,
	builtin manifest.Value,
) ([]manifest.Value, error) {
	data := maps.Clone(variables)
	for _, edit := range edits {
		if data[edit.name] = edit.New; edit.New == nil {
			delete(data, edit.name)
		}
	}
	data["builtin"] = builtin
	var results []manifest.Value
	for _, one := range p.list {
		var operations []operation
		for _, definition := range one.Definitions {
			for _, op := range definition.JSONPatches {
				if p.selects(definition.Selector, group) && !cluster.ChangesInPlace(definition.Selector.Kind, op.Path) {
					operations = append(operations, op)
				}
			}
		}
		if name := cluster.UnsuppliedBuiltin(one.EnabledIf + templatesOf(operations)); name != "" && len(operations) > 0 {
			return nil, fmt.Errorf("patch %q reads %s, which only Cluster API knows", one.Name, name)
		}
		if one.isHidden(operations) {
			const text = "the snapshot hides patch %q; keep the class in Git, or run `vks-cmp snapshot --keep %s`"
			return nil, fmt.Errorf(text, one.Name, p.class.GetName())
		}
		values, err := p.evaluate(one.EnabledIf, operations, data)
		if lost := lostVariable(operations, variables, data); lost != "" && len(values) > 0 {
			return nil, fmt.Errorf("patch %q reads the variable %s, which goes; that stops the topology", one.Name, lost)
		}
		if errors.As(err, new(*bounded.UnfinishedError)) {
			return nil, fmt.Errorf("patch %q of %s in %s %w", one.Name, p.class.Title(), p.class.File, err)
		} else if err != nil {
			// The cause may repeat a value.
			return nil, fmt.Errorf("patch %q needs a value that only the Supervisor has, or fails", one.Name)
		}
		if cluster.HasMarker(values) {
			// The hidden texts of two patches look alike.
			results = append(results, one.Name)
		}
		results = append(results, values...)
	}
	return results, nil
}

// isHidden reports whether a snapshot lacks the logic of a patch that has these operations for a group.
func (p patch) isHidden(operations []operation) bool {
	return slices.ContainsFunc(operations, func(op operation) bool {
		return op.ValueFrom.Template == cluster.Marker || cluster.HasMarker(p.EnabledIf)
	})
}

// lostVariable names a variable that an operation reads, and that only the earlier values have. It is "" if there is none.
func lostVariable(operations []operation, before, after map[string]any) string {
	for _, op := range operations {
		if name := op.ValueFrom.Variable; name != "" && lookUp(before, name) != nil && lookUp(after, name) == nil {
			return name
		}
	}
	return ""
}

// templatesOf leaves out valueFrom.variable, which gives the same value on both sides whatever it is.
func templatesOf(operations []operation) (text string) {
	for _, op := range operations {
		text += " " + op.ValueFrom.Template
	}
	return text
}

func (p *patches) evaluate(enabledIf string, operations []operation, data map[string]any) (results []manifest.Value, err error) {
	if enabledIf != "" && len(operations) > 0 {
		if enabled, err := p.render(enabledIf, data); err != nil || enabled != true {
			return nil, err
		}
	}
	for _, op := range operations {
		value := op.Value
		if op.ValueFrom.Template != "" {
			value, err = p.render(op.ValueFrom.Template, data)
		} else if op.ValueFrom.Variable != "" {
			value = lookUp(data, op.ValueFrom.Variable)
		}
		if err != nil {
			return nil, err
		}
		results = append(results, []any{op.Op, op.Path, value})
	}
	return results, nil
}

func (p *patches) selects(s selector, group cluster.Group) bool {
	if kinds := p.class.TemplateKinds(group); len(kinds) > 0 && !slices.Contains(kinds, s.Kind) {
		return false
	}
	if group.IsControlPlane() {
		return s.MatchResources.ControlPlane
	}
	return slices.ContainsFunc(s.MatchResources.MachineDeploymentClass.Names, func(pattern string) bool {
		return cluster.MatchesWord(pattern, group.Class())
	})
}

var patchTemplates *gotemplate.Engine

func init() { patchTemplates = gotemplate.NewEngine("class patches", sprig.HermeticTxtFuncMap) }

func (p *patches) render(text string, data map[string]any) (value manifest.Value, err error) {
	// The limit of time is short enough for an interrupted run to wait for it.
	output, err := patchTemplates.Execute(context.Background(), text, "", data)
	if err != nil {
		return nil, err
	}
	if cluster.HasMarker(text) {
		// Without its own texts the output is no YAML. It still differs wherever the real one does.
		return output, nil
	}
	err = yaml.Unmarshal([]byte(output), &value)
	return value, err
}

var referenceStep = regexp.MustCompile(`[^.\[\]]+`)

// lookUp reads a valueFrom.variable such as a.b[0].c.
func lookUp(value manifest.Value, reference string) manifest.Value {
	for _, step := range referenceStep.FindAllString(reference, -1) {
		items, _ := value.([]any)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(items) {
			value = items[i]
		} else {
			value, _ = manifest.At(step).Lookup(value)
		}
	}
	return value
}
