package argocd

import (
	"cmp"
	"encoding/base64"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
	"github.com/vks-cmp/vks-cmp/internal/vks/cluster"
)

// Destination is a cluster that is registered with Argo CD.
type Destination struct {
	Name, Server, Project string
	Labels, Annotations   map[string]string
}

// DestinationOf reads a cluster Secret. It leaves the credentials there.
func DestinationOf(secret *manifest.Object) Destination {
	read := func(key string) string {
		decoded, _ := base64.StdEncoding.DecodeString(secret.Text(manifest.At("data", key)))
		// A SealedSecret may have the plain keys in its template.
		return cmp.Or(secret.Text(manifest.At("stringData", key)), string(decoded), secret.Text(manifest.At("spec", "template", "data", key)))
	}
	return Destination{
		Name:        read("name"),
		Server:      cluster.WithoutLogin(read("server")),
		Project:     read("project"),
		Labels:      secret.GetLabels(),
		Annotations: secret.GetAnnotations(),
	}
}
