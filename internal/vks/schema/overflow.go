package schema

import (
	"fmt"
	"math"
	"slices"

	"github.com/vks-cmp/vks-cmp/internal/base/manifest"
)

// overflows lists the int32 fields that hold too large a number, and have no other fault.
func (s *Schema) overflows(value manifest.Value, others []Fault) (faults []Fault) {
	places := pastInt32(value)
	slices.Sort(places)
	for _, spelled := range places {
		p := s.locate(value, wrapper+spelled)
		isInt32 := p.schema != nil && p.schema.ValueValidation != nil && p.schema.ValueValidation.Format == "int32"
		hasOther := slices.ContainsFunc(others, func(other Fault) bool { return other.Field == p.Field })
		if isInt32 && !hasOther {
			p.Kind = Overflow
			p.Cause = fmt.Sprintf("should be between %d and %d", math.MinInt32, math.MaxInt32)
			faults = append(faults, p.Fault)
		}
	}
	return faults
}

// pastInt32 spells the way to each number in the value that an int32 cannot hold.
func pastInt32(value manifest.Value) (places []string) {
	switch typed := value.(type) {
	case int64:
		return pastInt32(float64(typed))
	case float64:
		if typed < math.MinInt32 || typed > math.MaxInt32 {
			return []string{""}
		}
	case map[string]any:
		for key, inner := range typed {
			for _, rest := range pastInt32(inner) {
				places = append(places, "."+key+rest)
			}
		}
	case []any:
		for i, item := range typed {
			for _, rest := range pastInt32(item) {
				places = append(places, fmt.Sprintf("[%d]%s", i, rest))
			}
		}
	}
	return places
}
