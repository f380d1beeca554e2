package yamlsplice

import (
	"slices"
	"strings"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

func (e *editor) editFlowMembers(node *kyaml.Node, members []member, leading []manifest.Value) {
	first := members[0].from
	separator, indent := ", ", ""
	multiline := e.startsLine(first)
	if multiline {
		indent = e.indentation(first)
		separator = ",\n" + indent
	}
	spell := func(values []manifest.Value) string {
		spelled := make([]string, len(values))
		for i, value := range values {
			if node.Kind == kyaml.MappingNode {
				spelled[i] = e.flowEntries(value, indent, multiline)
			} else {
				spelled[i] = e.flowValue(value, indent, multiline, quotingOf(node))
			}
		}
		return strings.Join(spelled, separator)
	}
	if len(leading) > 0 {
		e.splice(first, first, spell(leading)+separator)
	}
	if e.hasCommentBetween(members) {
		for i, m := range members {
			e.editCommented(m, spell(m.added), i == 0)
		}
		return
	}
	kept := false
	for i, m := range members {
		switch {
		case len(m.added) > 0 && m.drop:
			e.splice(m.from, m.to, spell(m.added))
		case len(m.added) > 0:
			e.splice(m.to, m.to, separator+spell(m.added))
		case m.drop && kept:
			e.splice(members[i-1].to, m.to, "")
		case m.drop && i+1 < len(members):
			e.splice(m.from, members[i+1].from, "")
		}
		kept = kept || !m.drop || len(m.added) > 0
	}
}

func (e *editor) hasCommentBetween(members []member) bool {
	return slices.ContainsFunc(members, func(m member) bool {
		_, rest := e.afterComma(m.to)
		return e.at(rest) == '#' || e.headStart(m.from) < e.lineStart(m.from)
	})
}

// afterComma passes the spaces and the comma that follow a member on its line.
func (s *source) afterComma(offset int) (hasComma bool, rest int) {
	for ; ; offset++ {
		switch r := s.at(offset); {
		case r == ',' && !hasComma:
			hasComma = true
		case r != ' ' && r != '\t':
			return hasComma, offset
		}
	}
}

// editCommented edits one member of a flow collection by lines. That is YAML and not JSON, so a last comma may stay.
func (e *editor) editCommented(m member, added string, isFirst bool) {
	hasComma, rest := e.afterComma(m.to)
	endsLine := e.at(rest) == '#' || isBreak(e.at(rest))
	if hasComma && added != "" {
		added += ","
	}
	dropsLineEnd := m.drop && endsLine
	switch end := e.lineEnd(m.to); {
	case dropsLineEnd && e.startsLine(m.from) && added == "":
		e.splice(e.headStart(m.from), e.nextLine(end), "")
	case dropsLineEnd && isFirst, dropsLineEnd && e.startsLine(m.from):
		e.splice(e.headStart(m.from), e.lineStart(m.from), "")
		e.splice(m.from, end, added)
	case m.drop:
		e.splice(m.from, rest, strings.TrimLeft(added+" ", " "))
	case added != "" && endsLine:
		if !hasComma {
			e.splice(m.to, m.to, ",")
		}
		e.splice(end, end, "\n"+strings.Repeat(" ", e.column(m.from))+added)
	case added != "":
		e.splice(m.to, m.to, ", "+strings.TrimSuffix(added, ","))
	}
}
