// Package untranslated keeps kubectl, which Argo CD links, from unpacking its
// translations at start-up: a third of a short run, for help texts that nobody sees.
// Go initialises ready packages in the order of their import paths, so this one
// runs before kubectl's commands as long as it imports nothing else.
package untranslated

import "k8s.io/kubectl/pkg/util/i18n"

func init() { _ = i18n.SetLoadTranslationsFunc(func() error { return nil }) }
