package importing

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/yamlnode"
)

// manifest is an item's object as a file, and what that object needs in the cluster.
type manifest struct {
	path         string
	text         []byte
	externalName string
	secrets      *inputSecrets
	dependsOn    []record.Ref
	// frozen says which fields do not follow what they are made from.
	frozen []string
}

// document is a managed.Object with its keys in the order in which people write them.
type document struct {
	APIVersion        string `json:"apiVersion"`
	Kind              string `json:"kind"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              managed.Spec `json:"spec"`
}

func (im *importer) manifestOf(ctx context.Context, it *item) (*manifest, error) {
	if it.within != nil {
		name, err := externalName(ctx, it)
		return &manifest{externalName: name, secrets: &inputSecrets{}}, err
	}
	m := &manifest{path: filepath.Join(im.options.Out, it.Kind.TerraformName+"."+it.name+".yaml")}
	spec, err := im.specOf(it, m)
	if err != nil {
		return nil, err
	}
	obj := document{APIVersion: it.Kind.Group + "/" + it.Kind.Reconcile.Name, Kind: it.Kind.Kind, Spec: spec}
	obj.Name, obj.Namespace = it.name, im.NamespaceOf(it.Kind)
	if m.externalName, err = externalName(ctx, it); err != nil {
		return nil, err
	}
	if m.externalName != "" {
		meta.SetExternalName(&obj, m.externalName)
	}
	if it.protected() {
		meta.AddAnnotations(&obj, map[string]string{managed.AnnotationPreventDestroy: "true"})
	}
	data, err := json.Marshal(obj)
	if err != nil {
		return nil, err
	}
	if m.text, err = yamlnode.FromJSON(data); err != nil {
		return nil, err
	}
	if it.instance != nil || it.address != nil {
		m.text = append([]byte("# "+it.label+"\n"), m.text...)
	}
	m.text = append([]byte("---\n"), m.text...)
	return m, nil
}

func (im *importer) specOf(it *item, m *manifest) (spec managed.Spec, err error) {
	secretNamespace := im.ObjectNamespace
	if it.Kind.Namespaced {
		secretNamespace = ""
	}
	m.secrets = newInputSecrets(it.Kind.TerraformName, it.name, secretNamespace)
	w := &tracedWriter{specWriter: &specWriter{item: it, secrets: m.secrets}, im: im}
	var out codec.Outputs = w.specWriter
	if it.term != nil {
		out = w
	}
	lasting, initial, ignored := it.splitInitial()
	spec.ForProvider, err = it.Kind.Reconcile.Encode(lasting, out)
	if err == nil && !initial.IsNull() {
		spec.InitProvider, err = it.Kind.Reconcile.Encode(initial, out)
	}
	if err := errors.Join(err, m.secrets.err); err != nil {
		return spec, err
	}
	spec.ValuesFrom, spec.IgnoreChanges, spec.ManagementPolicies = w.valuesFrom, ignored, im.policies(it)
	it.setLifecycle(&spec)
	it.setConfigs(&spec)
	for _, o := range w.referents {
		key := types.NamespacedName{Namespace: im.NamespaceOf(o.Kind), Name: o.Name}
		m.dependsOn = append(m.dependsOn, inputs.ObjectRef(o.Kind, key))
	}
	for _, other := range it.followsWithoutValue(w.referents) {
		spec.DependsOn = append(spec.DependsOn, other.Kind.TerraformName+"."+other.name)
		m.dependsOn = append(m.dependsOn, im.ref(other))
	}
	slices.Sort(spec.DependsOn)
	m.frozen = w.frozen
	return spec, nil
}

func (it *item) setConfigs(spec *managed.Spec) {
	if it.call != nil {
		spec.ProviderConfigRefs, spec.NullVariables = it.call.configs, it.call.nulls
	} else if it.Config.Name != inputs.DefaultConfig || it.Config.Namespace != "" {
		if spec.ProviderConfigRef.Name = it.Config.Name; it.Kind.Namespaced {
			spec.ProviderConfigRef.Kind = it.Config.Kind
		}
	}
}

// policies keep a manifest that does not describe its resource exactly from changing it.
func (im *importer) policies(it *item) xpv2.ManagementPolicies {
	allowed := xpv2.ManagementPolicies{xpv2.ManagementActionObserve}
	switch {
	case im.observeOnly:
	case it.call != nil && len(it.call.held) > 0:
		allowed = append(allowed, xpv2.ManagementActionDelete)
	case it.trial.Fits() && !it.keep:
		return nil
	case it.trial.Fits():
		allowed = append(allowed, xpv2.ManagementActionCreate, xpv2.ManagementActionUpdate)
	case !it.keep:
		allowed = append(allowed, xpv2.ManagementActionDelete)
	}
	return allowed
}

// isSecretText reports whether a text from the item's state must stay out of files.
func (it *item) isSecretText(text string) bool {
	repeatsID := it.secretID != "" && strings.Contains(text, it.secretID)
	return repeatsID || it.Screen.Exposes(it.state.Value, text) || it.Screen.Secrets.Reveals(text)
}
