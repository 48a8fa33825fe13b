package pack

import (
	"maps"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/terraform/install"
)

// part is what one package serves.
type part struct {
	tag         name.Tag
	name, group string
	kinds       map[*kind.API][]*kind.Kind
	// arguments narrow graft run to the kinds.
	arguments []string
}

// parts returns the one package, or a family: that of the configurations, and then one for each group.
func (b *builder) parts() ([]part, error) {
	whole := part{tag: b.Tag, name: Name(b.projects), kinds: map[*kind.API][]*kind.Kind{}}
	if !b.PerGroup {
		for _, p := range b.projects {
			whole.kinds[p.API] = p.API.Kinds
		}
		return []part{whole}, nil
	}
	api, byGroup := b.projects[0].API, map[string][]*kind.Kind{}
	for _, k := range api.Kinds {
		byGroup[k.GroupLabel()] = append(byGroup[k.GroupLabel()], k)
	}
	whole.arguments = []string{"--group=" + api.Configs[0].Group}
	parts := []part{whole}
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		tag, err := memberTag(b.Tag, group)
		if err != nil {
			return nil, err
		}
		parts = append(parts, part{
			tag: tag, name: whole.name + "-" + group, group: group,
			kinds: map[*kind.API][]*kind.Kind{api: byGroup[group]}, arguments: []string{"--group=" + group},
		})
	}
	return parts, nil
}

// memberTag names a group's package. Crossplane lets members read each other's kinds only if their repositories
// start with the same path segment, so where the family's name is all of that segment, the members go below it.
func memberTag(family name.Tag, group string) (name.Tag, error) {
	separator := "-"
	if !strings.Contains(family.RepositoryStr(), "/") {
		separator = "/"
	}
	repository := strings.TrimSuffix(family.String(), ":"+family.TagStr())
	return name.NewTag(repository + separator + group + ":" + family.TagStr())
}

// isVersioned reports whether members depend on the family's first package by version. Otherwise they do by digest.
func isVersioned(family name.Tag) bool {
	return install.IsExactVersion(strings.TrimPrefix(family.TagStr(), "v"))
}

// dependencyName returns the name under which Crossplane installs a package that another depends on. If the
// manifests gave it another, a member that is applied with them could bring a second copy, which then owns the CRDs.
func dependencyName(tag name.Tag) string {
	repository := tag.RepositoryStr()
	repository = repository[:min(len(repository), validation.DNS1123LabelMaxLength)]
	return strings.Trim(strings.NewReplacer("/", "-", ".", "-", "_", "").Replace(repository), "-")
}
