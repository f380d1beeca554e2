// Package plugin is vks-cmp as an Argo CD config management plugin: it renders a
// source, makes its VKS Clusters safe to apply, and emits YAML.
package plugin

import (
	"cmp"
	"context"
	"io"

	"github.com/vks-cmp/vks-cmp/internal/argocd/normalize"
	"github.com/vks-cmp/vks-cmp/internal/argocd/render"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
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
	// Warnings about a Cluster are also in its vks-cmp/warnings annotation.
	Warnings []string
}

// Error is a fault in a file. Its fields are File, Line (0 where there is none) and Message. Find it with errors.As.
type Error = manifest.Error

// Generate renders the request. It is deterministic and contacts no Supervisor. After
// an error there is no output at all, since under auto-prune a missing document deletes a cluster.
func Generate(ctx context.Context, request Request) (Result, error) {
	source, values, err := readEnvironment(request)
	if err != nil {
		return Result{}, err
	}
	options, err := normalize.NewOptions(values, snapshot.Load)
	if err != nil {
		return Result{}, err
	}
	options.Namespace = source.Namespace
	rendering, err := render.Path(ctx, source)
	if err != nil {
		return Result{}, err
	}
	if err := cmp.Or(rendering.Unreached, rendering.WrongHelm); err != nil {
		return Result{}, err
	}
	// The check only reads the objects, so it runs beside the rest.
	refusal := make(chan error, 1)
	go func() { refusal <- checkSeal(source, values, rendering.Objects) }()
	normalized, err := normalize.Objects(rendering.Objects, options)
	if err != nil {
		return Result{}, err
	}
	manifests, err := manifest.Encode(normalized.Objects)
	if err := cmp.Or(<-refusal, err); err != nil {
		return Result{}, err
	}
	return Result{Manifests: manifests, Warnings: append(rendering.Warnings, normalized.Warnings...)}, nil
}
