package yamlsplice

import (
	"slices"
	"strings"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// member is one entry of a mapping or one item of a sequence.
type member struct {
	from, to int
	drop     bool
	// added goes after this member: mappings of one key, or items.
	added []manifest.Value
	// comments are those of a dropped member, which move to where its values go.
	comments []comment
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
				entry.comments = commentsIn(string(e.text[e.headStart(entry.from):e.lineEnd(entry.to)]), key, value, nil)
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
			after := last
			if kin := kinOf(name, node); kin >= 0 {
				after = kin
			}
			members[after].added = append(members[after].added, map[string]any{name: intended[name]})
		}
	}
	e.editMembers(at, members, nil)
}

// kinOf finds the entry that a new key extends or shortens, as classRef does class, or is -1.
func kinOf(name string, mapping *kyaml.Node) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i].Value
		extendsKey := key != "" && strings.HasPrefix(name, key)
		if extendsKey || strings.HasSuffix(strings.ToLower(key), strings.ToLower(name)) {
			return i / 2
		}
	}
	return -1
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
	if !flow && manifest.ControlLine.MatchString(string(e.text[min(at.after, members[0].from):members[len(old)-1].to])) &&
		len(old) != len(intended) {
		e.refuse(node, "template actions decide which items this list has")
	}
	var leading []manifest.Value
	next := 0
	for i := range old {
		match := counterpart(old[i], old[i+1:], intended[next:])
		if match < 0 {
			members[i].drop = true
			if nameOf(old[i]) != "" && !flow {
				members[i].comments = commentsIn(
					string(e.text[e.headStart(members[i].from):e.lineEnd(members[i].to)]),
					nil,
					node.Content[i],
					nil,
				)
			}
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
	name := nameOf(item)
	isNamesake := func(other any) bool { return nameOf(other) == name }
	if name != "" && len(candidates) > 0 && isNamesake(candidates[0]) && !slices.ContainsFunc(later, isNamesake) {
		return 0
	}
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
	if subject := subjectOf(item); subject != "" && name != "" {
		return slices.IndexFunc(candidates, func(candidate any) bool { return subjectOf(candidate) == subject })
	}
	if len(candidates) == 0 {
		return -1
	}
	score := likeness(item, candidates[0])
	laterItemFitsBetter := slices.ContainsFunc(later, func(other any) bool { return likeness(other, candidates[0]) > score }) &&
		len(later) >= len(candidates)
	if score == 0 || laterItemFitsBetter {
		return -1
	}
	return 0
}

func nameOf(item manifest.Value) string { return manifest.New(item, "").Text(manifest.At("name")) }

// subjectOf is what a variable or a Key=value item is about. Another key makes it another item, which takes over no comment.
func subjectOf(item manifest.Value) string {
	if _, isVariable := manifest.At("value").Lookup(item); isVariable {
		return nameOf(item)
	}
	text, _ := item.(string)
	key, _, isAssignment := strings.Cut(text, "=")
	if !isAssignment {
		return ""
	} else if strings.Contains(key, " ") {
		return text
	}
	return key
}

func likeness(a, b manifest.Value) int {
	first, isMapping := a.(map[string]any)
	second, bothMappings := b.(map[string]any)
	if isMapping != bothMappings || subjectOf(a) != subjectOf(b) {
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
	for _, m := range members {
		for _, c := range m.comments {
			c.collection = at.node
			e.moving = append(e.moving, c)
		}
	}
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
			e.splice(e.headStart(m.from), e.lineStart(m.from), "")
			e.addBlock(m.from, end, "", spell(added[0]), pad, at.node)
			added, vacant = added[1:], false
		case vacant && i+1 < len(members):
			e.splice(m.from, members[i+1].from, "")
		default:
			e.splice(e.lineEnd(e.lineAbove(e.headStart(m.from))), end, "")
			if e.lineStart(m.from) == 0 {
				e.splice(0, e.nextLine(end), "")
			}
		}
		for _, value := range added {
			e.addBlock(end, end, "\n"+pad, spell(value), pad, at.node)
		}
	}
}

func (e *editor) gapAfterDash(sequence *kyaml.Node, first member) int {
	if gap := e.start(sequence.Content[0]) - first.from; gap >= 2 && e.lineStart(first.from) == e.lineStart(first.from+gap) {
		return gap
	}
	return 2
}
