package yamledit

import (
	"slices"
	"strings"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/vks-cmp/vks-cmp/internal/manifest"
)

// member is one entry of a mapping or one item of a sequence.
type member struct {
	from, to int
	drop     bool
	// added goes after this member: mappings of one key, or items.
	added []manifest.Value
}

func (e *editor) editMapping(at slot, old, intended map[string]any) {
	node := at.node
	flow := at.flow || isFlow(node)
	var members []member
	written := map[string]bool{}
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		name := manifest.Unmask(key.Value)
		entry := member{from: e.start(key), to: e.end(value)}
		written[name] = true
		if _, known := old[name]; known {
			if wanted, kept := intended[name]; kept {
				place := slot{node: value, indent: e.column(entry.from), after: min(e.nextToken(e.end(key))+1, len(e.text)), flow: flow}
				if e.at(place.after-1) != ':' && !manifest.Equal(old[name], wanted) {
					e.refuse(key, "a key without a colon cannot be given a value")
				}
				e.edit(place, old[name], wanted)
			} else {
				entry.drop = true
			}
		} else if key.Tag == kyaml.MergeTag {
			e.noteShared(key)
		}
		members = append(members, entry)
	}
	// New keys go before a pasted status, which reads as the end of an object.
	last := len(members) - 1
	if last > 0 && node.Content[2*last].Value == "status" {
		last--
	}
	for _, name := range orderedKeys(intended) {
		if _, had := old[name]; !had && !written[name] {
			members[last].added = append(members[last].added, map[string]any{name: intended[name]})
		}
	}
	e.editMembers(at, members, nil)
}

func (e *editor) editSequence(at slot, old, intended []any) {
	node := at.node
	flow := at.flow || isFlow(node)
	members := make([]member, len(old))
	slots := make([]slot, len(old))
	for i, item := range node.Content {
		members[i] = member{from: e.start(item), to: e.end(item)}
		if !flow {
			if members[i].from = e.content(node); i > 0 {
				members[i].from = e.nextToken(members[i-1].to)
			}
		}
		slots[i] = slot{node: item, indent: e.column(members[i].from), after: members[i].from + 1, item: true, flow: flow}
	}
	if !flow && manifest.ControlLine.MatchString(string(e.text[min(at.after, members[0].from):members[len(old)-1].to])) && len(old) != len(intended) {
		e.refuse(node, "template actions decide which items this list has")
	}
	var leading []manifest.Value
	next := 0
	for i := range old {
		match := counterpart(old[i], old[i+1:], intended[next:])
		if match < 0 {
			members[i].drop = true
			continue
		}
		if inserted := intended[next : next+match]; i == 0 {
			leading = inserted
		} else {
			members[i-1].added = inserted
		}
		e.edit(slots[i], old[i], intended[next+match])
		next += match + 1
	}
	members[len(old)-1].added = intended[next:]
	e.editMembers(at, members, leading)
}

// counterpart finds what an item has become among the candidates, or -1. An item
// that is edited, not replaced, keeps its comments.
func counterpart(item manifest.Value, later, candidates []any) int {
	for i, candidate := range candidates {
		if manifest.Equal(item, candidate) {
			return i
		}
		if slices.ContainsFunc(later, func(other any) bool { return manifest.Equal(other, candidate) }) {
			if i == 0 {
				return -1
			}
			break
		}
	}
	if len(candidates) == 0 {
		return -1
	}
	score := likeness(item, candidates[0])
	if score == 0 || slices.ContainsFunc(later, func(other any) bool { return likeness(other, candidates[0]) > score }) && len(later) >= len(candidates) {
		return -1
	}
	return 0
}

func likeness(a, b manifest.Value) int {
	first, isMapping := a.(map[string]any)
	second, bothMappings := b.(map[string]any)
	if isMapping != bothMappings {
		return 0
	}
	score := 1
	for key, value := range first {
		if manifest.Equal(value, second[key]) {
			score++
		}
	}
	return score
}

