package yamlsplice

import (
	"regexp"
	"slices"
	"strings"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
)

// headStart is where the comment lines start that stand right above a member, in its column.
// Without any it is the start of the member's line. Those at the margin may be about the whole file.
func (s *source) headStart(offset int) int {
	start, column := s.lineStart(offset), s.column(offset)
	for start > 0 && column > 0 && s.startsLine(offset) {
		above := s.lineAbove(start)
		if len(s.indentation(above)) != column || s.at(above+column) != '#' {
			break
		}
		start = above
	}
	return start
}

// comment is one that a removed block held, and what it stood beside.
type comment struct {
	text    string
	ownLine bool
	// value is the scalar that it is about, if any, and names are the keys above it, the nearest first.
	value string
	names []string
	// collection is the mapping or list that it left.
	collection *kyaml.Node
}

// commentsIn lists the comments of a mapping's entry that go with the text removed.
func commentsIn(removed string, key, value *kyaml.Node, outer []string) (found []comment) {
	about := comment{value: value.Value, names: outer}
	nodes := []*kyaml.Node{value}
	if key != nil {
		about.names, nodes = append([]string{key.Value}, outer...), []*kyaml.Node{key, value}
	}
	for i := 0; i+1 < len(value.Content) && value.Kind == kyaml.MappingNode; i += 2 {
		if value.Content[i].Value == "name" {
			about.value, about.names = value.Content[i+1].Value, append([]string{value.Content[i+1].Value}, about.names...)
		}
	}
	for _, node := range nodes {
		for i, text := range []string{node.LineComment, node.HeadComment, node.FootComment} {
			for line := range strings.Lines(text) {
				about.text, about.ownLine = strings.TrimSpace(line), i > 0
				if about.text != "" && strings.Contains(removed, about.text) {
					found = append(found, about)
				}
			}
		}
	}
	for i, inner := range value.Content {
		if value.Kind == kyaml.SequenceNode {
			found = append(found, commentsIn(removed, nil, inner, about.names)...)
		} else if i%2 == 1 {
			found = append(found, commentsIn(removed, value.Content[i-1], inner, about.names)...)
		}
	}
	return found
}

var notInWord = regexp.MustCompile(`[^a-z0-9]`)

// clues are tests for the scalar that the comment is about, the surest first. They take any spelling of its name.
func (c comment) clues() []func(string) bool {
	word := func(text string) string { return notInWord.ReplaceAllString(strings.ToLower(text), "") }
	const shortest = 4
	isTelling := len(c.value) >= shortest && c.value != "true" && c.value != "false"
	clues := []func(string) bool{
		func(text string) bool { return isTelling && text == c.value },
		func(text string) bool { return isTelling && strings.Contains(text, c.value) },
	}
	for i, name := range c.names {
		clues = append(clues, func(text string) bool {
			a, b := word(name), word(text)
			isGeneric := slices.Contains([]string{"name", "value", "string", "array"}, a) || b == "name"
			// A scalar's key may gain a unit, such as Seconds. A block's key may well start the name of one of its items.
			gainsUnit := i == 0 && c.value != "" && strings.HasPrefix(b, a)
			isAkin := strings.HasSuffix(a, b) || strings.HasSuffix(b, a) || gainsUnit
			isNearlySame := min(len(a), len(b)) >= shortest && isAkin
			isSame := a == b || isNearlySame
			return !isGeneric && isSame
		})
		if i == 0 {
			clues = append(clues, func(text string) bool { return text == c.value && text != "" })
		}
	}
	return clues
}

func scalarsOf(node *kyaml.Node) (scalars []*kyaml.Node) {
	if node.Kind == kyaml.ScalarNode {
		return []*kyaml.Node{node}
	}
	for _, inner := range node.Content {
		scalars = append(scalars, scalarsOf(inner)...)
	}
	return scalars
}

// block is added text, into which the comments of removed text can move. The caller indents its first line by pad.
type block struct {
	// splice indexes the splice that ends with it, and collection is where it was added.
	splice     int
	collection *kyaml.Node
	pad        string
	lines      []string
	above      []string
	scalars    []*kyaml.Node
}

// addBlock splices in a lead and a block.
func (e *editor) addBlock(from, to int, lead, text, pad string, collection *kyaml.Node) {
	var root kyaml.Node
	if kyaml.Unmarshal([]byte(pad+text), &root) != nil {
		e.splice(from, to, lead+text)
		return
	}
	lines := strings.Split(pad+text, "\n")
	e.blocks = append(e.blocks, &block{len(e.splices), collection, pad, lines, make([]string, len(lines)), scalarsOf(&root)})
	e.splice(from, to, lead)
}

// homeOf finds a comment's line: in the collection that it left, or else in the nearest other block.
func (e *editor) homeOf(c comment) (*block, int) {
	distance := func(b *block) int {
		return max(b.collection.Line-c.collection.Line, c.collection.Line-b.collection.Line)
	}
	blocks := slices.SortedStableFunc(slices.Values(e.blocks), func(a, b *block) int { return distance(a) - distance(b) })
	for _, clue := range c.clues() {
		for _, b := range blocks {
			if at := slices.IndexFunc(b.scalars, func(node *kyaml.Node) bool { return clue(node.Value) }); at >= 0 {
				return b, b.scalars[at].Line - 1
			}
		}
	}
	if len(blocks) > 0 && blocks[0].collection == c.collection {
		return blocks[0], 0
	}
	return nil, 0
}

// placeComments ends a document: it puts each removed comment beside its value, and completes the blocks' splices.
func (e *editor) placeComments() {
	for _, c := range e.moving {
		switch b, at := e.homeOf(c); {
		case b == nil:
		case c.ownLine:
			b.above[at] += b.lines[at][:len(b.lines[at])-len(strings.TrimLeft(b.lines[at], " "))] + c.text + "\n"
		default:
			b.lines[at] += " " + c.text
		}
	}
	for _, b := range e.blocks {
		for i := range b.lines {
			b.lines[i] = b.above[i] + b.lines[i]
		}
		own := &e.splices[b.splice]
		own.text += strings.ReplaceAll(strings.TrimPrefix(strings.Join(b.lines, "\n"), b.pad), "\n", e.lineEndAt(own.from))
	}
	e.blocks, e.moving = nil, nil
}
