package kubeclient

import (
	"maps"
	"slices"

	"k8s.io/client-go/tools/clientcmd"
)

// Context is one of a kubeconfig's, with the server that it reaches.
type Context struct{ Name, Server string }

// Contexts lists those of a kubeconfig, or of the default one for "". It reaches no server, and finds none in a file that is
// broken.
func Contexts(kubeconfig string) (contexts []Context) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	loaded, err := rules.Load()
	if err != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(loaded.Contexts)) {
		if server := loaded.Clusters[loaded.Contexts[name].Cluster]; server != nil {
			contexts = append(contexts, Context{name, server.Server})
		}
	}
	return contexts
}
