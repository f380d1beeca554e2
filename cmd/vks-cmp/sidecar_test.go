//go:build unix

package main

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"testing"

	"github.com/argoproj/argo-cd/v2/cmpserver"
	"github.com/argoproj/argo-cd/v2/cmpserver/apiclient"
	"github.com/argoproj/argo-cd/v2/cmpserver/plugin"
	"github.com/argoproj/argo-cd/v2/util/cmp"

	"github.com/vks-cmp/vks-cmp/internal/params"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

// startCMPServer runs Argo CD's own server with the shipped plugin.yaml, and returns Argo CD's own client.
func startCMPServer(t *testing.T) apiclient.ConfigManagementPluginServiceClient {
	t.Helper()
	config, err := plugin.ReadPluginConfig(Project("."))
	Must(t, err)
	Equal(t, []any{filepath.Base(config.Address()), config.Spec.Discover.IsDefined(), len(config.Spec.Parameters.Static)}, []any{"vks-cmp.sock", false, len(params.Table)})
	t.Setenv("ARGOCD_CMP_WORKDIR", t.TempDir())
	server, err := cmpserver.NewServer(plugin.CMPServerInitConstants{PluginConfig: *config})
	Must(t, err)
	service, err := server.CreateGRPC()
	Must(t, err)
	// A socket's path must be short.
	dir, err := os.MkdirTemp("", "cmp")
	Must(t, err)
	listener, err := net.Listen("unix", filepath.Join(dir, "s"))
	Must(t, err)
	go func() { _ = service.Serve(listener) }()
	connection, client, err := apiclient.NewConfigManagementPluginClientSet(listener.Addr().String()).NewConfigManagementPluginClient()
	Must(t, err)
	t.Cleanup(func() {
		_ = connection.Close()
		service.Stop()
		_ = os.RemoveAll(dir)
	})
	return client
}

func generateThrough(ctx context.Context, client apiclient.ConfigManagementPluginServiceClient, path string, environ ...string) ([]string, error) {
	stream, err := client.GenerateManifest(ctx)
	if err != nil {
		return nil, err
	}
	root, _ := filepath.Abs(".")
	if err := cmp.SendRepoStream(ctx, filepath.Join(root, path), root, stream, append(environ, "ARGOCD_APP_SOURCE_PATH="+path), nil); err != nil {
		return nil, err
	}
	response, err := stream.CloseAndRecv()
	return response.GetManifests(), err
}

func TestArgoCDsCMPServerRunsThePlugin(t *testing.T) {
	client := startCMPServer(t)
	Examples(t)
	const search = "examples/fleet/clusters/search"
	manifests, err := generateThrough(t.Context(), client, search, `ARGOCD_APP_PARAMETERS=[{"name": "snapshot", "string": "../../supervisor.snapshot"}]`)
	Must(t, err)
	direct := NewProcess("vks-cmp", "generate", search, "--snapshot", "examples/fleet/supervisor.snapshot")
	Equal(t, []int{direct.Exit(), len(manifests)}, []int{0, 1})
	Equal(t, Objects(t, manifests[0])[0].Object, Objects(t, direct.Results.String())[0].Object)
	Contains(t, manifests[0], Ubuntu, "ServerSideApply=true")

	Write(t, Files{search + "/broken.yaml": "a:\n\tb: 1\n"})
	_, err = generateThrough(t.Context(), client, search)
	Fails(t, err, "broken.yaml:2: a tab in the indentation")
}
