package models

import (
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/judge/ledger"
	"github.com/vks-cmp/vks-cmp/internal/repo"
	"github.com/vks-cmp/vks-cmp/internal/repo/config"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// inertFiles are prose, pictures, and the settings of CI and editors. Nothing applies them unless a source reads them.
var inertFiles = []string{
	"**/*.{adoc,html,markdown,md,mdx,pdf,rst,txt}",
	"**/*.{drawio,gif,jpeg,jpg,png,svg}",
	"**/{CODEOWNERS,LICENSE,NOTICE,OWNERS,README,.editorconfig,.gitignore,.gitkeep,.keep}",
	"{.circleci,.devcontainer,.gitea,.github,.gitlab,.idea,.vscode,.vks-cmp}",
	"{.gitlab-ci.yml,.pre-commit-config.yaml,Jenkinsfile,azure-pipelines.yml,bitbucket-pipelines.yml}",
	"{.markdownlint,.prettier,.renovaterc,.yamllint,renovate.json}*",
}

// claimFiles finds a changed file harmless only if something else speaks for it, or no untraced route can read it.
func claimFiles(c *change.Change) (claims Claims) {
	open := slices.DeleteFunc(slices.Clone(c.Untraced), func(route *change.Route) bool { return !route.MayReadAnything })
	readBy := map[*change.Route][]*change.File{}
	for file := range change.Each[*change.File](c) {
		name, readers := file.Subject.Name, file.Readers
		switch {
		case len(readers) > 0:
		case file.IsInput:
			claims.harmless(file, "what is rendered from it has its own entries")
		case file.IsBehindPin && len(open) == 0:
			claims.harmless(file, "it is read at a pinned revision, and reaches nothing yet")
		case name == config.FileName || file.IsSnapshot:
			claims.harmless(file, "it can add a finding, and lowers no effect")
		case file.IsExcluded:
			claims.harmless(file, "both revisions exclude it, and no source reads it")
		case config.Matches(inertFiles, name):
			claims.harmless(file, "it is prose or a setting of another tool, and no source reads it")
		case len(open) > 0:
			readers = open
		case repo.IsJsonnet(name) && !file.IsRemoved():
			claims.unknown(file, "it "+file.Text+", and no known Application runs it", change.CureOfMissingApplication+"; or exclude it")
		default:
			claims.harmless(file, "no source reads it, and every route is traced")
		}
		for _, route := range readers {
			readBy[route] = append(readBy[route], file)
		}
	}
	for _, route := range c.Untraced {
		claims.leaveToRoute(route, readBy[route])
	}
	return claims
}

// leaveToRoute makes the files that an untraced route may read unknown for its Clusters, with one entry for all of them.
func (c *Claims) leaveToRoute(route *change.Route, files []*change.File) {
	if len(files) == 0 {
		return
	}
	text := files[0].Sentence()
	if len(files) > 1 {
		text += " with " + report.Plural(len(files)-1, "more file")
	}
	var hashes []any
	for _, file := range files {
		c.Claimed = append(c.Claimed, file)
		hashes = append(hashes, file.Subject.Name, file.Hashes)
	}

	var own Claims
	if len(route.Clusters) > 0 {
		own.affect(files[0], route.Clusters, cluster.Unknown, text+", and may reach it: "+route.Why, route.Cure)
	} else {
		own.unknown(files[0], text+", and may reach "+route.Subject.String()+": "+route.Why, route.Cure)
	}
	for _, entry := range own.Entries {
		entry.Basis = change.Hash(hashes)
		c.Entries = append(c.Entries, entry)
	}
}

// harmlessSettings are the keys of the project file that can only add a finding, since a change is judged by the base's.
var harmlessSettings = []string{
	"accept", "argocd.context", "argocd.pluginGitCredentials", "argocd.snapshot", "exclude", "maxRolling", "stages", "supervisors",
}

func claimSettings(c *change.Change) (claims Claims) {
	for setting := range change.Each[*change.Setting](c) {
		switch {
		case setting.Acceptance != nil:
			claims.add(setting, ledger.Entry{
				Subject: change.Subject{Name: setting.Acceptance.Title()},
				Effect:  ledger.Accept,
				Cause:   "the change accepts this finding from now on: " + setting.Acceptance.Reason,
			})
		case slices.Contains(harmlessSettings, setting.Key):
			claims.harmless(setting, "that lowers no effect of this change")
		case !c.HadProjectFile():
			claims.harmless(setting, "the project file is new, and this change is read without it")
		default:
			text := "it " + setting.Text + ", which decides how later changes are read; this one is still read as the base says"
			claims.unknown(setting, text, readByHand)
		}
	}
	return claims
}
