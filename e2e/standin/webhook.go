package standin

import (
	"context"
	"encoding/json"
	"net/http"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// Webhook serves Mutate.
func (c Catalog) Webhook() http.Handler {
	return &admission.Webhook{Handler: admission.HandlerFunc(func(_ context.Context, request admission.Request) admission.Response {
		cluster, old := &unstructured.Unstructured{}, &unstructured.Unstructured{}
		if err := cluster.UnmarshalJSON(request.Object.Raw); err != nil {
			return admission.Errored(http.StatusBadRequest, err)
		}
		if old.UnmarshalJSON(request.OldObject.Raw) != nil {
			old = nil
		}
		var options struct{ FieldManager string }
		_ = json.Unmarshal(request.Options.Raw, &options)
		if err := c.Mutate(cluster, old, options.FieldManager); err != nil {
			return admission.Denied(err.Error())
		}
		mutated, err := cluster.MarshalJSON()
		if err != nil {
			return admission.Errored(http.StatusInternalServerError, err)
		}
		return admission.PatchResponseFromRaw(request.Object.Raw, mutated)
	})}
}
