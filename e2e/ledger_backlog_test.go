package e2e

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/vks-cmp/vks-cmp/e2e/rig"
)

// generateHold keeps one Application from carrying out later commits, and sets the edit that ends that.
// It returns the directory that the Application reads.
func (g *generator) generateHold() (dir, said string) {
	file := oneOf(g, "apps/a.yaml", "apps/a.yaml", "mid/b.yaml", "mid/b.yaml", "apps/mid.yaml")
	dir = map[string]string{"apps/a.yaml": "clusters/a", "mid/b.yaml": "clusters/b", "apps/mid.yaml": "mid"}[file]
	setPolicy := func(automated any) {
		g.editObject(file, func(app fields) {
			if policy, hasPolicy := dig(app, "spec", "syncPolicy").(fields); hasPolicy && automated != nil {
				policy["automated"] = automated
			} else if hasPolicy {
				delete(policy, "automated")
			}
		})
	}
	freeRunning := fields{"prune": true, "allowEmpty": true}
	g.lift = func() { setPolicy(freeRunning) }

	said = oneOf(g, "manual sync", "enabled: false", "no pruning", "no allowEmpty", "a deny window", "nothing")
	switch said {
	case "manual sync":
		setPolicy(nil)
	case "enabled: false":
		setPolicy(fields{"enabled": false, "prune": true, "allowEmpty": true})
	case "no pruning":
		setPolicy(fields{"allowEmpty": true})
	case "no allowEmpty":
		setPolicy(fields{"prune": true})
	case "a deny window":
		setPolicy(freeRunning)
		g.editObject(file, func(app fields) { app["spec"].(fields)["project"] = g.name })
		g.putProject([]any{fields{"kind": "deny", "schedule": "* * * * *", "duration": "24h", "applications": []any{"*"}}})
		g.lift = func() { g.putProject([]any{}) }
	default:
		g.lift = nil
	}
	return dir, said
}

func (g *generator) putProject(windows []any) {
	g.put("apps/project.yaml", fields{
		"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "metadata": fields{"name": g.name, "namespace": rig.ArgoNamespace},
		"spec": fields{"sourceRepos": []any{"*"}, "destinations": []any{fields{"server": "*", "namespace": "*"}}, "syncWindows": windows},
	})
}

// generateBacklog makes a harmful edit in a directory.
func (g *generator) generateBacklog(dir string) string {
	isElsewhere := func(name string) bool { return !strings.HasPrefix(name, dir+"/") }
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(g.files)), isElsewhere)
	removable := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !slices.Contains([]string{"cluster.yaml", "b.yaml"}, path.Base(name)) || g.files[dir+"/kustomization.yaml"] != ""
	})
	removes := func() bool { return dir == "mid" || g.sometimes(50) }
	if len(removable) > 0 && removes() {
		// Argo CD syncs nothing from a path that does not exist.
		g.files[removable[0]] = "# It has left.\n"
		if dir != "mid" {
			g.removedCluster = path.Base(dir)
		}
		return "removed " + removable[0]
	}
	edit := oneOf(g, [2]string{"value: small", "value: medium"}, [2]string{"replicas: 4", "replicas: 3"})
	for _, name := range append(names, "base/cluster.yaml") {
		if strings.Contains(g.files[name], edit[0]) {
			g.files[name] = strings.Replace(g.files[name], edit[0], edit[1], 1)
			return name + ": " + edit[1]
		}
	}
	return "nothing"
}
