package release_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

// catalog reads lines of a release's version and its images, each as name/os/version/library.
func catalog(t *testing.T, lines ...string) *release.Catalog {
	t.Helper()
	var text strings.Builder
	for _, line := range lines {
		words := strings.Fields(line)
		var listed []string
		for _, image := range words[1:] {
			parts := strings.Split(image, "/")
			listed = append(listed, "{name: "+parts[0]+"}")
			fmt.Fprintf(
				&text,
				"---\napiVersion: run.tanzu.vmware.com/v1alpha3\nkind: OSImage\nmetadata: {name: %s, labels: {name: %[1]s, content-library: %s}}\n"+
					"spec: {kubernetesVersion: %s, os: {name: %s, version: '%s'}}\n",
				parts[0],
				parts[3],
				release.Version(words[0]).Kubernetes(),
				parts[1],
				parts[2],
			)
		}
		fmt.Fprintf(
			&text,
			"---\napiVersion: kubernetes.vmware.com/v1alpha1\nkind: KubernetesRelease\nmetadata: {name: %s}\nspec: {version: %s, osImages: [%s]}\n",
			release.Version(words[0]).Name(),
			words[0],
			strings.Join(listed, ", "),
		)
	}
	return release.NewCatalog(Objects(t, text.String()))
}

func selector(t *testing.T, text string) release.Selector {
	t.Helper()
	parsed, err := release.ParseSelector(text)
	Must(t, err)
	return parsed
}

func resolve(c *release.Catalog, version string, s release.Selector, recorded string) string {
	resolution, denials := c.Resolve(release.Query{
		Version:  release.ParseVersion(version),
		Groups:   []release.Group{{Selector: s}},
		Recorded: recorded,
	})
	if resolution == nil {
		return string(denials[0].Reason.Rule())
	}
	return resolution.Images[0].Name
}

func TestResolve(t *testing.T) {
	c := catalog(t,
		"v1.3.0+vmware.1-vkr.1 old/photon/4/a",
		"v1.33.1+vmware.1-vkr.1 one/photon/5/a",
		"v1.33.1+vmware.1-vkr.9 nine/photon/5/a jammy/ubuntu/22.04/a",
		"v1.33.1+vmware.1-vkr.10 ten/photon/5/a",
		"v1.34.0+vmware.1-vkr.1 u1/ubuntu/22.04/a u2/ubuntu/24.04/a",
	)
	for _, test := range [][4]string{
		{"v1.33", "os-name=photon", "", "ten"},
		{"1.33.1---vmware.1-vkr.1", "os-name=photon", "", "one"},
		{"v1.3", "", "", "old"},
		{"v1.33", "os-name=ubuntu", "", "jammy"},
		{"v1.33", "os-name=photon", "v1.33.1---vmware.1-vkr.9", "nine"},
		{"v1", "os-name=ubuntu", "", "image-ambiguous"},
		{"v1.34", "name=jammy", "", "image-pinned"},
		{"v1.34", "os-name=photon", "", "image-missing"},
		{"v1.35", "", "", "release-not-found"},
	} {
		if got := resolve(c, test[0], selector(t, test[1]), test[2]); got != test[3] {
			t.Errorf("%q: got %s", test, got)
		}
	}
}

func TestWidenAddsATermOnlyWhereNeeded(t *testing.T) {
	c := catalog(t, "v1.33.1+vmware.1-vkr.1 x/ubuntu/22.04/cl-1 w/ubuntu/22.04/cl-2 z/photon/5/cl-1")
	for pin, want := range map[string]string{
		"name=w": "os-name=ubuntu,os-version=22.04,content-library=cl-2",
		"name=z": "os-name=photon,os-version=5",
	} {
		widened, err := c.Widen(release.Pin{Selector: selector(t, pin), Version: "v1.33"})
		Must(t, err)
		Equal(t, widened.String(), want)
	}
}

func TestWideningNeverChangesTheImage(t *testing.T) {
	widenings := 0
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var lines, images, versions []string
		for i := range 1 + random.IntN(4) {
			version := fmt.Sprintf("v1.33.%d+vmware.1-vkr.%d", random.IntN(2), i)
			line := version
			for range 1 + random.IntN(3) {
				images, versions = append(images, fmt.Sprint("vmi-", len(images))), append(versions, version)
				line += fmt.Sprintf(
					" %s/%s/cl-%d",
					images[len(images)-1],
					[]string{"photon/5", "ubuntu/22.04", "ubuntu/24.04"}[random.IntN(3)],
					random.IntN(2),
				)
			}
			lines = append(lines, line)
		}
		c := catalog(t, lines...)
		for i, image := range images {
			for _, version := range []string{"v1.33", string(release.Version(versions[i]).Kubernetes()), versions[i]} {
				widened, err := c.Widen(release.Pin{Selector: selector(t, "name="+image), Version: release.Version(version)})
				if stays := new(release.PinStays); errors.As(err, &stays) {
					continue
				}
				if widenings++; err != nil || len(widened.Pins()) > 0 || resolve(c, version, widened, "") != image {
					t.Fatalf("seed %d: %s at %s became %q (%v) in %q", seed, image, version, widened, err, lines)
				}
			}
		}
	}
	Equal(t, widenings > 1000, true)
}

func TestOnlyOneSpellingSurvivesAdmission(t *testing.T) {
	spellings := []string{
		"v1.33.6---vmware.1-fips-vkr.2",
		"v1.35.5+vmware.1-vkr.1",
		"v1.33.6+vmware.1-fips",
		"v1.33",
		"v1.33.6",
		"v1.33.6---vmware.1-fips",
	}
	Equal(t, slices.DeleteFunc(spellings, func(s string) bool { return !release.SurvivesAdmission(s) }), []string{"v1.33.6+vmware.1-fips"})
}
