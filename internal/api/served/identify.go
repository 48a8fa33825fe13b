package served

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/parallel"
)

// ErrNone is the error of a cluster without graft's kinds, where a command would otherwise succeed by doing nothing.
var ErrNone = errors.New("graft serves no kind in this cluster; check --kubeconfig and --context")

// documentReaders is how many OpenAPI documents are read at once.
const documentReaders = 16

// Identify gives graft's kinds their Terraform names, and drops those of other controllers.
// It returns ErrNone if none is left.
func (c *Catalog) Identify(ctx context.Context) error {
	if c.identified {
		return nil
	}
	err := c.nameFromCRDs(ctx)
	if apierrors.IsForbidden(err) {
		err = c.nameFromOpenAPI(ctx)
	}
	if err != nil {
		return err
	}
	if c.kinds = c.Where(func(k *Kind) bool { return k.TerraformName != "" }); len(c.kinds) == 0 {
		return c.explain(ErrNone)
	}
	c.identified = true
	return nil
}

// explain adds to the error for a kind that was not found what may have hidden it.
func (c *Catalog) explain(notFound error) error { return errors.Join(notFound, c.undescribed) }

func (c *Catalog) nameFromCRDs(ctx context.Context) error {
	names, namesErr := metadata.NewForConfig(c.cluster)
	client, clientErr := apiextensionsclient.NewForConfig(c.cluster)
	if err := errors.Join(namesErr, clientErr); err != nil {
		return err
	}
	crds, err := ListCRDs(ctx, names)
	if err == nil {
		err = crds.readPackages(ctx, client.CustomResourceDefinitions())
	}
	for _, k := range c.kinds {
		k.TerraformName = crds.terraformNames[k.String()]
	}
	return err
}

// nameFromOpenAPI reads the schemas' descriptions. Everyone may, but they come with the whole schemas of a group.
// It passes over an API version that has no document: an aggregated API need not publish one, and a CRD has none
// just after it is created or deleted.
func (c *Catalog) nameFromOpenAPI(ctx context.Context) error {
	byVersion := map[string][]*Kind{}
	for _, k := range c.kinds {
		version := k.Resource.GroupVersion().String()
		byVersion[version] = append(byVersion[version], k)
	}
	missing, err := parallel.Map(ctx, slices.Sorted(maps.Keys(byVersion)), func(version string) (missing, err error) {
		names, err := c.describedTypes(ctx, version)
		if apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err) {
			return err, nil
		}
		for _, k := range byVersion[version] {
			k.TerraformName = names[k.Kind]
		}
		return nil, err
	}, parallel.Workers(documentReaders))
	c.undescribed = errors.Join(missing...)
	return err
}

// describedTypes returns the Terraform names of one API version's kinds.
func (c *Catalog) describedTypes(ctx context.Context, version string) (map[string]string, error) {
	var document struct {
		Components struct {
			Schemas map[string]struct {
				Description string                    `json:"description"`
				Kinds       []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind"`
			} `json:"schemas"`
		} `json:"components"`
	}
	body, err := c.connection.Get().AbsPath("openapi", "v3", "apis", version).DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(body, &document)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the schemas of %s: %w", version, err)
	}
	names := map[string]string{}
	for _, s := range document.Components.Schemas {
		if name := kind.DescribedType(s.Description); name != "" && len(s.Kinds) > 0 {
			names[s.Kinds[0].Kind] = name
		}
	}
	return names, nil
}
