package yamlsplice

import (
	"strings"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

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
	wouldFold := node.Style&kyaml.FoldedStyle != 0 && strings.Contains(body, "\n")
	if !sameEnding || body == "" || strings.TrimSpace(node.Value) == "" || wouldFold {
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
