package apply

import (
	"context"
	"fmt"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// SavePasswords writes the generated passwords of the instance's inputs to their Secrets. It overwrites no value.
func (r *Run) SavePasswords(ctx context.Context) error {
	for _, p := range r.Inputs.Passwords {
		if err := r.savePassword(ctx, p); err != nil {
			return err
		}
		r.source.Inform(instance.EventGeneratedPassword, "Generated the key "+p.Key+" of Secret "+p.Secret.String())
	}
	return nil
}

func (r *Run) savePassword(ctx context.Context, p inputs.Password) error {
	if strings.HasPrefix(p.Secret.Name, record.NamePrefix) {
		return problem.New(managed.ReasonInvalidSpec,
			"No password is generated in Secret %s: names that begin with %s are graft's own.",
			p.Secret, record.NamePrefix)
	}
	secret, err := r.Observer.Cluster.Secrets.Get(ctx, p.Secret)
	switch {
	case err != nil:
		return err
	case !inputs.TakesPassword(secret, p.Key):
		return fmt.Errorf("the key %s of Secret %s was written just now", p.Key, p.Secret)
	case secret == nil:
		secret = r.newSecret(p.Secret)
	}
	secret = secret.DeepCopy()
	secret.StringData = map[string]string{p.Key: p.Value}
	if _, err := r.Observer.Cluster.Secrets.Save(ctx, secret); err != nil {
		return fmt.Errorf("saving a generated password in Secret %s: %w", p.Secret, err)
	}
	return nil
}

// newSecret returns a Secret that goes with the instance's source, unless the resource is to outlive that.
func (r *Run) newSecret(key types.NamespacedName) *corev1.Secret {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	if r.Allows(xpv2.ManagementActionDelete) {
		secret.OwnerReferences = []metav1.OwnerReference{r.source.OwnerReference()}
	}
	return secret
}
