package repo

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/filetree"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// configure tells each Application of argocd-cm: those among the paths, or else those that are written in its repository.
func (c *collector) configure() {
	collected := delivery.Select(c.tree.Deliveries, argocd.IsConfigMap)
	installs := map[*Repo]argocd.Install{}
	for _, node := range c.tree.Nodes {
		if node.IsSet() {
			continue
		}
		if _, known := installs[node.repo]; !known {
			installs[node.repo] = c.readInstall(node.repo, collected)
		}
		install := installs[node.repo]
		install.Spellings = node.App.Install.Spellings
		node.App.Install = install
	}
}

func (c *collector) addSettingsGap(kind GapKind, cause error) {
	c.tree.Gaps = append(c.tree.Gaps, Gap{Kind: kind, Cause: cause, Key: "argocd-cm", Matters: true})
}

func (c *collector) readInstall(repo *Repo, configMaps []*manifest.Object) argocd.Install {
	if name := c.Project.ArgoCD.Settings; name != "" {
		content, err := c.Project.File(name).ReadText()
		objects, parseErr := parseObjects(nil, "", content)
		configMaps = slices.DeleteFunc(objects, func(o *manifest.Object) bool { return !argocd.IsConfigMap(o) })
		if len(configMaps) == 0 {
			c.addSettingsGap(Broken, cmp.Or(err, parseErr, fmt.Errorf("%s: holds no ConfigMap argocd-cm", c.Project.Path(name))))
		}
	}
	if len(configMaps) == 0 && !c.walked[repo.root.Key()] {
		configMaps = c.configMapsIn(repo.root, argocd.SettingsName)
	}
	if live := c.tree.Running.ConfigMap(argocd.SettingsName); live != nil && len(configMaps) == 0 {
		configMaps = []*manifest.Object{live}
	}
	install := argocd.Install{Version: c.Version}
	for _, configMap := range configMaps {
		var err error
		if install, err = install.With(configMap); err != nil {
			c.addSettingsGap(Doubtful, err)
		}
	}
	return install
}

// configMapsIn finds the ConfigMaps of one name that are written anywhere in a repository.
func (s Scope) configMapsIn(root filetree.Path, name string) (found []*manifest.Object) {
	if !root.IsInRepository() {
		return nil
	}
	for input := range s.filesBelow(root, name) {
		// What does not parse is a template, or no manifest.
		objects, _ := parseObjects(nil, "", input.Content)
		isAnother := func(o *manifest.Object) bool { return !o.Is("", "ConfigMap") || o.GetName() != name }
		found = append(found, slices.DeleteFunc(objects, isAnother)...)
	}
	return found
}
