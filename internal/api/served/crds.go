package served

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/parallel"
)

// CRDResource is the resource of CustomResourceDefinitions.
var CRDResource = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")

// CRDs is what the metadata of a cluster's CRDs say. Whole CRDs can take hundreds of megabytes.
type CRDs struct {
	// terraformNames holds the types of graft's kinds, by the names of their CRDs.
	terraformNames map[string]string
	// underCrossplane is set if Crossplane has installed CRDs. It drops the annotation that names the type, and may
	// install further CRDs at any time, so terraformNames may lack some.
	underCrossplane bool

	// packages holds the names of the managed resources' CRDs that Crossplane has installed, by their owner.
	packages map[string][]string
}

// ListCRDs sends one request.
func ListCRDs(ctx context.Context, client metadata.Interface) (CRDs, error) {
	list, err := client.Resource(CRDResource).List(ctx, metav1.ListOptions{})
	if err != nil {
		return CRDs{}, fmt.Errorf("listing the cluster's CRDs: %w", err)
	}
	crds := CRDs{terraformNames: map[string]string{}, packages: map[string][]string{}}
	for _, crd := range list.Items {
		owners := map[string]string{}
		for _, owner := range crd.OwnerReferences {
			owners[owner.Kind] = owner.Name
		}
		revision, definition := owners["ProviderRevision"], owners["ManagedResourceDefinition"]
		crds.underCrossplane = crds.underCrossplane || revision != "" || definition != ""
		if name := crd.Annotations[kind.TerraformResourceAnnotation]; name != "" {
			crds.terraformNames[crd.Name] = name
		} else if owner := cmp.Or(revision, definition); definition != "" {
			crds.packages[owner] = append(crds.packages[owner], crd.Name)
		}
	}
	return crds, nil
}

// MayServe is false only of a Terraform type for which the cluster is known to have no kind.
func (c CRDs) MayServe(terraformName string) bool {
	return c.underCrossplane || slices.Contains(slices.Collect(maps.Values(c.terraformNames)), terraformName)
}

// crdReaders is how many whole CRDs are read at once.
const crdReaders = 8

type crdClient = apiextensionsclient.CustomResourceDefinitionInterface

// readPackages adds the types of the CRDs that Crossplane has installed. It reads one CRD of each package, and the
// others only if that one is graft's.
func (c CRDs) readPackages(ctx context.Context, client crdClient) error {
	read := func(crds []string) (map[string]string, error) { return readPackage(ctx, client, crds) }
	packages, err := parallel.Map(ctx, slices.Collect(maps.Values(c.packages)), read, parallel.Workers(crdReaders))
	for _, names := range packages {
		maps.Copy(c.terraformNames, names)
	}
	return err
}

func readPackage(ctx context.Context, client crdClient, crds []string) (map[string]string, error) {
	names := map[string]string{}
	for _, name := range crds {
		crd, err := client.Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("reading the CRD %s: %w", name, err)
		}
		terraformName := kind.DescribedType(crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Description)
		if terraformName == "" {
			break
		}
		names[name] = terraformName
	}
	return names, nil
}
