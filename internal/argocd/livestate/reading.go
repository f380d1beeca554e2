package livestate

import (
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// OtherNamespaces is among a Reading's Forbidden where the Applications of only one namespace could be listed.
const OtherNamespaces = "Application outside one namespace"

// Reading is Argo CD's objects as its cluster has them, credentials included.
type Reading struct {
	Record
	Objects []*manifest.Object
	// Forbidden are the kinds that the account may not read.
	Forbidden []string
}

// State indexes the reading. file is the name that it has in messages.
func (r Reading) State(file string) (*State, error) {
	state, err := New(file, r.Objects)
	if err == nil {
		state.Record = r.Record
	}
	return state, err
}

// LossesSince says what an earlier snapshot knows and this reading, whose state is given, does not.
func (r Reading) LossesSince(now, earlier *State) (losses []string) {
	if earlier.Server != "" && earlier.Server != r.Server {
		return []string{fmt.Sprintf("it is of %s, and this is %s", earlier.Server, r.Server)}
	}
	if len(now.Applications) == 0 && len(earlier.Applications) > 0 {
		return []string{"it would lose every Application"}
	}
	namespaces := map[string]bool{}
	for _, app := range now.Applications {
		namespaces[app.GetNamespace()] = true
	}
	has := map[string]bool{
		OtherNamespaces:  slices.ContainsFunc(earlier.Applications, func(app *Application) bool { return !namespaces[app.GetNamespace()] }),
		"ApplicationSet": slices.ContainsFunc(earlier.Applications, func(app *Application) bool { return app.GetKind() == "ApplicationSet" }),
		"AppProject":     len(earlier.Projects) > 0,
		"ConfigMap":      len(earlier.configMaps) > len(now.configMaps),
		"Secret":         earlier.HasDestinations || len(earlier.Destinations) > 0,
		"StatefulSet":    earlier.Version != "",
	}
	for _, kind := range r.Forbidden {
		if has[kind] {
			losses = append(losses, "it would lose "+kind+" (forbidden)")
		}
	}
	return losses
}
