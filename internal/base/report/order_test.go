package report_test

import (
	"reflect"
	"testing"

	"github.com/vks-cmp/vks-cmp/internal/base/report"
	. "github.com/vks-cmp/vks-cmp/internal/testkit"
)

func TestFindingsThatDifferInAnyOneFieldHaveOneOrder(t *testing.T) {
	t.Parallel()
	for _, field := range reflect.VisibleFields(reflect.TypeFor[report.Finding]()) {
		var one, other report.Finding
		switch value := reflect.ValueOf(&other).Elem().FieldByIndex(field.Index); value.Kind() {
		case reflect.String:
			value.SetString("a")
		case reflect.Int:
			value.SetInt(1)
		default:
			t.Fatalf("the test cannot set %s", field.Name)
		}
		Equal(t, report.Findings{one, other, one}.Sorted(), report.Findings{other, one}.Sorted())
	}
}
