package models

import (
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/syncoption"
)

// claimProtection tells of each Cluster that loses its guard against a deletion. It claims no difference, since any
// of several may cause that: the Cluster's annotation, its Application's options, or a parameter of the plugin.
func claimProtection(c *change.Change) (claims Claims) {
	for _, one := range c.Clusters {
		if !one.Stays() {
			continue
		}
		if one.Before.Delivery.Seal != nil && one.After.Delivery.Seal == nil {
			const cause = "it loses its seal, so the plugin no longer holds back what nobody has approved"
			claims.affectOne(nil, one, ledger.Unprotect, cause, "")
		}
		var lost []string
		for _, action := range []string{syncoption.Prune, syncoption.Delete} {
			if was := guardOf(one.Before, action); was != "" && guardOf(one.After, action) == "" {
				lost = append(lost, action+"="+was)
			}
		}
		if len(lost) > 0 {
			claims.add(nil, ledger.Entry{
				Subject: one.Subject,
				Effect:  ledger.Unprotect,
				Cause:   "it loses " + strings.Join(lost, " and ") + ", so a later slip can delete it without a confirmation",
				Clue:    change.Clue{Cluster: one, Edit: manifest.Change{Path: cluster.Annotations.Field(cluster.AnnotationSyncOptions)}},
			})
		}
	}
	return claims
}

// claimRefusals blocks wherever the plugin would refuse a sealed Cluster.
func claimRefusals(c *change.Change) (claims Claims) {
	for refusal := range change.Each[*change.Refusal](c) {
		entry := ledger.Entry{Subject: refusal.Subject, Effect: ledger.Seal, Cure: refusal.Cure}
		entry.Cause = "the plugin would refuse it: " + refusal.Text
		for _, one := range refusal.Clusters {
			entry.Clue.Cluster = one
		}
		claims.add(refusal, entry)
	}
	return claims
}

func guardOf(o delivery.Declared, action string) string {
	if o.Delivery.App == nil {
		return argocd.Application{Object: manifest.New(nil, "")}.Guard(action, o.Object)
	}
	return o.Delivery.App.Guard(action, o.Object)
}
