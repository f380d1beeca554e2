package plan

import (
	"path"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// proseExtensions are of files that may quote a Cluster, and that nothing applies.
var proseExtensions = []string{".adoc", ".html", ".markdown", ".md", ".mdx", ".rst", ".txt"}

// compareFiles enters each file that differs.
func (c *comparison) compareFiles() {
	for _, change := range c.Changes {
		if model, why := c.claimFile(change); model != Nobody {
			c.record(model, cluster.None, change.Name, why)
		} else {
			c.Findings = append(c.Findings, report.Finding{
				Rule:     report.NotChecked,
				Severity: report.Unknown,
				File:     c.After.Join(change.Name).String(),
				Message:  why,
				Fix:      readByHand,
				Binding:  change.Before + " " + change.After,
			})
		}
	}
}

func (c *comparison) claimFile(change repo.Change) (claimant Model, why string) {
	old, current := c.BaseProject, c.Project
	readsOtherwise := old.ArgoCD.Version != current.ArgoCD.Version || old.ArgoCD.Settings != current.ArgoCD.Settings ||
		!slices.Equal(old.Repositories, current.Repositories)
	switch {
	case change.Name == config.FileName && old.Has(config.FileName) && readsOtherwise:
		return Nobody, "its key argocd or repositories changes how the files are read, and this plan still reads them as the base says"
	case change.Name == config.FileName || path.Ext(change.Name) == ".snapshot":
		return HarmlessThings, "changes; it can add a finding, and lowers no effect"
	case c.Head.Reads(change.Name) || c.Base.Reads(change.Name):
		return Rendering, "changes; what is rendered from it has its own entries"
	case c.Head.IsBehindPin(change.Name):
		return Rendering, "changes behind a pinned revision, and reaches nothing yet"
	case change.IsExcluded:
		return HarmlessThings, "changes; both revisions exclude it, and no source reads it"
	case slices.Contains(proseExtensions, path.Ext(change.Name)) || !c.ShowsOurs(change.Name):
		return HarmlessThings, "changes; no source reads it, and it declares no Cluster or Application"
	}
	return Nobody, "it changes and shows a Cluster or an Application, and no Application that was read renders it"
}
