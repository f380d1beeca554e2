package manifest

import (
	"errors"
	"fmt"
	"math"
	"strconv"
)

var (
	errNesting = fmt.Errorf("nested deeper than the limit of %d levels", maxNesting)
	errAliases = fmt.Errorf("aliases expand past the limit (%d MiB, or 99%% of a document's values)", maxAliasBytes>>20)
)

// valueBudget turns the YAML parser's values into JSON's, as sigs.k8s.io/yaml does, within the limits.
type valueBudget struct {
	bytes  int
	unmask bool
}

func (b *valueBudget) convert(raw any, depth int) (_ Value, err error) {
	if b.bytes -= 8; b.bytes < 0 {
		return nil, errAliases
	}
	if depth > maxNesting {
		return nil, errNesting
	}
	switch raw := raw.(type) {
	case map[any]any:
		fields := make(map[string]any, len(raw))
		for key, item := range raw {
			name, readable := b.key(key)
			if !readable {
				return nil, errors.New("a mapping key is empty, null or a number that Argo CD cannot read as text; quote it")
			}
			if fields[name], err = b.convert(item, depth+1); err != nil {
				return nil, err
			}
		}
		if len(fields) != len(raw) {
			return nil, errors.New("two keys of one mapping are the same once read as text")
		}
		return fields, nil
	case map[string]any:
		for key, item := range raw {
			if raw[key], err = b.convert(item, depth+1); err != nil {
				return nil, err
			}
		}
	case []any:
		for i, item := range raw {
			if raw[i], err = b.convert(item, depth+1); err != nil {
				return nil, err
			}
		}
	case string:
		return b.text(raw), nil
	case int:
		return int64(raw), nil
	case uint64:
		return float64(raw), nil
	case float64:
		return convertFloat(raw)
	}
	return raw, nil
}

func convertFloat(number float64) (Value, error) {
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return nil, errors.New("JSON has no .inf or .nan; quote the value")
	}
	if whole, err := strconv.ParseInt(strconv.FormatFloat(number, 'f', -1, 64), 10, 64); err == nil {
		return whole, nil
	}
	return number, nil
}

func (b *valueBudget) key(raw any) (name string, readable bool) {
	switch raw := raw.(type) {
	case string:
		return b.text(raw), true
	case float64:
		return strconv.FormatFloat(raw, 'g', -1, 32), math.Abs(raw) <= math.MaxFloat32
	case int, int64, bool:
		return fmt.Sprint(raw), true
	}
	return "", false
}

func (b *valueBudget) text(raw string) string {
	b.bytes -= len(raw)
	if b.unmask {
		return Unmask(raw)
	}
	return raw
}
