package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/vks/addon"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// addonCheck is the checking of Git's add-on objects against the Clusters of Git and of the Supervisor.
type addonCheck struct {
	findings *report.Findings
	set      addon.Set
	// clusters are by namespace. labels are theirs, in the same order.
	clusters map[string][]*cluster.Cluster
	labels   map[string][]map[string]string
}

// checkAddons finds the add-on objects that VKS passes over in silence.
func (c *fleetCheck) checkAddons() {
	declared := delivery.Select(c.Deliveries, addon.IsAddon)
	if len(declared) == 0 {
		return
	}
	a := addonCheck{
		&c.findings,
		addon.NewSet(slices.Concat(c.State.Addons(), declared)),
		map[string][]*cluster.Cluster{},
		map[string][]map[string]string{},
	}
	c.findings.AddFault(report.Error, report.AddonInvalid, errors.Join(a.set.Faults...), "correct it")
	inGit := map[string]bool{}
	for _, o := range c.Outcomes {
		inGit[o.Declared().QualifiedName()] = true
		a.add(o.After())
	}
	for _, one := range c.unnamedClusters() {
		inGit[one.QualifiedName()] = true
		a.add(&cluster.Cluster{Object: one.Object})
	}
	for _, live := range c.State.Clusters() {
		if !inGit[live.QualifiedName()] {
			a.add(live)
		}
	}

	isBound := map[string]bool{}
	for namespace, clusters := range a.clusters {
		for i, one := range clusters {
			for _, installed := range a.set.On(namespace, one.GetName(), a.labels[namespace][i]) {
				if installed.Config != nil {
					isBound[installed.Config.Title()] = true
				}
				if installed.Install != nil {
					isBound[installed.Install.Title()] = true
				}
			}
		}
	}
	for _, o := range declared {
		// Where no Cluster of its namespace is in sight, nothing can be said.
		if !isBound[o.Title()] && len(a.clusters[o.GetNamespace()]) > 0 {
			a.reportUnbound(o, c.State.CoversClusters(o.GetNamespace()))
		}
	}
}

// unnamedClusters are those of the deliveries that the paths leave out. They have no outcome, and add-ons bind to them all the same.
func (c *fleetCheck) unnamedClusters() []delivery.Declared {
	// Listing copies every Cluster, and most runs leave out none.
	if !slices.ContainsFunc(c.Deliveries, func(d delivery.Delivery) bool { return len(d.UnnamedClusters) > 0 }) {
		return nil
	}
	all := delivery.UniqueObjects(c.Deliveries, nil, cluster.IsVKSCluster)
	return slices.DeleteFunc(all, func(one delivery.Declared) bool { return one.Delivery.IsAskedFor(one.Object) })
}

func (a addonCheck) add(c *cluster.Cluster) {
	a.clusters[c.GetNamespace()] = append(a.clusters[c.GetNamespace()], c)
	a.labels[c.GetNamespace()] = append(a.labels[c.GetNamespace()], c.AllLabels())
}

func (a addonCheck) reportUnbound(o *manifest.Object, seesAll bool) {
	namespace := o.GetNamespace()
	var names, rightNames []string
	for _, one := range a.clusters[namespace] {
		names = append(names, one.GetName())
	}
	among := ""
	if !seesAll {
		among = " among those in Git"
	}
	warn := func(message, fix, misspelled string, candidates []string) {
		if nearest := manifest.Nearest(misspelled, candidates); nearest != "" && nearest != misspelled {
			fix = "did you mean " + nearest + "?"
		}
		a.findings.Add(report.Warning, report.AddonUnbound, o, nil, message, fix)
	}
	switch config, owner := addon.PackageConfigOf(o), o.Text(manifest.At("spec", "clusterName")); {
	case o.GetKind() == addon.KindInstall:
		install, err := addon.ParseInstall(o)
		if err == nil && !slices.ContainsFunc(a.labels[namespace], install.Selects) {
			wanted := append(install.NamedClusters(), "")
			warn(
				"its selectors match no Cluster"+among+", so it installs nothing",
				"correct the selector, or label a Cluster",
				wanted[0],
				names,
			)
		}
	case config != nil && config.Suffix != "":
		for _, name := range names {
			rightNames = append(rightNames, name+config.Suffix)
		}
		warn("its name binds it to no Cluster"+among+", so VKS ignores it", "name it CLUSTER"+config.Suffix, o.GetName(), rightNames)
	case o.GetKind() == addon.KindConfig && owner != "":
		warn("spec.clusterName names no Cluster"+among, "correct it", owner, names)
	case o.GetKind() == addon.KindConfig:
		for _, install := range a.set.Installs(namespace) {
			for _, name := range names {
				rightNames = append(rightNames, install.ConfigName(name))
			}
		}
		const message = "its name binds it to no add-on of a Cluster%s, so VKS skips it and the add-on runs on its defaults"
		warn(
			fmt.Sprintf(message, among),
			"name it CLUSTER-ADDON, after an AddonInstall that selects the Cluster",
			o.GetName(),
			rightNames,
		)
	}
}

