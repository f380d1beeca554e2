package config

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/livestate"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// ArgoCD describes the user's.
type ArgoCD struct {
	Version string `json:"version,omitempty"`
	// Settings is the file that holds argocd-cm.
	Settings string `json:"settings,omitempty"`
	// Context is the kubeconfig's context of the cluster that runs Argo CD.
	Context string `json:"context,omitempty"`
	// Snapshot is the file that tells what it runs.
	Snapshot string `json:"snapshot,omitempty"`
	// PluginGitCredentials is set where the sidecar's plugin.yaml has provideGitCreds.
	PluginGitCredentials bool `json:"pluginGitCredentials,omitempty"`
}

// SnapshotPath is the project's own, or else snapshots/argocd.snapshot. With a context, that counts once it has been written.
func (a ArgoCD) SnapshotPath() string { return cmp.Or(a.Snapshot, "snapshots/argocd.snapshot") }

// Running is what Argo CD runs. It is nil where the project has no snapshot of that.
func (p Project) Running() (*livestate.State, error) {
	if p.running == nil {
		return nil, nil
	}
	return p.running()
}

// WithRunningOf returns the same settings with another project's snapshot of Argo CD.
func (p Project) WithRunningOf(other Project) Project {
	p.running = other.running
	return p
}

// WithRunning returns the same settings with this state of Argo CD, which may be nil.
func (p Project) WithRunning(state *livestate.State) Project {
	p.running = func() (*livestate.State, error) { return state, nil }
	return p
}

// withSnapshotOfArgoCD reads that file when it is first asked for.
func (p Project) withSnapshotOfArgoCD() Project {
	name := p.ArgoCD.SnapshotPath()
	isWritten := p.ArgoCD.Context != "" && p.Has(name)
	if p.ArgoCD.Snapshot == "" && !isWritten {
		return p
	}
	file, exists := p.File(name), p.Has(name)
	p.running = sync.OnceValues(func() (*livestate.State, error) {
		if !exists {
			return nil, fmt.Errorf("%s: no such file, though %s names it for Argo CD; run `vks-cmp snapshot`, or correct the name", file, FileName)
		}
		data, err := file.Read(manifest.MaxSnapshotBytes)
		if err != nil {
			return nil, err
		}
		return livestate.Parse(file.InWorkTree(), data)
	})
	return p
}

// Spellings gives each destination that has both a name and an address the one that the project lists, or else its name.
func (p Project) Spellings(destinations []argocd.Destination) map[string]string {
	spellings := map[string]string{}
	for _, destination := range destinations {
		address := argocd.ServerName(destination.Server)
		spelled := destination.Name
		if _, isListed := p.Supervisor(address); isListed || spelled == "" {
			spelled = address
		}
		_, isListedByName := p.Supervisor(destination.Name)
		if argocd.IsInCluster(address) && !isListedByName {
			spelled = address
		}
		spellings[address], spellings[destination.Name] = spelled, spelled
	}
	delete(spellings, "")
	return spellings
}
