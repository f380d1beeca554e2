package normalize

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

// warning has no place in its text, which goes into an annotation and must not change when a file moves.
type warning struct {
	path manifest.Path
	text string
}

// pinned is a group whose pin is to be widened.
type pinned struct {
	cluster.Group
	release.Pin
}

func (o Options) pins(c *cluster.Cluster) []pinned {
	recorded := sync.OnceValue(func() []*release.Image {
		if live, _ := o.Snapshot.Cluster(cmp.Or(c.GetNamespace(), o.Namespace), c.GetName()); live != nil {
			return append(live.RecordedImages(), c.RecordedImages()...)
		}
		return c.RecordedImages()
	})
	var pins []pinned
	for _, group := range c.Groups() {
		selector, _ := group.OwnSelector()
		if len(selector.Pins()) == 0 || group.KeepsImage() {
			continue
		}
		pins = append(pins, pinned{group, release.Pin{Selector: selector, Version: c.Version(), Recorded: recorded(), OS: o.OS}})
	}
	return pins
}

// CheckOS refuses --os where it would have to describe more than one image.
func (o Options) CheckOS(clusters []*cluster.Cluster) error {
	described := ""
	for _, c := range clusters {
		for _, pin := range o.pins(c) {
			images := pin.Pin.Selector.Pins()
			if o.OS.IsZero() || len(images) > 1 || o.Snapshot.Catalog().Pinned(pin.Pin) != nil {
				continue
			}
			if described = cmp.Or(described, images[0]); described != images[0] {
				return c.Errorf(
					pin.SelectorPath(),
					"--os can describe one image, and meets different pins (%s and %s); give a snapshot instead",
					described,
					images[0],
				)
			}
		}
	}
	return nil
}

func (o Options) widen(c *cluster.Cluster) (warnings []warning, err error) {
	var faults []error
	for _, pin := range o.pins(c) {
		path, stays := pin.SelectorPath(), new(release.PinStays)
		switch widened, err := o.Snapshot.Catalog().Widen(pin.Pin); {
		case err == nil:
			c.Set(path, widened.String())
		case errors.As(err, &stays) && !o.Strict:
			warnings = append(
				warnings,
				warning{path, fmt.Sprintf("%s: the pin %s stays, and will block an upgrade: %s", pin.Title(), pin.Pin.Selector, stays)},
			)
		default:
			faults = append(faults, c.Errorf(path, "%s: the pin %s cannot be widened: %v", pin.Title(), pin.Pin.Selector, err))
		}
	}
	return warnings, errors.Join(faults...)
}
