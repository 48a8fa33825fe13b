package rescue

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
)

// BackUp returns all records of a namespace as a manifest for `kubectl create`. It also counts the resources that
// objects manage by those records, without the ones that are only a state.
func (c *Client) BackUp(ctx context.Context, namespace string) (manifest []byte, resources int, err error) {
	entries, err := record.NewStore(c.core, namespace).List(ctx)
	if err != nil {
		return nil, 0, fmt.Errorf("listing the records in namespace %s: %w", namespace, err)
	}
	for _, e := range entries {
		r := &e.Record
		stateOnly := dialect.Of(r.TerraformName).StateOnly || kind.IsModuleGroup(r.Object.Group) && !r.Object.IsInstance()
		if r.Active() && r.Manages() && !stateOnly {
			resources++
		}
	}
	secrets, err := c.core.Secrets(namespace).List(ctx, metav1.ListOptions{LabelSelector: record.LabelProvider})
	if err != nil {
		return nil, 0, fmt.Errorf("reading the records in namespace %s: %w", namespace, err)
	}
	secrets.TypeMeta, secrets.ListMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "SecretList"}, metav1.ListMeta{}
	for i, s := range secrets.Items {
		secrets.Items[i] = corev1.Secret{Type: s.Type, Data: s.Data, ObjectMeta: metav1.ObjectMeta{
			Namespace: s.Namespace, Name: s.Name, Labels: s.Labels, Annotations: s.Annotations, Finalizers: s.Finalizers,
		}}
	}
	manifest, err = yaml.Marshal(secrets)
	return manifest, resources, err
}
