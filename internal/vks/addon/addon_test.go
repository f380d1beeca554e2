package addon_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	. "github.com/vks-cmp/vks-cmp/internal/testkit"
	"github.com/vks-cmp/vks-cmp/internal/vks/addon"
)

func object(kind, name, spec string) string {
	return "---\n{apiVersion: addons.kubernetes.vmware.com/v1alpha1, kind: " + kind +
		", metadata: {name: " + name + ", namespace: prod}, spec: {" + spec + "}}\n"
}

// install is an AddonInstall of contour. Each of its entries selects by one set of labels.
func install(labels ...string) string {
	var entries []string
	for _, one := range labels {
		entries = append(entries, "{selector: {matchLabels: {"+one+"}}}")
	}
	return object(addon.KindInstall, "ingress", "addonRef: {name: contour}, clusters: ["+strings.Join(entries, ", ")+"]")
}

func TestTheAddonsOfACluster(t *testing.T) {
	const nameLabel = "cluster.x-k8s.io/cluster-name"
	const antrea = "{apiVersion: cni.tanzu.vmware.com/v1alpha1, kind: AntreaConfig, metadata: {name: payments-antrea-package, " +
		"namespace: prod}}"
	type example struct{ objects, want string }
	Table(t, map[string]example{
		"no selector takes all":           {install(), "contour"},
		"a label":                         {install("tier: gold"), "contour"},
		"another label":                   {install("tier: silver"), ""},
		"its name":                        {install(nameLabel + ": payments"), "contour"},
		"another name":                    {install(nameLabel + ": orders"), ""},
		"another name, or a label":        {install(nameLabel+": orders", "tier: gold"), "contour"},
		"another namespace":               {Replace(t, install(), "prod", "dev"), ""},
		"the later of two counts":         {install() + install("tier: silver"), ""},
		"a configuration by its name":     {install() + object(addon.KindConfig, "payments-contour", ""), "contour with payments-contour"},
		"another Cluster's configuration": {install() + object(addon.KindConfig, "orders-contour", ""), "contour"},
		"a built-in add-on":               {object(addon.KindConfig, "payments-cilium", ""), "cilium with payments-cilium"},
		"a package's configuration":       {antrea, "antrea with payments-antrea-package"},
	}, func(t *testing.T, test example) {
		set := addon.NewSet(Objects(t, test.objects))
		Must(t, errors.Join(set.Faults...))
		var found []string
		for name, installed := range set.On("prod", "payments", map[string]string{"tier": "gold", nameLabel: "payments"}) {
			if installed.Config != nil {
				name += " with " + installed.Config.GetName()
			}
			found = append(found, name)
		}
		slices.Sort(found)
		Equal(t, strings.Join(found, ", "), test.want)
	})
}

func TestAMalformedInstallIsAFaultAndTheOthersStay(t *testing.T) {
	type example struct{ spec, fault string }
	Table(t, map[string]example{
		"no add-on":           {"clusters: []", "names no add-on"},
		"a number as a label": {"addonRef: {name: a}, clusters: [{selector: {matchLabels: {tier: 1}}}]", "whose values are text"},
		"an unknown operator": {
			spec:  "addonRef: {name: a}, clusters: [{selector: {matchExpressions: [{key: a, operator: Like}]}}]",
			fault: "a selector is not valid",
		},
	}, func(t *testing.T, test example) {
		set := addon.NewSet(Objects(t, install()+object(addon.KindInstall, "broken", test.spec)))
		Fails(t, errors.Join(set.Faults...), test.fault)
		Equal(t, len(set.Installs("prod")), 1)
	})
}