func (e *editor) editMembers(at slot, members []member, leading []manifest.Value) {
	if at.flow || isFlow(at.node) {
		e.editFlowMembers(at.node, members, leading)
		return
	}
	indent := e.column(members[0].from)
	pad := strings.Repeat(" ", indent)
	spell := func(value manifest.Value) string {
		if at.node.Kind == kyaml.SequenceNode {
			return e.blockItem(value, indent, e.gapAfterDash(at.node, members[0]), quotingOf(at.node))
		}
		return e.blockMapping(value, indent)
	}
	for _, value := range leading {
		e.splice(members[0].from, members[0].from, spell(value)+"\n"+pad)
	}
	// A first member may share its line with a dash, and then hands that place on.
	vacant := !e.startsLine(members[0].from) && len(leading) == 0
	for i, m := range members {
		end := e.lineEnd(m.to)
		added := m.added
		switch {
		case !m.drop:
			vacant = false
		case len(added) > 0:
			e.splice(m.from, end, spell(added[0]))
			added, vacant = added[1:], false
		case vacant && i+1 < len(members):
			e.splice(m.from, members[i+1].from, "")
		default:
			e.splice(e.lineEnd(e.lineStart(max(e.lineStart(m.from)-1, 0))), end, "")
			if e.lineStart(m.from) == 0 {
				e.splice(0, e.nextLine(end), "")
			}
		}
		for _, value := range added {
			e.splice(end, end, "\n"+pad+spell(value))
		}
	}
}

func (e *editor) gapAfterDash(sequence *kyaml.Node, first member) int {
	if gap := e.start(sequence.Content[0]) - first.from; gap >= 2 && e.lineStart(first.from) == e.lineStart(first.from+gap) {
		return gap
	}
	return 2
}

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

// replace spells a node anew.
func (e *editor) replace(at slot, intended manifest.Value) {
	node := at.node
	from, to := e.content(node), e.end(node)
	_, isScalar := manifest.Scalar(intended)
	text, isText := intended.(string)
	wasBlock := node.Kind != kyaml.ScalarNode && !isFlow(node)
	switch {
	case at.flow:
		gap := ""
		if isVoid(node) && e.at(from-1) == ':' {
			gap = " "
		}
		pretty := e.file.JSON && len(e.lineStarts) > 2
		e.splice(from, to, gap+e.flowValue(intended, e.indentation(from), pretty, node.Style))
	case isText && isBlockScalar(node) && e.replaceBlockScalar(node, text):
	case isScalar || manifest.IsEmpty(intended):
		spelled := e.flowValue(intended, "", false, node.Style)
		if isText {
			spelled = e.scalar(text, node.Style, false)
		}
		if isVoid(node) || wasBlock {
			from, spelled = at.after, " "+spelled
		}
		e.splice(from, max(from, to), spelled)
	case at.item:
		e.splice(at.after, max(at.after, to), e.blockItem(intended, at.indent, 2, 0)[1:])
	default:
		// The rest of the key's line may be a comment, which stays there.
		e.splice(at.after, max(at.after, to), "")
		end := e.lineEnd(max(at.after, to))
		e.splice(end, end, e.blockValue(intended, at.indent))
	}
}

// replaceBlockScalar rewrites the lines under a | or > and reports whether that can spell text.
func (e *editor) replaceBlockScalar(node *kyaml.Node, text string) bool {
	body := strings.TrimRight(text, "\n")
	sameEnding := len(text)-len(body) == len(node.Value)-len(strings.TrimRight(node.Value, "\n"))
	if !sameEnding || body == "" || strings.TrimSpace(node.Value) == "" || node.Style&kyaml.FoldedStyle != 0 && strings.Contains(body, "\n") {
		return false
	}
	header := e.lineEnd(e.content(node))
	firstPrinted := e.skipPrinted(header, "x") - 1
	ownIndent := len(strings.TrimLeft(node.Value, "\n")) - len(strings.TrimLeft(node.Value, "\n "))
	pad := strings.Repeat(" ", max(e.column(firstPrinted)-ownIndent, 0))
	var out strings.Builder
	for line := range strings.SplitSeq(body, "\n") {
		if out.WriteString("\n"); line != "" {
			out.WriteString(pad + line)
		}
	}
	e.splice(header, e.end(node), out.String())
	return true
}
