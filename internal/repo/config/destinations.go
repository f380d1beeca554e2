package config

import (
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// Supervisor returns the entry of a destination.
func (p Project) Supervisor(destination string) (SupervisorConfig, bool) {
	for _, s := range p.Supervisors {
		if isSameDestination(s.Destination, destination) {
			return s, true
		}
	}
	return SupervisorConfig{}, false
}

func isSameDestination(a, b string) bool {
	bothAreInCluster := argocd.IsInCluster(a) && argocd.IsInCluster(b)
	return bothAreInCluster || argocd.ServerName(a) == argocd.ServerName(b)
}

// SupervisorFor returns the entry that serves a destination, or the zero value. A loose file has "", and gets the only one.
func (p Project) SupervisorFor(destination string) SupervisorConfig {
	if destination == "" && len(p.Supervisors) == 1 {
		return p.Supervisors[0]
	}
	entry, _ := p.Supervisor(destination)
	return entry
}

// RulesOut reports whether the project shows that a destination is no Supervisor.
// An address that it does not list may be that of a Supervisor which it lists by name.
func (p Project) RulesOut(destination string) bool {
	if _, isListed := p.Supervisor(destination); isListed || len(p.Supervisors) == 0 || isOpen(destination) {
		return false
	}
	isListedByName := func(s SupervisorConfig) bool { return !isAddress(s.Destination) && !argocd.IsInCluster(s.Destination) }
	return !isAddress(destination) || argocd.IsInCluster(destination) || !slices.ContainsFunc(p.Supervisors, isListedByName)
}

// MayReachClusters is false for an Application whose destination is known to be neither a Supervisor nor Argo CD's own namespace.
func (p Project) MayReachClusters(app argocd.Application) bool {
	return app.DeliversToArgoCD() || !p.RulesOut(app.Server())
}

// MayBeSame errs towards yes: a name and an address may stand for one server, and a loose file may go to any.
func (p Project) MayBeSame(a, b string) bool {
	if isOpen(a) || isOpen(b) || isSameDestination(a, b) {
		return true
	}
	_, isAListed := p.Supervisor(a)
	_, isBListed := p.Supervisor(b)
	bothAreListed := isAListed && isBListed
	return isAddress(a) != isAddress(b) && !bothAreListed && p.RulesOut(a) == p.RulesOut(b)
}

// isOpen reports whether Git does not tell a destination.
func isOpen(destination string) bool {
	return destination == "" || manifest.Placeholder.MatchString(destination)
}

func isAddress(destination string) bool { return strings.Contains(destination, "://") }
