package manifest

import (
	"regexp"
	"strings"
)

// ParseTemplate is Parse for text that may hold unquoted {{placeholders}}, which
// it reads as part of a string, and lines that are one template action, which it
// reads as comments.
func ParseTemplate(name string, data []byte) (*File, error) {
	return NewContent(name, data).ParseTemplate()
}

// ParseTemplate is the function ParseTemplate, for a file that is decoded already.
func (c Content) ParseTemplate() (*File, error) { return c.parseTemplate(true) }

// ParseTemplateValues is ParseTemplate without positions, which is faster. Its file cannot be edited.
func (c Content) ParseTemplateValues() (*File, error) { return c.parseTemplate(false) }

func (c Content) parseTemplate(positions bool) (*File, error) {
	file, err := parse(&File{Content: c}, positions)
	if err == nil || !c.Mentions("{{") {
		return file, err
	}
	return parse(&File{Content: c, template: true}, positions)
}

// Placeholder matches one {{placeholder}} or template action.
var Placeholder = regexp.MustCompile(`\{\{.*?\}\}`)

// ControlLine matches a line that is one template action that prints nothing, such as {{- if .x }}.
var ControlLine = regexp.MustCompile(`(?m)^[ \t]*\{\{-?\s*(if|else|end|range|with|/\*|\$\w+\s*:?=)\W[^{}\n]*\}?\}[ \t\r]*$`)

const (
	// Masks stand one for one for ASCII characters, so that columns stay right.
	firstMask     = '\U000F0000'
	yamlIndicator = "{}[],:#"
)

func maskPlaceholders(text string) string {
	text = ControlLine.ReplaceAllStringFunc(text, func(line string) string {
		return strings.Replace(line, "{{", "#"+string(firstMask), 1)
	})
	return Placeholder.ReplaceAllStringFunc(text, func(placeholder string) string {
		return strings.Map(func(r rune) rune {
			if strings.ContainsRune(yamlIndicator, r) {
				return firstMask + r
			}
			return r
		}, placeholder)
	})
}

// Unmask returns a node's value as the file spells it. Only ParseTemplate's nodes need it.
func Unmask(text string) string {
	return strings.Map(func(r rune) rune {
		if r > firstMask && r < firstMask+0x80 {
			return r - firstMask
		}
		return r
	}, strings.ReplaceAll(text, "#"+string(firstMask), "{{"))
}
