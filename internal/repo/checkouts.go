package repo

import (
	"fmt"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Checkout is a clone of another repository that Applications read.
type Checkout struct{ URL, Dir string }

// ParseCheckout reads URL=DIR.
func ParseCheckout(text string) (Checkout, error) {
	url, dir, _ := strings.Cut(text, "=")
	if url == "" || dir == "" {
		return Checkout{}, fmt.Errorf("--checkout %s: write URL=DIR", cluster.RedactText(text))
	}
	if root := filetree.RootOf(dir); root == "" || filetree.KeyOf(root) != filetree.KeyOf(dir) {
		return Checkout{}, fmt.Errorf("--checkout: %s is not the top directory of a Git clone", dir)
	}
	return Checkout{url, dir}, nil
}

// checkoutOf is the clone that the user has given for an address, or nil.
func (r *Repos) checkoutOf(url string) *Repo {
	for _, checkout := range r.Checkouts {
		if repositoryName(checkout.URL) == repositoryName(url) {
			return r.ofClone(r.workspace().cloneAt(filetree.HomeAt(checkout.Dir)))
		}
	}
	return nil
}

// addCheckouts adds the Applications that are written in another repository, and that lead to this one.
func (c *collector) addCheckouts(root filetree.Path) {
	for _, checkout := range c.Checkouts {
		c.home = c.repos.holding(root)
		c.addTrunk(c.repos.checkoutOf(checkout.URL).root, filetree.Path{})
	}
}