// checkAddonsOnUpgrade finds the add-ons that hold up a new version.
func (s clusterCheck) checkAddonsOnUpgrade() {
	if condition := s.Live().Condition("AddonsReconciled"); condition.IsFalse() {
		s.add(report.Error, report.AddonBlocksUpgrade, cluster.VersionPath,
			"the Supervisor denies an upgrade while AddonsReconciled is false ("+condition.Reason+")",
			"cure the add-on that `"+s.State().Kubectl("describe", "cluster", s.Live().Object)+"` names in that condition")
	}
	live := s.State().Addons()
	version, err := semver.NewVersion(strings.SplitN(string(s.To().Version), "+", 2)[0])
	if len(live) == 0 || err != nil {
		return
	}
	set := addon.NewSet(slices.Concat(live, s.Delivery().Select(addon.IsAddon)))
	for name, installed := range set.On(s.After().GetNamespace(), s.After().GetName(), s.After().AllLabels()) {
		if installed.Install == nil {
			continue
		}
		pinned, _ := s.State().Find(addon.APIGroup, addon.KindRelease, "", installed.Install.PinnedRelease())
		if pinned == nil {
			continue
		}
		supported := pinned.Text(manifest.At("spec", "kubernetesVersionConstraints"))
		if constraint, err := semver.NewConstraint(supported); err == nil && !constraint.Check(version) {
			s.add(report.Error, report.AddonBlocksUpgrade, cluster.VersionPath,
				fmt.Sprintf("the add-on %s is pinned to a release that supports only Kubernetes %s", name, supported),
				"move "+installed.Install.Title()+" to a newer release first, or remove its releaseFilter")
		}
	}
}

// checkPinnedPackages is for a new version, with which the Supervisor raises the packages of the live ClusterBootstrap.
func (s clusterCheck) checkPinnedPackages() {
	for _, bootstrap := range s.Delivery().Select(addon.IsBootstrap) {
		packages, _ := addon.PackagesOf(bootstrap)
		at := slices.IndexFunc(packages, addon.Package.IsPinned)
		if at >= 0 && bootstrap.GetName() == s.Declared().GetName() {
			const message = "%s pins %s; the upgrade raises that, and each later sync of the older one is denied (inferred)"
			s.add(report.Warning, report.BootstrapPinsPackage, cluster.VersionPath, fmt.Sprintf(message, bootstrap.Title(), packages[at].RefName),
				"write the new release's package into its refName, in the same change")
		}
	}
}

// checkIgnoredConfiguration finds what Git configures beside the Cluster, and its version no longer reads.
func (s clusterCheck) checkIgnoredConfiguration() {
	const earliest = 35
	minor := s.Applied().Version().Minor()
	if minor < earliest {
		return
	}
	for _, o := range s.Delivery().Objects {
		config := addon.PackageConfigOf(o)
		if config != nil && o.GetName() == s.Declared().GetName()+config.Suffix && minor >= config.IgnoredFrom {
			s.add(report.Warning, report.AddonConfigIgnored, cluster.VersionPath,
				fmt.Sprintf("from Kubernetes 1.%d, VKS no longer reads %s", config.IgnoredFrom, o.Title()),
				"put its settings into an AddonConfig, and remove it from Git")
		}
	}
}
