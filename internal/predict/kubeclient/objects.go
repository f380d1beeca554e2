package kubeclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/predict"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

const manager = "vks-cmp"

// Get returns the live object in the API version of o, or nil if there is none.
func (c *Client) Get(ctx context.Context, o *manifest.Object) (*manifest.Object, error) {
	resource, err := c.in(ctx, o.GroupVersionKind(), cmp.Or(o.GetNamespace(), c.Namespace))
	if err != nil {
		return nil, c.describe(err)
	}
	live, err := resource.Get(ctx, o.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, c.describe(err)
	}
	return manifest.New(live.Object, c.Host), nil
}

// Applications lists the Argo CD Applications of a namespace, or of all for "".
func (c *Client) Applications(ctx context.Context, namespace string) ([]*manifest.Object, error) {
	apps, err := c.list(ctx, applicationKind, namespace)
	return apps, c.describeOfArgoCD(err)
}

// DryRun sends Argo CD's server-side apply without storing it. A refusal is a *predict.Denial.
func (c *Client) DryRun(ctx context.Context, declared *manifest.Object) (*manifest.Object, error) {
	declared = declared.Copy()
	cluster.Strip(declared, cluster.IsByServer)
	force := true
	options := metav1.PatchOptions{FieldManager: argocd.Manager, Force: &force, DryRun: []string{metav1.DryRunAll}}
	return c.patch(ctx, declared, types.ApplyPatchType, declared.Object, options)
}

// JSONPatch applies a JSON Patch to a live object. A refusal is a *predict.Denial.
func (c *Client) JSONPatch(ctx context.Context, live *manifest.Object, patch any, dryRun bool) (*manifest.Object, error) {
	return c.patch(ctx, live, types.JSONPatchType, patch, patchOptions(dryRun))
}

// Update sends the merge patch from live to intended, which fails if live has changed since it was read.
// A dry run has nothing to protect, and so outlasts a controller's write.
func (c *Client) Update(ctx context.Context, live, intended *manifest.Object, dryRun bool) (*manifest.Object, error) {
	patch, err := manifest.CreateMergePatch(live, intended)
	if err != nil {
		return nil, err
	}
	if !dryRun {
		patch.SetResourceVersion(live.GetResourceVersion())
	}
	stored, err := c.patch(ctx, live, types.MergePatchType, patch.Object, patchOptions(dryRun))
	if denial := new(predict.Denial); errors.As(err, &denial) {
		denial.Message = c.redact.Text(denial.Message, intended, live)
	}
	return stored, err
}

func patchOptions(dryRun bool) metav1.PatchOptions {
	options := metav1.PatchOptions{FieldManager: manager}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	return options
}

func (c *Client) patch(
	ctx context.Context,
	o *manifest.Object,
	patchType types.PatchType,
	patch any,
	options metav1.PatchOptions,
) (*manifest.Object, error) {
	resource, err := c.in(ctx, o.GroupVersionKind(), cmp.Or(o.GetNamespace(), c.Namespace))
	if errors.Is(err, errAbsent) {
		return nil, &predict.Denial{Message: "it does not serve " + o.GetKind() + " in " + o.GetAPIVersion()}
	} else if err != nil {
		return nil, c.describe(err)
	}
	stored, err := resource.Patch(ctx, o.GetName(), patchType, []byte(manifest.Compact(patch)), options)
	switch {
	case err == nil:
		return manifest.New(stored.Object, c.Host), nil
	case apierrors.IsConflict(err),
		patchType == types.JSONPatchType && apierrors.IsInvalid(err) && !strings.Contains(err.Error(), "admission webhook"):
		return nil, fmt.Errorf("%s has changed since it was read; run again", o.Title())
	case isRefusal(err):
		// A validation message repeats the value.
		return nil, &predict.Denial{Message: c.redact.Text(strings.Join(strings.Fields(err.Error()), " "), o)}
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return nil, errors.New(c.redact.Text(c.describe(err).Error(), o))
}

// isRefusal tells a verdict on the object from one on the account, which is also Forbidden.
func isRefusal(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsNotFound(err) ||
		strings.Contains(err.Error(), "denied the request") || strings.Contains(err.Error(), "failed to create typed patch object")
}
