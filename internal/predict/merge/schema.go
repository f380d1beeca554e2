// Package merge computes what a sync would leave on the Supervisor, and who owns
// which field, with Kubernetes' own structured-merge-diff.
package merge

import (
	"fmt"
	"sync"

	openapi "github.com/google/gnostic-models/openapiv2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/util/proto"

	"github.com/vks-cmp/vks-cmp/internal/vks/snapshot"
)

// schemaText has only what decides a merge: the lists that are keyed, and the
// mappings that stay while anyone owns a key in them. Every other mapping merges by key
// and every other list is atomic, as in Cluster API's CRDs.
const schemaText = `
swagger: "2.0"
info: {title: merge rules, version: "1"}
paths: {}
definitions:
  object:
    type: object
    x-kubernetes-group-version-kind: [{group: %[1]q, version: %[2]q, kind: %[3]q}]
    properties:
      metadata:
        type: object
        properties:
          labels: {$ref: "#/definitions/texts"}
          annotations: {$ref: "#/definitions/texts"}
          finalizers: {type: array, items: {type: string}, x-kubernetes-list-type: set}
          ownerReferences:
            type: array
            items: {type: object, properties: {uid: {type: string}}, x-kubernetes-map-type: atomic}
            x-kubernetes-list-type: map
            x-kubernetes-list-map-keys: [uid]
      spec:
        type: object
        properties:
          topology:
            type: object
            properties:
              variables: {type: array, items: {$ref: "#/definitions/variable"}%[4]s}
              controlPlane: {$ref: "#/definitions/group"}
              workers:
                type: object
                properties:
                  machineDeployments: {type: array, items: {$ref: "#/definitions/group"}%[4]s}
                  machinePools: {type: array, items: {$ref: "#/definitions/group"}%[4]s}
  texts: {type: object}
  variable:
    type: object
    properties:
      name: {type: string}
  group:
    type: object
    properties:
      name: {type: string}
      metadata:
        type: object
        properties:
          labels: {$ref: "#/definitions/texts"}
          annotations: {$ref: "#/definitions/texts"}
      variables:
        type: object
        properties:
          overrides: {type: array, items: {$ref: "#/definitions/variable"}%[4]s}
`

var parsers sync.Map

// Parser returns the merge rules of a kind.
func Parser(kind schema.GroupVersionKind, lists snapshot.Lists) (*managedfields.GvkParser, error) {
	keyed := ", x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name]"
	if lists == snapshot.ListsAtomic {
		keyed = ""
	}
	key := kind.String() + keyed
	if cached, ok := parsers.Load(key); ok {
		parser, _ := cached.(*managedfields.GvkParser)
		return parser, nil
	}
	document, err := openapi.ParseDocument(fmt.Appendf(nil, schemaText, kind.Group, kind.Version, kind.Kind, keyed))
	if err != nil {
		return nil, err
	}
	models, err := proto.NewOpenAPIData(document)
	if err != nil {
		return nil, err
	}
	parser, err := managedfields.NewGVKParser(models, true)
	if err != nil {
		return nil, err
	}
	// Values of two parsers do not merge, so callers that came at the same time must all get the first one.
	first, _ := parsers.LoadOrStore(key, parser)
	parser, _ = first.(*managedfields.GvkParser)
	return parser, nil
}
