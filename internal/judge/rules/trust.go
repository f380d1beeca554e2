package rules

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/base/report"
)

// checkTrust holds each trusted CA against its Secret, where Git has that too.
func (c *fleetCheck) checkTrust() {
	secrets := map[string]*manifest.Object{}
	for _, secret := range delivery.Select(c.Deliveries, func(o *manifest.Object) bool { return o.Is("", "Secret") }) {
		secrets[secret.QualifiedName()] = secret
	}
	if len(secrets) == 0 {
		return
	}
	for _, o := range c.Outcomes {
		for _, ca := range o.Declared().TrustedCAs() {
			secret := secrets[manifest.JoinName(o.Declared().GetNamespace(), ca.Secret)]
			if secret == nil {
				continue
			}
			plain, encoded := manifest.At("stringData", ca.Key), manifest.At("data", ca.Key)
			decoded, _ := base64.StdEncoding.DecodeString(secret.Text(encoded))
			switch {
			case !secret.Has(plain) && !secret.Has(encoded):
				c.findings.Add(
					report.Warning,
					report.TrustedCA,
					o.Declared().Object,
					ca.Path,
					fmt.Sprintf("it trusts the CA %s, and %s has no such key", ca.Key, secret.Title()),
					"add the key, or correct the name",
				)
			case strings.Contains(cmp.Or(secret.Text(plain), string(decoded)), "-----BEGIN"):
				c.findings.Add(
					report.Warning,
					report.TrustedCA,
					o.Declared().Object,
					ca.Path,
					fmt.Sprintf("the CA %s in %s is encoded once, and VKS decodes it twice", ca.Key, secret.Title()),
					"encode the certificate in base64 once more",
				)
			}
		}
	}
}
