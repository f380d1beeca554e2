package repo

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// capabilityUse is a template's use of what Argo CD tells Helm of the destination. Its group is the API that it asks for, if any.
var capabilityUse = regexp.MustCompile(`Capabilities\.(?:APIVersions\.Has\s+"([^"]+)"|APIVersions|KubeVersion)`)

// unanswered lists what the charts of a source ask of their destination, and what neither the source nor a snapshot has told them.
func (c *collector) unanswered(source *Rendered, destination string) (questions []string) {
	if source.Type == render.Directory {
		return nil
	}
	states := func(field string) bool {
		return source.Source.Has(manifest.At("helm", field)) || source.Source.Has(manifest.At("kustomize", field))
	}
	for _, file := range source.inputs.Files() {
		for _, use := range c.capabilityUsesIn(file) {
			switch api := use[1]; {
			case strings.HasSuffix(use[0], "KubeVersion"):
				if !states("kubeVersion") {
					questions = append(questions, "the version of Kubernetes")
				}
			case states("apiVersions"):
			case api == "":
				questions = append(questions, "the APIs that are served")
			case !c.knowsWhetherServed(api, source.Dir, destination):
				questions = append(questions, "the API "+api)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(questions)))
}

// capabilityUsesIn reads each template once, since many Applications share one chart.
func (c *collector) capabilityUsesIn(file filetree.Path) [][]string {
	if ChartOf(file).IsZero() || path.Base(file.Name()) == "NOTES.txt" {
		return nil
	}
	key := file.Root().Join(file.Name())
	if _, isRead := c.capabilityUses[key]; !isRead {
		c.capabilityUses[key] = capabilityUse.FindAllStringSubmatch(textOf(key).Text, -1)
	}
	return c.capabilityUses[key]
}

func (c *collector) knowsWhetherServed(api string, dir filetree.Path, destination string) bool {
	snapshotTells := c.ServedVersions != nil && len(c.ServedVersions(destination)) > 0
	isOfClusterAPI := strings.HasPrefix(api, cluster.APIGroup+"/") && strings.Count(api, "/") == 1
	isAskedOfSnapshot := snapshotTells && isOfClusterAPI
	return isAskedOfSnapshot || slices.Contains(c.apiVersionsFor(dir, destination), api)
}
