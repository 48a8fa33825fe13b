package inputs

import (
	"cmp"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/zclconf/go-cty/cty"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
)

// NamedSecrets lists the Secrets that the configuration's spec names. Unlike SecretKeys it reads nothing,
// so it is complete also for a configuration that cannot be resolved.
func NamedSecrets(k *kind.ConfigKind, obj *managed.Config) []types.NamespacedName {
	names := &secretNames{namespace: obj.Namespace}
	if c := obj.Spec.Credentials; c.Source == xpv2.CredentialsSourceSecret {
		names.add(c.SecretRef.Namespace, c.SecretRef.Name)
	}
	_, _ = k.Decode(obj.Spec.Config, nil, names) // a fault is for whoever resolves it to report
	return names.keys
}

// SecretsOf lists the Secrets that the fields of an object's spec name, in order. It reads nothing.
func SecretsOf(k *kind.Kind, obj *managed.Object) []types.NamespacedName {
	names := &secretNames{namespace: obj.Namespace}
	spec := codec.Spec{ForProvider: obj.Spec.ForProvider, InitProvider: obj.Spec.InitProvider}
	_, _ = k.Reconcile.Decode(spec, names) // a fault is for whoever resolves it to report
	slices.SortFunc(names.keys, func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) })
	return slices.Compact(names.keys)
}

// secretNames notes each Secret that a decoder asks for.
type secretNames struct {
	codec.Unknown
	namespace string
	keys      []types.NamespacedName
}

func (n *secretNames) add(namespace, name string) {
	if n.namespace == "" || namespace == "" || namespace == n.namespace {
		n.keys = append(n.keys, types.NamespacedName{Namespace: cmp.Or(namespace, n.namespace), Name: name})
	}
}

func (n *secretNames) Secret(_ string, ref codec.SecretRef) (cty.Value, error) {
	n.add(ref.Namespace, ref.Name)
	return cty.DynamicVal, nil
}
