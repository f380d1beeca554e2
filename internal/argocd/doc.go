// Package argocd is an Application's settings, and what Argo CD makes of them. The packages below it
// hold the rest of what Argo CD does, by version: rendering, ApplicationSets, the diff, and the plugin.
// This group imports only vks and base, and only its package diff links Argo CD's own code.
package argocd
