// Package predict is the one model of what a sync does to a Cluster: the apply, the Supervisor's webhooks,
// and the release that they resolve. Below it, merge is the apply, and kubeclient asks a real Supervisor.
// This group imports argocd, vks and base. It reads no repository.
package predict
