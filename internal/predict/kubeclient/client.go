// Package kubeclient is the only user of client-go: it takes snapshots, sends dry
// runs, and applies guarded patches.
package kubeclient

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
	"github.com/vks-cmp/vks-cmp/internal/vks/redact"
	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// Silence keeps client-go's logs from the user. It affects the whole process.
func Silence() { klog.SetLogger(logr.Discard()) }

// Options are kubectl's flags.
type Options struct {
	// Redact says what an error may show of the values in a reply.
	Redact                         redact.Policy
	Kubeconfig, Context, Namespace string
	// Timeout bounds each request.
	Timeout time.Duration
}

// Client talks to one API server.
type Client struct {
	redact redact.Policy
	// isThrottled is set while the last answer was a 429, which the retries may hide behind a time-out.
	isThrottled atomic.Bool
	// tokenEnd is when the kubeconfig's token expires, or the zero Time.
	tokenEnd time.Time
	// Host is the server's address, and Namespace the flag's or the context's.
	Host, Namespace string
	dynamic         dynamic.Interface
	raw             *rest.RESTClient
	groups          []metav1.APIGroup
	resources       map[string][]metav1.APIResource
}

// Connect reads the kubeconfig and asks which API groups the server has.
func Connect(ctx context.Context, options Options) (*Client, error) {
	c, err := configure(options)
	if err != nil {
		return nil, err
	}
	var list metav1.APIGroupList
	if err := c.get(ctx, "/apis", &list); err != nil {
		return nil, c.describe(err)
	}
	c.groups = list.Groups
	return c, nil
}

// DefaultNamespace is the flag's or the context's. It reaches no server.
func (o Options) DefaultNamespace() (string, error) {
	c, err := configure(o)
	if err != nil {
		return "", err
	}
	return c.Namespace, nil
}

func configure(options Options) (*Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.WarnIfAllMissing, rules.MigrationRules = options.Kubeconfig, false, nil
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		rules,
		&clientcmd.ConfigOverrides{CurrentContext: options.Context},
	)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no kubeconfig names a server; log in to the Supervisor, or give --kubeconfig")
	} else if err != nil {
		return nil, fmt.Errorf("kubeconfig: %s", firstLine(err))
	}
	config = dynamic.ConfigFor(config)
	config.Timeout, config.QPS, config.Burst, config.WarningHandler, config.UserAgent = options.Timeout, 100, 200,
		rest.NoWarnings{}, "vks-cmp"
	namespace, _, _ := loader.Namespace()
	c := &Client{
		redact:    options.Redact,
		tokenEnd:  endOf(config.BearerToken),
		Host:      cluster.RedactText(config.Host),
		Namespace: cmp.Or(options.Namespace, namespace),
		resources: map[string][]metav1.APIResource{},
	}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return throttleWatch{next, c} })
	if c.raw, err = rest.UnversionedRESTClientFor(config); err != nil {
		return nil, fmt.Errorf("kubeconfig: %s", firstLine(err))
	}
	c.dynamic = dynamic.New(c.raw)
	return c, nil
}

func (c *Client) get(ctx context.Context, path string, into any) error {
	data, err := retry(ctx, func() ([]byte, error) { return c.raw.Get().AbsPath(path).MaxRetries(1).DoRaw(ctx) })
	if err != nil {
		return err
	}
	document, err := manifest.FromJSON(data, path)
	if err != nil {
		return errors.New("its answer is not that of a Kubernetes API server")
	}
	return manifest.Convert(document.Object, into)
}

// errAbsent says that the server does not serve a kind.
var errAbsent = errors.New("the server does not serve this kind")

// coreResources are the kinds without an API group that vks-cmp reads. All have a namespace.
var coreResources = map[string]string{snapshot.KindQuota: "resourcequotas", "ConfigMap": "configmaps", "Secret": "secrets"}

// resource finds a kind in its version, or in the most preferred version that has it.
func (c *Client) resource(ctx context.Context, kind schema.GroupVersionKind) (schema.GroupVersionResource, bool, error) {
	if name, isCore := coreResources[kind.Kind]; isCore && kind.Group == "" {
		return schema.GroupVersionResource{Version: "v1", Resource: name}, true, nil
	}
	for _, group := range c.groups {
		if group.Name != kind.Group {
			continue
		}
		for _, version := range append([]metav1.GroupVersionForDiscovery{group.PreferredVersion}, group.Versions...) {
			if kind.Version != "" && kind.Version != version.Version {
				continue
			}
			if _, known := c.resources[version.GroupVersion]; !known {
				var list metav1.APIResourceList
				if err := c.get(ctx, "/apis/"+version.GroupVersion, &list); err != nil && !apierrors.IsNotFound(err) {
					return schema.GroupVersionResource{}, false, err
				}
				c.resources[version.GroupVersion] = list.APIResources
			}
			resources := c.resources[version.GroupVersion]
			if i := slices.IndexFunc(resources, func(r metav1.APIResource) bool {
				return r.Kind == kind.Kind &&
					!strings.Contains(r.Name, "/")
			}); i >= 0 {
				return schema.GroupVersionResource{
					Group:    group.Name,
					Version:  version.Version,
					Resource: resources[i].Name,
				}, resources[i].Namespaced, nil
			}
		}
	}
	return schema.GroupVersionResource{}, false, errAbsent
}

