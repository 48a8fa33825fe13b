package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/manifest"
	"github.com/graft-k8s/graft/internal/parallel"
)

// entry is a document of a known type on its way to the input.
type entry struct {
	*manifest.Document
	typ     *apiType
	ref     record.Ref
	content *unstructured.Unstructured
	// stored is nil if the cluster has no such object.
	stored *storedObject
	faults diag.List
}

func (e *entry) fault(path, message string) {
	e.faults.Add(diag.Diagnostic{Pos: e.Pos(path), Path: path, Message: message})
}

func load(ctx context.Context, client rest.Interface, apis []*kind.API, o Options) (*input, error) {
	hasModule := slices.ContainsFunc(apis, func(api *kind.API) bool { return api.Module() != nil })
	switch {
	case len(o.Paths) == 0 && (hasModule || o.Stored) && o.Prune == "":
		return newInput(), nil
	case len(o.Paths) == 0:
		return nil, errors.New("name the manifests with --filename; it can be left out only to plan a module's " +
			"objects in the cluster")
	}
	documents, err := manifest.Read(ctx, o.Paths...)
	if err != nil {
		return nil, err
	}
	entries, faults := recognize(newCatalog(apis), documents, o.Namespace)
	if err := readStored(ctx, client, entries); err != nil {
		return nil, err
	}
	in := newInput()
	in.others = len(documents) - len(entries)
	check := func(e *entry) error {
		if o.Stored && e.typ.kind == nil && e.typ.crd != nil {
			e.stored = nil
		}
		if err := e.mergeWithStored(); err != nil {
			e.fault("", err.Error())
		} else if e.typ.crd != nil {
			e.admit()
		}
		return nil
	}
	err = parallel.Each(ctx, entries, check, parallel.Progress("checking manifests"))
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if len(e.faults) == 0 {
			if err := in.add(e); err != nil {
				e.fault("", err.Error())
			}
		}
		faults.Add(e.faults...)
	}
	if len(faults) == 0 && len(in.objects) == 0 && o.Prune == "" && !o.Stored {
		var names []string
		for _, api := range apis {
			names = append(names, api.Name)
		}
		return nil, fmt.Errorf("no resource of provider %s is among the %d objects in %s",
			strings.Join(names, " or "), len(documents), strings.Join(o.Paths, ", "))
	}
	return in, faults.Err()
}

// recognize picks out the documents of the providers' types, Secrets and ConfigMaps.
func recognize(c catalog, documents []*manifest.Document, namespace string) (entries []*entry, faults diag.List) {
	seen := map[record.Ref]*entry{}
	for _, doc := range documents {
		typ, unknown := c.find(doc)
		if faults.Add(unknown...); typ == nil {
			continue
		}
		e := &entry{Document: doc, typ: typ, content: &unstructured.Unstructured{}}
		if err := json.Unmarshal(doc.JSON, &e.content.Object); err != nil {
			faults.Errorf(doc.Pos(""), "%v", err)
			continue
		}
		named, _, err := unstructured.NestedFieldNoCopy(e.content.Object, "metadata", "namespace")
		given, isText := named.(string)
		if e.ref = (record.Ref{Group: typ.resource.Group, Kind: doc.Kind, Name: doc.Name}); typ.namespaced {
			e.ref.Namespace = cmp.Or(given, namespace)
		}
		switch first := seen[e.ref]; {
		case doc.Name == "":
			e.fault("metadata.name", "the object needs a name")
		case typ.crd != nil && validation.IsDNS1123Subdomain(doc.Name) != nil:
			e.fault("metadata.name", validation.IsDNS1123Subdomain(doc.Name)[0])
		case err != nil || named != nil && !isText:
			e.fault("metadata.namespace", "must be a string; put it in quotes")
		case typ.namespaced && given != "" && validation.IsDNS1123Label(given) != nil:
			e.fault("metadata.namespace", validation.IsDNS1123Label(given)[0])
		case first != nil:
			e.fault("metadata.name", fmt.Sprintf("%s is also given at %s", e.ref, first.Pos("")))
		default:
			e.content.SetNamespace(e.ref.Namespace)
			entries, seen[e.ref] = append(entries, e), e
		}
		faults.Add(e.faults...)
	}
	return entries, faults
}
