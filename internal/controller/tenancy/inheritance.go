package tenancy

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/record"
)

const (
	inheritanceFormat = 1
	secretType        = "graft.dev/inherited-namespaces"
	secretLabel       = "graft.dev/inherited-namespaces"
	dataKey           = "namespaces.json"
)

// Inheritance keeps objects running that were made before there was spec.namespaces: for one API group, it lists
// the namespaces that used each configuration then. It is stored in a Secret in graft's namespace.
type Inheritance struct {
	Format int `json:"format"`
	// Namespaces are sorted, by the configuration's name.
	Namespaces map[string][]string `json:"namespaces,omitempty"`
	// Ended are the configurations that have had spec.namespaces since, and inherit nothing ever again.
	Ended []string `json:"ended,omitempty"`
}

// SecretKey names the Secret of a group's inheritance.
func SecretKey(namespace, group string) types.NamespacedName {
	return types.NamespacedName{Namespace: namespace, Name: "graft-namespaces." + group}
}

// Read decodes the Secret. Nil gives an empty inheritance.
func Read(secret *corev1.Secret) (Inheritance, error) {
	in := Inheritance{Format: inheritanceFormat, Namespaces: map[string][]string{}}
	if secret == nil {
		return in, nil
	}
	err := json.Unmarshal(secret.Data[dataKey], &in)
	if err == nil && (in.Format != inheritanceFormat || in.Namespaces == nil) {
		err = fmt.Errorf("it has format %d, which this graft does not know", in.Format)
	}
	if err != nil {
		return Inheritance{}, fmt.Errorf("reading Secret %s/%s: %w", secret.Namespace, secret.Name, err)
	}
	return in, nil
}

// Secret encodes the inheritance.
func (in *Inheritance) Secret(key types.NamespacedName) *corev1.Secret {
	data, _ := json.Marshal(in) // it holds only strings and a number
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: key.Namespace, Name: key.Name, Labels: map[string]string{secretLabel: ""},
		},
		Type: secretType,
		Data: map[string][]byte{dataKey: data},
	}
}

// Use is one namespace's use of one configuration.
type Use struct {
	Config    record.Ref
	Namespace string
}

// EarlierUse returns the use that a record proves, if a graft without spec.namespaces wrote it.
func EarlierUse(e *record.Entry) (use Use, proven bool) {
	if e == nil || e.Err != nil {
		return use, false
	}
	r := &e.Record
	proven = r.Format == 1 && r.Phase != record.Finished && r.Config.Kind == kind.ClusterProviderConfig
	return Use{r.Config, r.Object.Namespace}, proven
}

// Add lets a namespace go on using a configuration, and reports whether that is news.
func (in *Inheritance) Add(use Use) bool {
	name := use.Config.Name
	at, known := slices.BinarySearch(in.Namespaces[name], use.Namespace)
	if known || slices.Contains(in.Ended, name) {
		return false
	}
	in.Namespaces[name] = slices.Insert(in.Namespaces[name], at, use.Namespace)
	return true
}

// End takes a configuration's inheritance away for good, and reports whether it had one.
func (in *Inheritance) End(name string) bool {
	_, had := in.Namespaces[name]
	if had {
		delete(in.Namespaces, name)
		in.Ended = append(in.Ended, name)
	}
	return had
}
