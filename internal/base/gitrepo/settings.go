package gitrepo

import (
	"slices"
	"strings"
)

// settings are Git's configuration, in the order in which it is read.
type settings []setting

type setting struct{ key, value string }

func (c *Clone) readSettings() settings { return parseSettings(c.ask("config", "--list", "--null")) }

func parseSettings(listing string) (all settings) {
	for _, entry := range fields(listing) {
		key, value, _ := strings.Cut(entry, "\n")
		all = append(all, setting{key, value})
	}
	return all
}

// value is the last one of a key, or "".
func (s settings) value(key string) string {
	for _, one := range slices.Backward(s) {
		if one.key == key {
			return one.value
		}
	}
	return ""
}

// subsections returns each NAME for which SECTION.NAME.VARIABLE is set.
func (s settings) subsections(section, variable string) (names []string) {
	for _, one := range s {
		rest, isInSection := strings.CutPrefix(one.key, section+".")
		if name, isVariable := strings.CutSuffix(rest, "."+variable); isInSection && isVariable && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// withoutPrograms are the options with which git starts none of the user's filters and merge drivers.
// A repository's .gitattributes chooses among those, so its author would choose what runs.
func (s settings) withoutPrograms() []string {
	options := []string{"-c", "merge.renormalize=false", "-c", "merge.default=text"}
	for _, one := range s {
		switch {
		case strings.HasPrefix(one.key, "filter."):
			// An empty value turns a command off, and is false for filter.NAME.required.
			options = append(options, "-c", one.key+"=")
		case strings.HasPrefix(one.key, "merge.") && strings.HasSuffix(one.key, ".driver"):
			options = append(options, "-c", one.key+"=exit 1")
		}
	}
	return options
}

// WithoutPrograms is for a caller that runs git itself in the Clone's directory, or in a new repository below it.
func (c *Clone) WithoutPrograms() []string { return c.settings().withoutPrograms() }

// Remotes returns the addresses of the clone's remotes.
func (c *Clone) Remotes() (addresses []string) {
	for _, one := range c.settings() {
		if strings.HasPrefix(one.key, "remote.") && strings.HasSuffix(one.key, ".url") {
			addresses = append(addresses, one.value)
		}
	}
	return addresses
}
