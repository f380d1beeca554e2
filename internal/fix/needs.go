package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/cluster"
	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/yamledit"
)

// need is one field of one object that is not yet as it should be.
type need struct {
	object *manifest.Object
	manifest.Change
}

func (n need) key() string { return n.object.Identity() + " " + n.Path.String() }

func (n need) isSelector() bool {
	return len(n.Path) > 0 && n.Path[len(n.Path)-1].Field == cluster.AnnotationOSSelector
}

// differences compares a rendering with the wanted objects. A lost or added object is a need with no path.
func differences(have, want []*manifest.Object) []need {
	wanted := map[string]*manifest.Object{}
	for _, o := range want {
		wanted[o.Identity()] = o
	}
	var needs []need
	for _, o := range have {
		target := wanted[o.Identity()]
		if target == nil || len(have) != len(want) {
			return []need{{object: o}}
		}
		for _, change := range manifest.Diff(o.Object, target.Object) {
			if cluster.Describe(change.Path).Writer != cluster.Server {
				needs = append(needs, need{o, change})
			}
		}
	}
	if len(have) == 0 && len(want) > 0 {
		return []need{{object: want[0]}}
	}
	return needs
}

// giveUp reports what cannot be written. The Application's own sync option does as
// well as the Cluster's, so only a pin or a wish for protection is a fault.
func (f *fixer) giveUp(source string, needs []need) error {
	if len(needs) == 0 {
		return nil
	}
	if f.options.Protect || slices.ContainsFunc(needs, need.isSelector) {
		return byHand(source+": no edit of a file's text renders the wanted result", needs)
	}
	f.Notes = append(f.Notes, needs[0].object.Errorf(nil, "the sync option has no place in the source's files; `vks-cmp patch` sets it on the Application").Error())
	return nil
}

func byHand(cause string, needs []need) error {
	var snippets strings.Builder
	for i := 0; i < len(needs); {
		object, fields := needs[i].object, manifest.New(map[string]any{}, "")
		for ; i < len(needs) && needs[i].object == object; i++ {
			fields.Set(needs[i].Path, needs[i].New)
		}
		snippets.WriteString("\n# in " + object.Title() + "\n" + yamledit.Snippet(fields.Object))
	}
	return fmt.Errorf("%s; nothing is edited. Set these fields by hand:\n%s", cause, &snippets)
}
