package plugin_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/vks-cmp/vks-cmp/plugin"
)

func ExampleGenerate() {
	result, err := plugin.Generate(context.Background(), plugin.Request{
		Path:  "../examples/fleet/clusters/search",
		Flags: map[string][]string{"os": {"os-name=ubuntu,os-version=22.04"}},
	})
	if err != nil {
		fmt.Println(err)
	}
	for line := range strings.Lines(string(result.Manifests)) {
		if strings.Contains(line, "sync-options") || strings.Contains(line, "resolve-os-image") {
			fmt.Println(strings.TrimSpace(line))
		}
	}
	// Output:
	// argocd.argoproj.io/sync-options: ServerSideApply=true,Prune=false,Delete=false
	// run.tanzu.vmware.com/resolve-os-image: os-name=ubuntu,os-version=22.04
}
