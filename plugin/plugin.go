// Package plugin is vks-cmp as an Argo CD config management plugin: it renders a
// source, makes its VKS Clusters safe to apply, and emits YAML.
package plugin

import (
	"context"
	"io"

	"github.com/vks-cmp/vks-cmp/internal/manifest"
	"github.com/vks-cmp/vks-cmp/internal/normalize"
	"github.com/vks-cmp/vks-cmp/internal/snapshot"
	"github.com/vks-cmp/vks-cmp/internal/workspace"
)

// Request is one run of `vks-cmp generate`.
type Request struct {
	// Path is a directory, a file, or "-" for Stdin. The default is the working directory.
	Path  string
	Stdin io.Reader
	// Flags are generate's flags by name. They win over the parameters in Environ.
	Flags map[string][]string
	// Environ is the environment as os.Environ gives it, from which Argo CD's variables are read.
	Environ []string
}

// Result is a complete rendering.
type Result struct {
	// Manifests is a YAML stream.
	Manifests []byte
	// Warnings are also in each Cluster's vks-cmp/warnings annotation.
	Warnings []string
}

// Generate renders the request. It is deterministic and contacts no Supervisor. After
// an error there is no output at all, since under auto-prune a missing document deletes a cluster.
func Generate(ctx context.Context, request Request) (Result, error) {
	source, err := readEnvironment(request)
	if err != nil {
		return Result{}, err
	}
	options, err := normalize.NewOptions(source.Values, snapshot.Load)
	if err != nil {
		return Result{}, err
	}
	options.Namespace = source.Environment.Namespace
	rendering, err := workspace.RenderPath(ctx, source)
	if err != nil {
		return Result{}, err
	}
	if rendering.Unreached != nil {
		return Result{}, rendering.Unreached
	}
	normalized, err := normalize.Objects(rendering.Objects, options)
	if err != nil {
		return Result{}, err
	}
	manifests, err := manifest.Encode(normalized.Objects)
	if err != nil {
		return Result{}, err
	}
	return Result{Manifests: manifests, Warnings: normalized.Warnings}, nil
}
