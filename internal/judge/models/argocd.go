package models

import (
	"fmt"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/change"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// harmlessKeys has, for each of Argo CD's ConfigMaps, the keys that bear on no route. A * stands for any text.
var harmlessKeys = map[string][]string{
	"argocd-cm": {
		"accounts.*", "additionalUrls", "admin.enabled", "application.links", "dex.config", "exec.*", "extension.*", "ga.*", "help.*",
		"oidc.*", "passwordPattern", "project.links", "resource.customLabels", "resource.customizations.actions.*",
		"resource.customizations.health.*", "resource.customizations.useOpenLibs.*", "resource.links", "server.*", "statusbadge.*",
		"timeout.*", "ui.*", "url", "users.*", "webhook.*",
	},
	"argocd-cmd-params-cm": {
		"*.log.format", "*.log.level", "controller.metrics.*", "controller.operation.processors", "controller.status.processors",
		"dexserver.*", "log.*", "notificationscontroller.*", "otlp.*", "redis.*", "reposerver.parallelism.limit", "server.*",
	},
	"argocd-notifications-cm": {"*"},
	"argocd-rbac-cm":          {"*"},
	// A repository that becomes readable delivers what the base has had approved.
	"argocd-ssh-known-hosts-cm": {"*"},
	"argocd-tls-certs-cm":       {"*"},
}

// harmlessFieldsOfArgoCD has the same for its other objects, as fields.
var harmlessFieldsOfArgoCD = map[string][]string{
	"AppProject": {"spec description", "spec orphanedResources", "spec roles", "metadata finalizers"},
	"ArgoCD":     {"spec banner", "spec monitoring", "spec notifications", "spec rbac", "spec server", "spec sso"},
	"Deployment": {"spec replicas"},
}

// identityFields differ in any object that comes or goes, or only label it.
var identityFields = []string{
	"apiVersion", "kind", "metadata name", "metadata namespace", "metadata labels", "metadata annotations", "status",
}

// isArgoCDs reports whether an object is a part of Argo CD itself, and so stands on every route.
func isArgoCDs(o *manifest.Object) bool {
	partOf, _ := o.Label("app.kubernetes.io/part-of")
	hasItsName := partOf == "argocd" || strings.HasPrefix(o.GetName(), "argocd-")
	switch kindOf(o) {
	case "/ConfigMap":
		isSettings := hasItsName && strings.HasSuffix(o.GetName(), "-cm")
		return isSettings || holdsPlugin(o)
	case "apps/Deployment", "apps/StatefulSet":
		return hasItsName
	case "apiextensions.k8s.io/CustomResourceDefinition":
		return strings.HasSuffix(o.GetName(), ".argoproj.io")
	}
	return argocd.IsProject(o) || o.GetKind() == "ArgoCD" || o.GetKind() == "ConfigManagementPlugin"
}

func holdsPlugin(configMap *manifest.Object) bool {
	return strings.Contains(manifest.Compact(configMap.Get(manifest.At("data"))), "ConfigManagementPlugin")
}

// claimArgoCD knows the settings of Argo CD that change nothing of what it applies.
func claimArgoCD(c *change.Change) (claims Claims) {
	for object := range change.Each[*change.Object](c) {
		if !isArgoCDs(object.Latest().Object) {
			continue
		}
		var unknown []string
		for _, field := range object.Fields {
			// A global project, or an Application that Git lacks, may have those windows too.
			endsUnseenWindow := field.Path.Within(argocd.ProjectWindows) && field.Old != nil && !c.Before.UsesProject(object.Before.Object)
			if endsUnseenWindow || !isHarmlessInArgoCD(object, field.Path) {
				unknown = append(unknown, field.Path[:min(len(field.Path), 2)].String())
			}
		}
		if len(unknown) == 0 {
			claims.harmless(object, "that bears on no route, or has its own entries")
			continue
		}
		const text = "it %s, and may decide what Argo CD renders, compares or deletes: %s"
		claims.unknown(object, fmt.Sprintf(text, object.Text, strings.Join(slices.Compact(unknown), ", ")), readByHand)
	}
	return claims
}

func isHarmlessInArgoCD(object *change.Object, path manifest.Path) bool {
	kind := object.Subject.Kind
	if isWithin(path, identityFields...) || isWithin(path, harmlessFieldsOfArgoCD[kind]...) {
		return true
	}
	if len(path) < 2 {
		return false
	}
	switch parent, key := path[0].Field, path[1].Field; {
	case kind == "ConfigMap" && parent == "data":
		isIt := func(pattern string) bool { return cluster.MatchesWord(pattern, key) }
		return slices.ContainsFunc(harmlessKeys[object.Subject.Name], isIt)
	case kind == "Deployment" || kind == "StatefulSet":
		// A container's requests and limits.
		return slices.Contains(path, manifest.Step{Field: "resources"})
	case kind == "AppProject" && parent == "spec":
		// A change in these is listed as a lifted hold of each Application of the project.
		return path.Within(argocd.ProjectWindows) || slices.Contains(argocd.ProjectPermissions, key)
	}
	return false
}
