package delivery_test

import (
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/argocd"
	"github.com/vks-cmp/vks-cmp/internal/argocd/delivery"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestSelectAndNamespaces(t *testing.T) {
	t.Parallel()
	d := delivery.Delivery{
		Namespace: "test",
		Objects:   Objects(t, Replace(t, Cluster, "  namespace: prod\n", "")+"---\n"+TKC+"---\n"+Application),
	}
	Equal(t, d.Clusters()[0].QualifiedName(), "test/payments")
	Equal(t, d.Objects[0].QualifiedName(), "payments")
	emptied := delivery.Delivery{Namespace: "emptied", App: &argocd.Application{}}
	Equal(t, delivery.Namespaces([]delivery.Delivery{d, emptied}), []string{"emptied", "prod", "test"})
}
