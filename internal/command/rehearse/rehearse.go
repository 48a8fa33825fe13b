// Package rehearse finds out what a switch from Upjet needs, beside the plan of its objects. It only reads.
package rehearse

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/yaml"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/parallel"
)

// Findings are what a cluster holds that bears on a switch.
type Findings struct {
	// Configs are the provider configurations in graft's form, as YAML. They leave out those that are Unconverted.
	Configs     []byte
	Converted   int
	Unconverted []string
	// Unserved has a line for each kind that has objects, and that graft.yaml leaves out.
	Unserved []string
	// Compositions has a line for each place that would behave differently.
	Compositions []string
	// Flags are those that graft needs, each with a reason.
	Flags []string
}

// Read looks at the provider configurations, the objects and the Compositions of a cluster in which Upjet still runs.
func Read(ctx context.Context, cfg *rest.Config, api *kind.API) (*Findings, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.QPS = -1
	client, err := dynamic.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	f := &Findings{}
	if f.Unserved, err = unserved(ctx, cfg, api); err != nil {
		return nil, err
	}
	for _, k := range api.Configs {
		if err := f.readConfigs(ctx, client, k); err != nil {
			return nil, err
		}
	}
	if err := f.readObjects(ctx, client, api); err != nil {
		return nil, err
	}
	compositions, err := list(ctx, client, "apiextensions.crossplane.io", "v1", "compositions")
	groups := sets.New[string]()
	for _, k := range api.Kinds {
		groups.Insert(k.Group)
	}
	for _, c := range compositions {
		f.Compositions = append(f.Compositions, checkComposition(c, groups)...)
	}
	return f, err
}

func (f *Findings) readConfigs(ctx context.Context, client dynamic.Interface, k *kind.ConfigKind) error {
	configs, err := list(ctx, client, k.Group, k.Version, k.Plural)
	if k.Namespaced && len(configs) > 0 {
		f.Flags = append(f.Flags, "--allow-namespaced-configs, for "+nameOf(configs[0]))
	}
	for _, old := range configs {
		converted, faults := convertConfig(k, old)
		for _, fault := range faults {
			f.Unconverted = append(f.Unconverted, nameOf(old)+": "+fault)
		}
		if len(faults) > 0 {
			continue
		}
		text, err := yaml.Marshal(converted.Object)
		if err != nil {
			return err
		}
		f.Configs, f.Converted = slices.Concat(f.Configs, []byte("---\n"), text), f.Converted+1
	}
	return err
}

func (f *Findings) readObjects(ctx context.Context, client dynamic.Interface, api *kind.API) error {
	crossing, err := parallel.Map(ctx, api.Kinds, func(k *kind.Kind) (string, error) {
		if !k.Namespaced {
			return "", nil
		}
		objects, err := list(ctx, client, k.Group, k.Reconcile.Name, k.Plural)
		if i := slices.IndexFunc(objects, refersElsewhere); i >= 0 {
			return nameOf(objects[i]), nil
		}
		return "", err
	}, parallel.Workers(10))
	if i := slices.IndexFunc(crossing, func(name string) bool { return name != "" }); i >= 0 {
		f.Flags = append(f.Flags, "--allow-cross-namespace-references, for "+crossing[i])
	}
	return err
}

// refersElsewhere says whether a reference or a selector of the object names another namespace.
func refersElsewhere(obj *unstructured.Unstructured) (found bool) {
	walk("", obj.Object["spec"], func(key string, v map[string]any) {
		refers := strings.HasSuffix(key, "Ref") || strings.HasSuffix(key, "Refs") || strings.HasSuffix(key, "Selector")
		if namespace := text(v, "namespace"); refers && namespace != "" && namespace != obj.GetNamespace() {
			found = true
		}
	})
	return found
}

// list returns nothing for a kind that the cluster lacks.
func list(
	ctx context.Context, client dynamic.Interface, group, version, plural string,
) (all []*unstructured.Unstructured, _ error) {
	resource := client.Resource(schema.GroupVersionResource{Group: group, Version: version, Resource: plural})
	pages := pager.New(func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
		return resource.List(ctx, o)
	})
	err := pages.EachListItem(ctx, metav1.ListOptions{}, func(obj runtime.Object) error {
		all = append(all, obj.(*unstructured.Unstructured))
		return nil
	})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("listing %s.%s: %w", plural, group, err)
	}
	return all, nil
}

func nameOf(obj *unstructured.Unstructured) string {
	return obj.GetKind() + " " + strings.TrimPrefix(obj.GetNamespace()+"/"+obj.GetName(), "/")
}

// Text words the findings.
func (f *Findings) Text() string {
	var b strings.Builder
	section := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&b, "%s:\n  %s\n\n", title, strings.Join(lines, "\n  "))
		}
	}
	section("These kinds have objects, but graft.yaml does not serve them", f.Unserved)
	section("These provider configurations must be converted by hand", f.Unconverted)
	section("graft needs these flags", f.Flags)
	section("graft never writes spec, so these parts of Compositions would behave differently", f.Compositions)
	return b.String()
}
