package inputs

import (
	"crypto/rand"
	"slices"

	"github.com/zclconf/go-cty/cty"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/controller/tracked"
)

// Password is one that was generated for a Secret's key. It must be saved there before a provider applies it.
type Password struct {
	Secret     types.NamespacedName
	Key, Value string
}

// Secret implements codec.Inputs for an object, whose spec may ask for a missing password to be generated.
func (r *specReader) Secret(path string, ref codec.SecretRef) (cty.Value, error) {
	if !ref.Generate {
		return r.reader.Secret(path, ref)
	}
	key, ok := r.allowedKey(path, "Secret", ref.Namespace, ref.Name)
	if !ok {
		return cty.DynamicVal, nil
	}
	r.track(tracked.Object(SecretRef(key)))
	switch secret, err := r.resolver.Source.Secret(r.ctx, key); {
	case err != nil:
		return cty.NilVal, err
	case !TakesPassword(secret, ref.Key):
		return r.reader.Secret(path, ref)
	case !r.Generate:
		return cty.NullVal(cty.String), nil
	}
	i := slices.IndexFunc(r.passwords, func(p Password) bool { return p.Secret == key && p.Key == ref.Key })
	if i < 0 {
		// The start meets every rule on classes of characters, and all 29 fit the shortest limit, Oracle's.
		i, r.passwords = len(r.passwords), append(r.passwords, Password{key, ref.Key, "Pw0" + rand.Text()})
	}
	r.secrets.Add(r.passwords[i].Value)
	return cty.StringVal(r.passwords[i].Value), nil
}

// TakesPassword reports whether a password may be written to the key of a Secret, which is nil if there is none.
func TakesPassword(secret *corev1.Secret, key string) bool {
	if secret == nil {
		return true
	}
	plain := secret.Type == corev1.SecretTypeOpaque || secret.Type == corev1.SecretTypeBasicAuth
	return plain && len(secret.Data[key]) == 0
}
