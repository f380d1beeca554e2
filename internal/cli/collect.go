package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/vks-cmp/vks-cmp/internal/params"
	"github.com/vks-cmp/vks-cmp/internal/report"
	"github.com/vks-cmp/vks-cmp/internal/workspace"
)

// addQuery gives a command the flags that say how to render its paths.
func addQuery(command *cobra.Command) *workspace.Query {
	query := &workspace.Query{}
	command.Flags().StringVar(&query.Repo, "repo", "", "work tree that holds Applications' sources (default: each file's Git root)")
	query.Values = addParameters(command, func(p params.Parameter) bool {
		return p.Name == "helm-value-files" || p.Name == "helm-parameters" || p.Name == "helm-release-name" || p.Name == params.BuildOptions
	})
	return query
}

func (a *app) complete(query *workspace.Query, paths []string, namespace string) error {
	query.Paths, query.Stdin, query.Namespace = paths, a.Stdin, namespace
	if query.Repo != "" && !workspace.IsDir(query.Repo) {
		return fmt.Errorf("--repo %s is not a directory", query.Repo)
	}
	return query.Values.Validate()
}

// gaps reports what a collection could not read, and returns it as findings, since a
// report must not look complete without it. With nothing read at all there is no report.
func (a *app) gaps(collection workspace.Collection) (findings report.Findings, err error) {
	if len(collection.Faults) > 0 && len(collection.Deliveries) == 0 {
		return nil, errors.Join(collection.Faults...)
	}
	for _, fault := range collection.Faults {
		a.fail(fault)
		findings.AddFault(report.Error, report.Unreadable, fault, "correct it; what it holds was not judged")
	}
	for _, unread := range collection.Unread {
		findings.AddFault(report.Unknown, report.NotChecked, unread, `give the source's repository with --repo, or annotate the Application vks-cmp/managed: "false" if it has no Cluster`)
	}
	return findings, nil
}
