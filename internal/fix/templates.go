package fix

import (
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/normalize"
)

var (
	clusterKindLine = regexp.MustCompile(`^kind:\s*["']?Cluster["']?\s*(#.*)?\s*$`)
	metadataLine    = regexp.MustCompile(`^metadata:\s*$`)
	annotationsLine = regexp.MustCompile(`^(\s+)annotations:\s*$`)
	optionsLine     = regexp.MustCompile(`^(\s+["']?argocd\.argoproj\.io/sync-options["']?:\s*["']?)([\w=, ]*\w)`)
	fieldLine       = regexp.MustCompile(`^( *)[\w"']`)
)

// templateCandidates edits a Helm template, which is not YAML, as lines. Only a rendering shows whether that was right.
func (f *fixer) templateCandidates(name string, lines []string, respellings []respelling, needsOption bool) (found []candidate) {
	start := 0
	for i, line := range lines {
		if strings.HasPrefix(line, "---") {
			start = i
		}
		if needsOption && clusterKindLine.MatchString(line) {
			found = append(found, f.annotationCandidates(name, lines, start)...)
		}
		for _, one := range respellings {
			if _, holds := one.in(line); holds && !strings.HasPrefix(strings.TrimSpace(line), "#") {
				found = append(found, candidate{file: name, widens: true, onLines: func(lines []string) { lines[i], _ = one.in(lines[i]) }})
			}
		}
	}
	return found
}

// annotationCandidates puts the sync option into the metadata of the document that starts at a line.
func (f *fixer) annotationCandidates(name string, lines []string, start int) []candidate {
	metadata := start + slices.IndexFunc(lines[start:], metadataLine.MatchString)
	if metadata < start {
		return nil
	}
	edit := func(at int, text string) []candidate {
		return []candidate{{file: name, onLines: func(lines []string) { lines[at] = text }}}
	}
	options := func(own string) string {
		return strings.Join(normalize.SyncOptions(cluster.SplitOptions(own), f.options.Protect), ",")
	}
	indent, annotations := "", -1
	for i := metadata + 1; i < len(lines); i++ {
		field := fieldLine.FindStringSubmatch(lines[i])
		if field != nil && field[1] == "" {
			break
		}
		if match := optionsLine.FindStringSubmatch(lines[i]); match != nil {
			return edit(i, match[1]+options(match[2])+lines[i][len(match[0]):])
		}
		if field != nil && indent == "" {
			indent = field[1]
		}
		if annotationsLine.MatchString(lines[i]) {
			annotations = i
		}
	}
	end := lines[metadata][len(strings.TrimRight(lines[metadata], "\r\n")):]
	entry := indent + indent + cluster.AnnotationSyncOptions + ": " + options("") + end
	if annotations >= 0 {
		return edit(annotations, lines[annotations]+entry)
	}
	return edit(metadata, lines[metadata]+indent+"annotations:"+end+entry)
}
