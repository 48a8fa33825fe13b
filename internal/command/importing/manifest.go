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

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/yamlnode"
)

// manifest is an item's object as a file, and what that object needs in the cluster.
type manifest struct {
	path         string
	text         []byte
	externalName string
	secrets      *inputSecrets
	dependsOn    []record.Ref
}

// document is a managed.Object with its keys in the order in which people write them.
type document struct {
	APIVersion        string `json:"apiVersion"`
	Kind              string `json:"kind"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              managed.Spec `json:"spec"`
}

func (im *importer) manifestOf(ctx context.Context, it *item) (*manifest, error) {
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
	data, err := json.Marshal(obj)
	if err != nil {
		return nil, err
	}
	if m.text, err = yamlnode.FromJSON(data); err != nil {
		return nil, err
	}
	if it.instance != nil {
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
	w := &specWriter{item: it, secrets: m.secrets}
	spec.ForProvider, err = it.Kind.Reconcile.Encode(it.trial.Config, w)
	if err := errors.Join(err, m.secrets.err); err != nil {
		return spec, err
	}
	spec.ValuesFrom, spec.ManagementPolicies = w.valuesFrom, im.policies(it)
	if it.Config.Name != inputs.DefaultConfig || it.Config.Namespace != "" {
		if spec.ProviderConfigRef.Name = it.Config.Name; it.Kind.Namespaced {
			spec.ProviderConfigRef.Kind = it.Config.Kind
		}
	}
	for _, o := range w.referents {
		key := types.NamespacedName{Namespace: im.NamespaceOf(o.Kind), Name: o.Name}
		m.dependsOn = append(m.dependsOn, inputs.ObjectRef(o.Kind, key))
	}
	for _, other := range it.dependencies.unexplained(w.referents) {
		spec.DependsOn = append(spec.DependsOn, other.Kind.TerraformName+"."+other.name)
		m.dependsOn = append(m.dependsOn, im.ref(other))
	}
	slices.Sort(spec.DependsOn)
	return spec, nil
}

// policies keep a manifest that does not describe its resource exactly from changing it.
func (im *importer) policies(it *item) xpv2.ManagementPolicies {
	switch {
	case im.observeOnly:
		return xpv2.ManagementPolicies{xpv2.ManagementActionObserve}
	case !it.trial.Fits():
		return xpv2.ManagementPolicies{xpv2.ManagementActionObserve, xpv2.ManagementActionDelete}
	}
	return nil
}

// externalName returns the name by which an object that misses its record adopts or stops, and so makes no twin.
// A provider without settings has no service to look in, and its IDs are the generated values themselves.
func externalName(ctx context.Context, it *item) (string, error) {
	config, err := it.Provider.Configuration(ctx, it.Config)
	if err != nil {
		return "", err
	}
	name := it.Kind.ExternalName(it.state.Value)
	secret := it.isSecretText(name)
	switch {
	case it.Kind.NamedByUser() && secret:
		return "", errors.New("its name is sensitive, and the externalName setting would put it into the manifest")
	case it.Kind.NamedByUser():
		return name, nil
	case secret || config.Object == nil || !dialect.Identifies(name):
		return "", nil
	}
	return name, nil
}

// isSecretText reports whether a text from the item's state must stay out of files.
func (it *item) isSecretText(text string) bool {
	repeatsID := it.secretID != "" && strings.Contains(text, it.secretID)
	return repeatsID || it.Screen.Exposes(it.state.Value, text) || it.Screen.Secrets.Reveals(text)
}
