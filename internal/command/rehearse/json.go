package rehearse

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// walk visits each object in a JSON value, in a stable order, with the key that it or its list is under.
func walk(key string, value any, visit func(key string, object map[string]any)) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			walk(key, item, visit)
		}
	case map[string]any:
		visit(key, value)
		for _, key := range slices.Sorted(maps.Keys(value)) {
			walk(key, value[key], visit)
		}
	}
}

func at(object map[string]any, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	return value
}

func text(object map[string]any, path ...string) string {
	s, _ := at(object, path...).(string)
	return s
}

// objects returns those in the list at a path.
func objects(object map[string]any, path ...string) (all []map[string]any) {
	items, _ := at(object, path...).([]any)
	for _, item := range items {
		if item, ok := item.(map[string]any); ok {
			all = append(all, item)
		}
	}
	return all
}
