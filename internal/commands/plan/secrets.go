package plan

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// isSecret also takes the kinds from which a controller makes a Secret of the same name.
func isSecret(o *manifest.Object) bool {
	return o.Is("", "Secret") || slices.Contains([]string{"ExternalSecret", "SealedSecret"}, o.GetKind())
}

func (c *comparison) claimSecret(change objectChange, neighbours []delivery.Declared) {
	secret := change.latest()
	what := secret.Title() + " " + change.verb()
	if isDestination(change.old.Object) || isDestination(change.current.Object) {
		c.claimDestination(change)
		return
	}
	users := slices.DeleteFunc(neighbours, func(one delivery.Declared) bool {
		// Cluster API and the Supervisor find a Cluster's own Secrets by their names.
		isOwn := slices.Contains(ownSecretSuffixes, strings.TrimPrefix(secret.GetName(), one.GetName()))
		return !isOwn && !strings.Contains(manifest.Compact(one.Get(cluster.Spec)), manifest.Compact(secret.GetName()))
	})
	c.bearOn(users, reason{cluster.Unknown, what + ", which the Cluster uses; whether that replaces nodes is not documented"})
	c.tieTo(users, change.old.Object, change.current.Object)
	for _, user := range users {
		c.checkRenewedCA(change, user)
	}
	if len(users) == 0 {
		c.record(HarmlessThings, cluster.None, secret.Title(), change.verb()+", and no Cluster uses it")
		c.noteOn(c.after.clustersOf[c.holderOf(secret)], what)
	}
}

var ownSecretSuffixes = []string{
	"-ca", "-encryption", "-etcd", "-kubeconfig", "-proxy", "-sa", "-ssh", "-ssh-password", "-ssh-password-hashed",
	"-user-trusted-ca-secret",
}

// isDestination reports whether the object is a Secret that registers a cluster with Argo CD. It may be nil.
func isDestination(o *manifest.Object) bool {
	return o != nil && strings.Contains(manifest.Compact(o.Content()), `"argocd.argoproj.io/secret-type":"cluster"`)
}

// claimDestination is for a cluster Secret, which a live generator reads, and by which a destination's name finds its address.
func (c *comparison) claimDestination(change objectChange) {
	secret := change.latest()
	what := secret.Title() + " " + change.verb()
	c.record(Rendering, cluster.None, secret.Title(), change.verb()+"; the sets and Applications that use it have their own entries")
	for _, gap := range c.Head.Gaps.Of(repo.LiveGenerator) {
		c.unknown(gap.Node.Written, what+", and a live generator of this set may select it")
		c.Findings.Last().Binding = fingerprint(change.old.Object, change.current.Object)
	}
	if change.old.Object == nil {
		return
	}
	name, server := destinationOf(change.old.Object)
	if change.current.Object != nil {
		if newName, newServer := destinationOf(change.current.Object); newName == name && newServer == server {
			return
		}
	}
	for _, one := range c.after.clusters {
		if one.Delivery.App != nil && slices.Contains([]string{name, argocd.ServerName(server)}, one.Delivery.Server()) {
			c.bearOn([]delivery.Declared{one}, reason{cluster.Unknown, what + ", which says where its destination is"})
		}
	}
}

func destinationOf(secret *manifest.Object) (name, server string) {
	read := func(key string) string {
		decoded, _ := base64.StdEncoding.DecodeString(secret.Text(manifest.At("data", key)))
		return cmp.Or(secret.Text(manifest.At("stringData", key)), string(decoded))
	}
	return read("name"), read("server")
}

// checkRenewedCA warns of a certificate that changes under a key which the Cluster has trusted before. VKS does not watch the
// Secret.
func (c *comparison) checkRenewedCA(change objectChange, user delivery.Declared) {
	if change.old.Object == nil || change.current.Object == nil {
		return
	}
	for _, ca := range (&cluster.Cluster{Object: user.Object}).TrustedCAs() {
		contentIn := func(secret delivery.Declared) string {
			return secret.Text(manifest.At("data", ca.Key)) + secret.Text(manifest.At("stringData", ca.Key))
		}
		if ca.Secret == change.current.GetName() && contentIn(change.old) != "" && contentIn(change.old) != contentIn(change.current) {
			c.Findings.Add(report.Warning, report.TrustedCA, user.Object, ca.Path,
				"the CA "+ca.Key+" changes in "+change.current.Title()+", which VKS does not watch, so running nodes keep the old one",
				"put the new certificate under a new key, and name that key in the Cluster")
		}
	}
}
