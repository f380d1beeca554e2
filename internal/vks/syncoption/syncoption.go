// Package syncoption is Argo CD's sync and compare options, and what they do to a Cluster.
// It stands apart from package argocd, since the sidecar needs it and links no Argo CD.
package syncoption

import (
	"slices"
	"strings"
)

// Sync options.
const (
	ServerSideApply   = "ServerSideApply=true"
	NoServerSideApply = "ServerSideApply=false"
	NoMigration       = "ClientSideApplyMigration=false"
	RespectIgnores    = "RespectIgnoreDifferences=true"
	Replace           = "Replace=true"
	Force             = "Force=true"
)

// Compare options.
const (
	ServerSideDiff   = "ServerSideDiff=true"
	NoServerSideDiff = "ServerSideDiff=false"
	IncludeWebhooks  = "IncludeMutationWebhook=true"
)

// Set returns options with option in the place of any other value of its key, or at the end.
func Set(options []string, option string) []string {
	key, _, _ := strings.Cut(option, "=")
	var out []string
	for _, existing := range append(slices.Clone(options), option) {
		if strings.HasPrefix(existing, key+"=") {
			existing = option
		}
		if existing != option || !slices.Contains(out, option) {
			out = append(out, existing)
		}
	}
	return out
}

// Hazard says why a sync option must not reach a Cluster, or is "".
func Hazard(option string) string {
	switch option {
	case Replace:
		return "replaces the whole Cluster, which drops the variables that the Supervisor wrote and replaces its nodes"
	case Force:
		return "deletes the Cluster and creates it again when an apply fails"
	case NoServerSideApply:
		return "applies client-side, which drops the variables that the Supervisor wrote and replaces its nodes"
	}
	return ""
}

// Split reads one of Argo CD's comma-separated annotations.
func Split(annotation string) []string {
	var options []string
	for option := range strings.SplitSeq(annotation, ",") {
		if option = strings.TrimSpace(option); option != "" {
			options = append(options, option)
		}
	}
	return options
}

// The actions against which an object can be guarded.
const (
	Prune  = "Prune"
	Delete = "Delete"
)

// Value returns that of the first option with this key, or "".
func Value(options []string, key string) string {
	for _, option := range options {
		if value, found := strings.CutPrefix(option, key+"="); found {
			return value
		}
	}
	return ""
}

// HookHazard says why a Cluster must not be a hook.
const HookHazard = "makes it a hook, which Argo CD deletes and creates again at each sync"

// Without returns a copy of options that lacks the unwanted ones.
func Without(options []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(options), func(option string) bool { return slices.Contains(unwanted, option) })
}