// in addresses a kind in a namespace, or in all for "".
func (c *Client) in(ctx context.Context, kind schema.GroupVersionKind, namespace string) (dynamic.ResourceInterface, error) {
	resource, namespaced, err := c.resource(ctx, kind)
	if !namespaced {
		namespace = ""
	}
	return c.dynamic.Resource(resource).Namespace(namespace), err
}

const pageSize = 250

func (c *Client) list(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	return c.listByLabel(ctx, kind, namespace, "")
}

func (c *Client) listByLabel(ctx context.Context, kind schema.GroupKind, namespace, selector string) ([]*manifest.Object, error) {
	resource, err := c.in(ctx, kind.WithVersion(""), namespace)
	if err != nil {
		return nil, err
	}
	// A continue token that has expired cannot be taken up again, so each try starts from the first page.
	return retry(ctx, func() (objects []*manifest.Object, _ error) {
		for options := (metav1.ListOptions{Limit: pageSize, LabelSelector: selector}); ; {
			page, err := resource.List(ctx, options)
			if err != nil {
				return nil, err
			}
			for _, item := range page.Items {
				objects = append(objects, manifest.New(item.Object, c.Host))
			}
			if options.Continue = page.GetContinue(); options.Continue == "" {
				return objects, nil
			}
		}
	})
}

// retry makes a read up to five times, while the server says that it may work later.
func retry[T any](ctx context.Context, read func() (T, error)) (result T, err error) {
	backoff := wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2.5, Steps: 5}
	_ = wait.ExponentialBackoffWithContext(ctx, backoff, func(context.Context) (isDone bool, _ error) {
		result, err = read()
		return !isTransient(err), nil
	})
	return result, cmp.Or(ctx.Err(), err)
}

func isTransient(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	code := status.Status().Code
	return code == http.StatusTooManyRequests || code == http.StatusGone || code >= http.StatusInternalServerError
}

// outage is a failure that may pass by itself.
type outage struct{ error }

// IsOutage reports whether a server could not be reached, or said that it may work later.
func IsOutage(err error) bool { return errors.As(err, &outage{}) }

// describe words a failure in one line.
func (c *Client) describe(err error) error {
	isUnreachable := errors.As(err, new(*url.Error)) && !errors.Is(err, context.Canceled)
	if isUnreachable || isTransient(err) {
		return outage{c.word(err)}
	}
	return c.word(err)
}

func (c *Client) word(err error) error {
	unreachable := new(url.Error)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, context.Canceled):
		return err
	case apierrors.IsTooManyRequests(err), c.isThrottled.Load():
		return fmt.Errorf(
			"%s keeps answering 429 Too Many Requests; it is overloaded or limits this account, so try again later",
			c.Host,
		)
	case errors.As(err, &unreachable) && unreachable.Timeout(), errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("cannot reach %s: no answer in time; raise --request-timeout if it is only slow", c.Host)
	case errors.As(err, &unreachable):
		return fmt.Errorf("cannot reach %s: %s", c.Host, firstLine(unreachable.Err))
	case apierrors.IsUnauthorized(err) && !c.tokenEnd.IsZero() && c.tokenEnd.Before(time.Now()):
		const text = "the token for %s expired at %s; log in again, and in a scheduled job do so in each run"
		return fmt.Errorf(text, c.Host, c.tokenEnd.UTC().Format(time.RFC3339))
	case apierrors.IsUnauthorized(err):
		return fmt.Errorf("%s does not accept the credentials (Unauthorized), which may have expired; log in again", c.Host)
	case apierrors.IsForbidden(err):
		return fmt.Errorf("%s: access is forbidden: %s", c.Host, firstLine(err))
	}
	return fmt.Errorf("%s: %s", c.Host, firstLine(err))
}

// endOf reads the expiry of a JSON Web Token, such as a login to a Supervisor gives. It is the zero Time for any other token.
func endOf(token string) time.Time {
	_, rest, _ := strings.Cut(token, ".")
	encoded, _, _ := strings.Cut(rest, ".")
	payload, _ := base64.RawURLEncoding.DecodeString(encoded)
	var claims struct{ Exp int64 }
	if json.Unmarshal(payload, &claims) != nil || claims.Exp == 0 {
		return time.Time{}
	}
	return time.Unix(claims.Exp, 0)
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return cluster.RedactText(line)
}

type throttleWatch struct {
	next   http.RoundTripper
	client *Client
}

func (w throttleWatch) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := w.next.RoundTrip(request)
	if err == nil {
		w.client.isThrottled.Store(response.StatusCode == http.StatusTooManyRequests)
	}
	return response, err
}
