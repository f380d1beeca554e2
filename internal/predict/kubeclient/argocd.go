package kubeclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/argoversion"
	"github.com/vks-cmp/vks-cmp/internal/argocd/livestate"
	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

var (
	applicationKind = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
	setKind         = schema.GroupKind{Group: "argoproj.io", Kind: "ApplicationSet"}
	projectKind     = schema.GroupKind{Group: "argoproj.io", Kind: "AppProject"}
	controllerKind  = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
)

const usualArgoCDNamespace = "argocd"

type argoCDReader struct {
	*Client
	livestate.Reading
}

// ReadArgoCD lists what the Argo CD of this cluster runs. Only its Applications must be readable.
func (c *Client) ReadArgoCD(ctx context.Context) (livestate.Reading, error) {
	r := &argoCDReader{Client: c}
	r.Server = c.Host
	apps, scope, err := r.listApplications(ctx)
	if err != nil {
		return livestate.Reading{}, c.describeOfArgoCD(err)
	}
	home, err := r.homeOf(apps)
	if err != nil {
		return livestate.Reading{}, err
	}
	sets, err := r.optional(ctx, setKind, scope, "")
	if err != nil {
		return livestate.Reading{}, err
	}
	r.Objects = ofInstance(home, apps, sets)
	if err := r.readHome(ctx, home); err != nil {
		return livestate.Reading{}, err
	}
	return r.Reading, nil
}

func (c *Client) describeOfArgoCD(err error) error {
	if errors.Is(err, errAbsent) {
		return fmt.Errorf("%s has no Argo CD; choose the context of the cluster that runs it", c.Host)
	}
	return c.describe(err)
}

// listApplications reads every namespace, or else the one that the account may. It also says which.
func (r *argoCDReader) listApplications(ctx context.Context) (apps []*manifest.Object, scope string, err error) {
	for _, scope = range []string{"", r.Namespace, usualArgoCDNamespace} {
		if apps, err = r.list(ctx, applicationKind, scope); !apierrors.IsForbidden(err) {
			break
		}
	}
	if scope != "" {
		r.Forbidden = append(r.Forbidden, livestate.OtherNamespaces)
	}
	return apps, scope, err
}

// controllerOf is the namespace of the Argo CD that runs an Application. One that is new does not tell it yet.
func controllerOf(app *manifest.Object) string {
	return app.Text(manifest.At("status", "controllerNamespace"))
}

// homeOf is the namespace in which Argo CD runs. A Supervisor may have an Argo CD in each of several.
func (r *argoCDReader) homeOf(apps []*manifest.Object) (string, error) {
	var homes []string
	for _, app := range apps {
		if home := controllerOf(app); home != "" && !slices.Contains(homes, home) {
			homes = append(homes, home)
		}
	}
	switch {
	case slices.Contains(homes, r.Namespace):
		return r.Namespace, nil
	case len(homes) > 1:
		return "", fmt.Errorf("%s runs an Argo CD in each of %s; give the context one of these namespaces", r.Host, strings.Join(homes, ", "))
	case len(homes) == 1:
		return homes[0], nil
	case len(apps) > 0:
		return apps[0].GetNamespace(), nil
	case r.Namespace == metav1.NamespaceDefault:
		return usualArgoCDNamespace, nil
	}
	return r.Namespace, nil
}

// ofInstance leaves out the Applications of another Argo CD, and the sets that stand beside them.
func ofInstance(home string, apps, sets []*manifest.Object) []*manifest.Object {
	isAnothers := map[string]bool{}
	for _, app := range apps {
		if cmp.Or(controllerOf(app), home) != home {
			isAnothers[app.GetNamespace()] = true
		}
	}
	return slices.DeleteFunc(slices.Concat(apps, sets), func(o *manifest.Object) bool {
		return isAnothers[o.GetNamespace()] && controllerOf(o) != home
	})
}

// readHome reads what stands only in Argo CD's own namespace.
func (r *argoCDReader) readHome(ctx context.Context, home string) error {
	projects, err := r.optional(ctx, projectKind, home, "")
	if err != nil {
		return err
	}
	destinations, err := r.optional(ctx, schema.GroupKind{Kind: "Secret"}, home, livestate.LabelSecretType+"=cluster")
	if err != nil {
		return err
	}
	r.HasDestinations = !slices.Contains(r.Forbidden, "Secret")
	r.Objects = slices.Concat(r.Objects, projects, destinations)

	controllers, err := r.optional(ctx, controllerKind, home, "app.kubernetes.io/part-of=argocd")
	if err != nil {
		return err
	}
	r.Version = versionOf(controllers)
	return errors.Join(r.readConfigMap(ctx, home, argocd.SettingsName), r.readConfigMap(ctx, home, argocd.ParametersName))
}

// optional lists a kind that the account may not be allowed, or that the server may lack.
func (r *argoCDReader) optional(ctx context.Context, kind schema.GroupKind, namespace, selector string) ([]*manifest.Object, error) {
	objects, err := r.listByLabel(ctx, kind, namespace, selector)
	return objects, r.tolerate(kind.Kind, err)
}

func (r *argoCDReader) tolerate(kind string, err error) error {
	switch {
	case apierrors.IsForbidden(err):
		r.Forbidden = slices.Compact(append(r.Forbidden, kind))
	case err != nil && !errors.Is(err, errAbsent) && !apierrors.IsNotFound(err):
		return fmt.Errorf("reading %s objects: %w", kind, r.describe(err))
	}
	return nil
}

// readConfigMap asks by name, since a role may allow no more.
func (r *argoCDReader) readConfigMap(ctx context.Context, namespace, name string) error {
	configMaps, err := r.in(ctx, schema.GroupVersionKind{Kind: "ConfigMap"}, namespace)
	if err != nil {
		return err
	}
	live, err := configMaps.Get(ctx, name, metav1.GetOptions{})
	if err == nil {
		r.Objects = append(r.Objects, manifest.New(live.Object, r.Host))
	}
	return r.tolerate("ConfigMap", err)
}

// versionOf is the tag of the application controller's image, or "" if that is no version of Argo CD.
func versionOf(controllers []*manifest.Object) string {
	for _, controller := range controllers {
		if !strings.HasSuffix(controller.GetName(), "application-controller") {
			continue
		}
		for _, container := range controller.List(manifest.At("spec", "template", "spec", "containers")) {
			image, _, _ := strings.Cut(manifest.New(container, "").Text(manifest.At("image")), "@")
			if version, err := argoversion.Parse(image[strings.LastIndex(image, ":")+1:]); err == nil && version.IsGiven() {
				return version.String()
			}
		}
	}
	return ""
}
