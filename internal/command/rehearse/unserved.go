package rehearse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/served"
	"github.com/graft-k8s/graft/internal/parallel"
)

// unserved names the provider's kinds that have objects, and that graft would not serve. Crossplane deletes such a
// kind, objects and all, along with the last revision that has it.
func unserved(ctx context.Context, cfg *rest.Config, api *kind.API) ([]string, error) {
	catalog, err := served.Discover(cfg)
	if err != nil {
		return nil, err
	}
	roots := []string{api.Group(), strings.Replace(api.Group(), ".", ".m.", 1)}
	others := catalog.Where(func(s *served.Kind) bool {
		_, parent, _ := strings.Cut(s.Resource.Group, ".")
		same := func(k *kind.Kind) bool { return k.Group == s.Resource.Group && k.Kind == s.Kind }
		return (slices.Contains(roots, s.Resource.Group) || slices.Contains(roots, parent)) &&
			!slices.ContainsFunc(api.Kinds, same)
	})
	lines, err := parallel.Map(ctx, others, func(s *served.Kind) (string, error) {
		objects, err := s.List(ctx, "")
		if len(objects) == 0 {
			return "", err
		}
		return fmt.Sprintf("%s has %d", s, len(objects)), err
	}, parallel.Workers(10))
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" }), err
}
