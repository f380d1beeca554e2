package normalize

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd/pluginspec"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// Protection says how a Cluster or a TKC is kept from being deleted with its file or its Application.
//
// The zero value is the default, which writes Prune=false,Delete=false where the user wrote neither. That holds
// whatever the Application says. `confirm` does not: an object's own option overrules its Application's `false`.
type Protection struct {
	Off bool
	// Confirms writes confirm in the place of false, where the user asks for it or the Application is in sight.
	Confirms bool
	// Never lists the actions for which confirm is known not to hold. They become false, even where the user wrote confirm.
	Never []string
}

// Actions are those against which an object is protected.
var Actions = []string{syncoption.Prune, syncoption.Delete}

func newProtection(values pluginspec.Values) Protection {
	_, isGiven := values[pluginspec.Protect]
	isOn := values.On(pluginspec.Protect)
	return Protection{Off: isGiven && !isOn, Confirms: isOn}
}

// addTo returns an object's sync options with the protection. It never weakens one.
func (p Protection) addTo(options []string) []string {
	for _, action := range Actions {
		switch own := syncoption.Value(options, action); {
		case p.Off || own == "false":
		case slices.Contains(p.Never, action):
			options = syncoption.Set(options, action+"=false")
		case p.Confirms || own == "confirm":
			options = syncoption.Set(options, action+"=confirm")
		default:
			options = syncoption.Set(options, action+"=false")
		}
	}
	return options
}
