package snapshot

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// ComponentChange is a part of a release whose version differs in another. From or To is "" where only one release has it.
type ComponentChange struct {
	Name string `json:"name"`
	From string `json:"from"`
	To   string `json:"to"`
}

// packageName is such as antrea.tanzu.vmware.com.2.1.0+vmware.1-tkg.1.
var packageName = regexp.MustCompile(`^([^.]+)\.(?:[a-z][^.]*\.)*(v?\d.*)$`)

// ComponentChanges compares two releases, by their names. It is empty where the snapshot lacks either.
func (s *Snapshot) ComponentChanges(from, to string) (changes []ComponentChange) {
	before, after := s.componentsOf(from), s.componentsOf(to)
	if len(before) == 0 || len(after) == 0 {
		return nil
	}
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if before[name] != after[name] {
			changes = append(changes, ComponentChange{name, before[name], after[name]})
		}
	}
	return changes
}

func (s *Snapshot) componentsOf(name string) map[string]string {
	current, _ := s.Find("kubernetes.vmware.com", "KubernetesRelease", "", name)
	legacy, _ := s.Find("run.tanzu.vmware.com", "TanzuKubernetesRelease", "", name)
	found := cmp.Or(current, legacy)
	if found == nil {
		return nil
	}
	versions := map[string]string{}
	kubernetes := manifest.At("spec", "kubernetes")
	for _, key := range manifest.Keys(found.Get(kubernetes)) {
		if tag := found.Text(kubernetes.Field(key, "imageTag")); tag != "" {
			versions[key] = tag
		}
	}
	for _, item := range found.List(manifest.At("spec", "bootstrapPackages")) {
		if parts := packageName.FindStringSubmatch(manifest.New(item, "").Text(manifest.At("name"))); parts != nil {
			versions[parts[1]] = parts[2]
		}
	}
	return versions
}
