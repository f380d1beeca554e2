package models

import (
	"cmp"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// secretWriters has, for each kind that writes a Secret, the field that names it. Without that field it has the object's own name.
var secretWriters = map[string]string{
	"/Secret":                                  "metadata name",
	"bitnami.com/SealedSecret":                 "spec template metadata name",
	"cert-manager.io/Certificate":              "spec secretName",
	"external-secrets.io/ExternalSecret":       "spec target name",
	"onepassword.com/OnePasswordItem":          "metadata name",
	"secrets.hashicorp.com/VaultDynamicSecret": "spec destination name",
	"secrets.hashicorp.com/VaultPKISecret":     "spec destination name",
	"secrets.hashicorp.com/VaultStaticSecret":  "spec destination name",
}

// ownSecretSuffixes follow a Cluster's name in those of the Secrets that Cluster API and the Supervisor find by name.
var ownSecretSuffixes = []string{
	"-ca", "-encryption", "-etcd", "-kubeconfig", "-proxy", "-sa", "-ssh", "-ssh-password", "-ssh-password-hashed",
	"-user-trusted-ca-secret",
}

// fieldsBesideContent change neither a Secret's name nor what it holds.
var fieldsBesideContent = []string{"metadata labels", "metadata annotations argocd.argoproj.io/sync-wave", "spec refreshInterval"}

func kindOf(o *manifest.Object) string { return o.Group() + "/" + o.GetKind() }

// secretsWrittenBy are the names that either side of an object may give its Secret. There is none for another kind.
func secretsWrittenBy(object *change.Object) (names []string) {
	for _, o := range []*manifest.Object{object.Before.Object, object.After.Object} {
		if o == nil {
			continue
		}
		if field, writesSecret := secretWriters[kindOf(o)]; writesSecret {
			names = append(names, o.GetName(), cmp.Or(o.Text(manifest.At(strings.Fields(field)...)), o.GetName()))
		}
	}
	return slices.Compact(names)
}

// claimSecrets knows who reads a Secret: the Clusters that name it, and Argo CD.
func claimSecrets(c *change.Change) (claims Claims) {
	for object := range change.Each[*change.Object](c) {
		names := secretsWrittenBy(object)
		if len(names) == 0 {
			continue
		}
		if registersDestination(object.Before.Object) || registersDestination(object.After.Object) {
			claims.claimDestination(c, object)
			continue
		}

		users := slices.DeleteFunc(slices.Clone(object.Clusters), func(one *change.Cluster) bool {
			return !slices.ContainsFunc(names, func(name string) bool { return usesSecret(one, name) })
		})
		keepsContent := !object.ComesOrGoes() && changesOnly(object, fieldsBesideContent...)
		if len(users) == 0 || keepsContent {
			claims.harmless(object, "no Cluster reads what differs")
			claims.affect(object, c.DeliveredWith(object.Latest()), ledger.Note, object.Sentence(), "")
			continue
		}
		text := object.Sentence() + ", which the Cluster uses; whether that replaces nodes is not documented"
		claims.affect(object, users, cluster.Unknown, text, readByHand)
		for _, user := range users {
			claims.warnOfRenewedCA(object, user.Latest().Object)
		}
	}
	return claims
}

func usesSecret(one *change.Cluster, name string) bool {
	suffix, startsWithItsName := strings.CutPrefix(name, one.Subject.Name)
	isOwn := startsWithItsName && slices.Contains(ownSecretSuffixes, suffix)
	return isOwn || slices.ContainsFunc([]*manifest.Object{one.Before.Object, one.After.Object, one.Live}, func(o *manifest.Object) bool {
		if o == nil {
			return false
		}
		lists := []manifest.Path{cluster.Spec}
		if c, hasTopology := cluster.From(o); hasTopology {
			lists = c.VariableLists()
		}
		return slices.ContainsFunc(lists, func(list manifest.Path) bool { return holdsText(o.Get(list), name) })
	})
}

// registersDestination reports whether an object gives the Secret that registers a cluster with Argo CD. It may be nil.
func registersDestination(o *manifest.Object) bool {
	if o == nil {
		return false
	}
	return slices.ContainsFunc([]string{"metadata", "spec template metadata", "spec target template metadata", "spec destination"},
		func(parent string) bool {
			return o.Text(manifest.At(strings.Fields(parent)...).Field("labels", "argocd.argoproj.io/secret-type")) == "cluster"
		})
}

// claimDestination is for a cluster Secret, which a live generator reads, and by which a destination's name finds its address.
func (claims *Claims) claimDestination(c *change.Change, object *change.Object) {
	claims.harmless(object, "the sets and Applications that use it have their own entries")
	for _, set := range c.After.Nodes {
		// With other labels, a set that has no Cluster now may lose none either.
		mayHoldClusters := set.ReadsDestinations && len(c.Below(set)) > 0
		if mayHoldClusters || len(set.Gaps.Of(repo.LiveGenerator)) > 0 {
			claims.unknownFor(object, c.Below(set), object.Text+", and a live generator of "+set.Label()+" may select it", readByHand)
		}
	}
	text := object.Sentence() + ", and a set that is not in Git may select it"
	claims.affect(object, c.WithoutApplication(), cluster.Unknown, text, readByHand)
	if object.Before.Object == nil {
		return
	}

	old := argocd.DestinationOf(object.Before.Object)
	name, server := old.Name, old.Server
	if object.After.Object != nil {
		if current := argocd.DestinationOf(object.After.Object); current.Name == name && current.Server == server && server != "" {
			return
		}
	}
	for _, one := range c.Clusters {
		isThere := slices.Contains([]string{name, argocd.ServerName(server)}, one.Subject.Supervisor)
		// A Secret that is sealed, or comes from a vault, does not tell which destination it is.
		mayBeThere := isThere || name+server == ""
		if one.Subject.Supervisor != "" && mayBeThere {
			claims.affectOne(object, one, cluster.Unknown, object.Sentence()+", which may say where its destination is", readByHand)
		}
	}
}

// warnOfRenewedCA is for a certificate that changes under a key which the Cluster has trusted before. VKS does not watch the Secret.
func (claims *Claims) warnOfRenewedCA(secret *change.Object, user *manifest.Object) {
	if secret.ComesOrGoes() {
		return
	}
	for _, ca := range (&cluster.Cluster{Object: user}).TrustedCAs() {
		contentIn := func(side delivery.Declared) string {
			return side.Text(manifest.At("data", ca.Key)) + side.Text(manifest.At("stringData", ca.Key))
		}
		if old := contentIn(secret.Before); ca.Secret == secret.Subject.Name && old != "" && old != contentIn(secret.After) {
			claims.Warnings.Add(report.Warning, report.TrustedCA, user, ca.Path,
				"the CA "+ca.Key+" changes in "+secret.Subject.String()+", which VKS does not watch, so running nodes keep the old one",
				"put the new certificate under a new key, and name that key in the Cluster")
		}
	}
}
