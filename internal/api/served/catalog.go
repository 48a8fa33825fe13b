// Package served finds the kinds that a cluster serves, and tells which Terraform types they stand for.
// It needs no provider, and no right beyond those that every user has.
package served

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
)

// Kind is one kind at the version that the cluster prefers, with its client.
type Kind struct {
	*managed.Client[managed.Spec]
	Resource   schema.GroupVersionResource
	Kind       string
	Namespaced bool
	// TerraformName is set once the catalog has been identified.
	TerraformName string

	// names are those that kubectl takes before the group.
	names []string
}

// String is the plural with the group, which no other kind has.
func (k *Kind) String() string { return k.Resource.GroupResource().String() }

// IsModule reports whether the kind is a module's.
func (k *Kind) IsModule() bool { return kind.IsModuleGroup(k.Resource.Group) }

// Catalog holds the kinds of one cluster.
type Catalog struct {
	cluster    *rest.Config
	connection rest.Interface
	// kinds are all that are in Crossplane's category "managed", and after Identify only graft's.
	kinds      []*Kind
	identified bool
	// undiscovered holds the errors of the API versions that did not list their kinds, and undescribed of those
	// that have no OpenAPI document. Neither keeps a command from working on other groups.
	undiscovered map[schema.GroupVersion]error
	undescribed  error
}

// Discover asks the cluster what it serves.
func Discover(cluster *rest.Config) (*Catalog, error) {
	httpClient, err := rest.HTTPClientFor(cluster)
	if err != nil {
		return nil, err
	}
	c := &Catalog{cluster: cluster}
	if c.connection, err = managed.NewREST(cluster, httpClient); err != nil {
		return nil, err
	}
	apis, err := discovery.NewDiscoveryClientForConfigAndClient(cluster, httpClient)
	if err != nil {
		return nil, err
	}
	lists, err := apis.ServerPreferredResources()
	// Only an aggregated API, such as that of metrics, can fail by itself. None of them serves a CRD.
	if failed, partial := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); partial {
		c.undiscovered = failed.Groups
	} else if err != nil {
		return nil, fmt.Errorf("asking the cluster for its kinds: %w", err)
	}
	for _, list := range lists {
		version, _ := schema.ParseGroupVersion(list.GroupVersion) // the client has made it
		for _, r := range list.APIResources {
			if slices.Contains(r.Categories, "managed") {
				c.kinds = append(c.kinds, c.newKind(version, r))
			}
		}
	}
	slices.SortFunc(c.kinds, func(a, b *Kind) int { return cmp.Compare(a.String(), b.String()) })
	return c, nil
}

func (c *Catalog) newKind(version schema.GroupVersion, r metav1.APIResource) *Kind {
	resource := version.WithResource(r.Name)
	return &Kind{
		Client: managed.NewClient[managed.Spec](c.connection, resource), Resource: resource, Kind: r.Kind,
		Namespaced: r.Namespaced, names: append([]string{r.Name, r.SingularName, strings.ToLower(r.Kind)}, r.ShortNames...),
	}
}

// Lookup returns the kinds that a type stands for. That is a name as kubectl takes it, with or without the start of
// its group, or else a Terraform type, which has a kind in each scope.
func (c *Catalog) Lookup(ctx context.Context, typeName string) ([]*Kind, error) {
	if kinds := c.Where(func(k *Kind) bool { return k.String() == typeName }); len(kinds) > 0 {
		return kinds, nil
	}
	if kinds := c.Where(func(k *Kind) bool { return k.isCalled(strings.ToLower(typeName)) }); len(kinds) > 0 {
		return kinds, nil
	}
	if err := c.Identify(ctx); err != nil {
		return nil, fmt.Errorf("the cluster serves no type %q: %w", typeName, err)
	}
	if kinds := c.Where(func(k *Kind) bool { return k.TerraformName == typeName }); len(kinds) > 0 {
		return kinds, nil
	}
	const advice = "`kubectl api-resources --categories managed` lists its kinds"
	return nil, c.explain(fmt.Errorf("the cluster serves no type %q; %s", typeName, advice))
}

// LookupOne is Lookup for a name that must stand for one Terraform type, which "instance" does not for AWS.
// Of several kinds it leaves out those of other controllers.
func (c *Catalog) LookupOne(ctx context.Context, typeName string) ([]*Kind, error) {
	kinds, err := c.Lookup(ctx, typeName)
	if len(kinds) <= 1 {
		return kinds, err
	}
	if err := c.Identify(ctx); err != nil {
		return nil, err
	}
	if kinds = slices.DeleteFunc(kinds, func(k *Kind) bool { return k.TerraformName == "" }); len(kinds) == 0 {
		return nil, c.explain(fmt.Errorf("graft serves no type %q", typeName))
	}
	for _, k := range kinds {
		if first := kinds[0].TerraformName; k.TerraformName != first {
			return nil, fmt.Errorf("%q is both %s and %s; give one of those", typeName, first, k.TerraformName)
		}
	}
	return kinds, nil
}

// Get returns a kind by its group and name, or nil if the cluster is known not to serve it.
func (c *Catalog) Get(gk schema.GroupKind) (*Kind, error) {
	if kinds := c.Where(func(k *Kind) bool { return k.Resource.Group == gk.Group && k.Kind == gk.Kind }); len(kinds) > 0 {
		return kinds[0], nil
	}
	for version, err := range c.undiscovered {
		if version.Group == gk.Group {
			return nil, fmt.Errorf("asking the cluster for the kinds of %s: %w", version, err)
		}
	}
	return nil, nil
}

func (k *Kind) isCalled(typeName string) bool {
	name, group, grouped := strings.Cut(typeName, ".")
	inGroup := !grouped || strings.HasPrefix(k.Resource.Group+".", group+".")
	return name != "" && inGroup && slices.Contains(k.names, name)
}

// Where returns the kinds that match, sorted by their String.
func (c *Catalog) Where(matches func(*Kind) bool) []*Kind {
	return slices.DeleteFunc(slices.Clone(c.kinds), func(k *Kind) bool { return !matches(k) })
}
