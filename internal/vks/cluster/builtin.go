package cluster

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/release"
)

// Builtin is the part of Cluster API's builtin variables that the Cluster's spec tells, at a version.
// The class may be nil.
func (g Group) Builtin(class *Class, at release.Version) manifest.Value {
	c := g.cluster
	o := manifest.New(map[string]any{}, "")
	set := func(words string, value manifest.Value) {
		if !manifest.IsEmpty(value) {
			o.Set(manifest.At(strings.Fields(words)...), value)
		}
	}
	version := string(at)
	set("cluster name", c.GetName())
	set("cluster namespace", c.GetNamespace())
	set("cluster metadata labels", c.Get(Labels))
	set("cluster metadata annotations", c.Get(Annotations))
	set("cluster topology version", version)
	set("cluster topology class", c.Class().Name)
	set("cluster topology classRef name", c.Class().Name)
	set("cluster network serviceDomain", c.Get(Network.Field("serviceDomain")))
	set("cluster network services", c.Get(ServiceRanges))
	set("cluster network pods", c.Get(PodRanges))
	set("cluster topology classNamespace", cmp.Or(c.Class().Namespace, c.GetNamespace()))
	set("cluster topology classRef namespace", cmp.Or(c.Class().Namespace, c.GetNamespace()))
	set("cluster network ipFamily", ipFamily(slices.Concat(c.Texts(PodRanges), c.Texts(ServiceRanges))))
	own := "controlPlane "
	if !g.IsControlPlane() {
		own = "machineDeployment "
		set(own+"class", g.Class())
		set(own+"topologyName", g.Name)
	}
	set(own+"name", c.GetName()+"-"+g.Name)
	set(own+"version", version)
	set(own+"replicas", c.Get(g.ReplicasPath()))
	// The group's own labels and annotations win over its class's.
	for _, metadata := range []manifest.Value{class.Inherited(g, "metadata"), c.Get(g.MetadataPath())} {
		for _, entry := range manifest.Diff(nil, metadata) {
			o.Set(slices.Concat(manifest.At(strings.TrimSpace(own), "metadata"), entry.Path), entry.New)
		}
	}
	return o.Object
}

func ipFamily(ranges []string) string {
	isV6 := func(block string) bool { return strings.Contains(block, ":") }
	switch {
	case !slices.ContainsFunc(ranges, isV6):
		return "IPv4"
	case len(slices.DeleteFunc(ranges, isV6)) == 0:
		return "IPv6"
	}
	return "DualStack"
}

var (
	builtinReference = regexp.MustCompile(`\bbuiltin\b[\w.]*`)
	// suppliedBuiltin matches what Builtin gives. A name that Cluster API generates is only ever the same on both sides.
	suppliedBuiltin = regexp.MustCompile(
		`^builtin\.(cluster\.(name|namespace|metadata|topology|network)|` +
			`(controlPlane|machineDeployment)(\.(name|version|replicas|metadata|class|topologyName)|$)|machinePool)\b`,
	)
)

// UnsuppliedBuiltin names a builtin variable that the text of a patch reads and that Builtin lacks, or is "".
func UnsuppliedBuiltin(text string) string {
	for _, reference := range builtinReference.FindAllString(text, -1) {
		if !suppliedBuiltin.MatchString(reference) {
			return reference
		}
	}
	return ""
}
