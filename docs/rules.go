// Package docs gives the program the page of the manual that is also its source of help on rules.
package docs

import _ "embed"

// Rules is docs/rules.md. Each rule has a third-level heading, and under it a summary in italics.
//
//go:embed rules.md
var Rules string
