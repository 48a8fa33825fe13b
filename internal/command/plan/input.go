package plan

import (
	stdjson "encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/connection"
	"github.com/graft-k8s/graft/internal/controller/reconcile"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// input is all that bears on a plan.
type input struct {
	// objects are those of the manifests in their order, then the pruned ones, and then their other dependants.
	objects  []*object
	byRef    map[record.Ref]*object
	byRecord map[string]*object
	// successors are the objects of the manifests by the one that their spec.movedFrom names.
	successors map[record.Address][]*object
	// writers are the objects of the manifests by their connection Secrets.
	writers map[types.NamespacedName]*object

	configs    map[record.Ref]*managed.Config
	secrets    map[types.NamespacedName]*corev1.Secret
	configMaps map[types.NamespacedName]*corev1.ConfigMap
	// others counts the documents that are none of these.
	others int
}

// object is a managed resource, and its plan.
type object struct {
	ref  record.Ref
	api  *kind.API
	kind *kind.Kind
	// entry and manifest are nil for an object outside the manifests, which instead follows others.
	entry   *entry
	follows []*object
	// listed is set for an object that is planned as it is stored, whatever the manifests hold.
	listed bool
	// manifest and stored are at the kind's reconcile version. stored is nil if the cluster has no such object.
	manifest, stored *managed.Object

	// preview is nil if there is an error, or no reason to plan the object.
	preview *reconcile.Preview
	err     error
	// changes is set if the resource or the connection Secret would change.
	changes bool
	// mayGo is set for a resource that does not change, and that may live inside one that is replaced. takesAlong is set if
	// what lives inside the object may go too.
	mayGo, takesAlong bool
	// pruned is set for an object that would be deleted. It has a deletion in place of a preview.
	pruned   bool
	deletion reconcile.Deletion
	// awaited are the referents that its last try asked for too early. planned changes only between rounds.
	awaited []*object
	planned bool
	// breaksCycle is set on one object of a cycle of references, which takes its referents as they are today.
	breaksCycle bool
}

func (o *object) inManifests() bool { return o != nil && o.entry != nil }

func newInput() *input {
	return &input{
		byRef: map[record.Ref]*object{}, byRecord: map[string]*object{}, writers: map[types.NamespacedName]*object{},
		successors: map[record.Address][]*object{},
		configs:    map[record.Ref]*managed.Config{},
		secrets:    map[types.NamespacedName]*corev1.Secret{}, configMaps: map[types.NamespacedName]*corev1.ConfigMap{},
	}
}

func (in *input) index(obj *object) {
	in.byRef[obj.ref], in.byRecord[obj.ref.RecordName()] = obj, obj
}

// add takes an entry that has no fault.
func (in *input) add(e *entry) error {
	text, err := json.Marshal(e.content.Object)
	switch {
	case err != nil:
		return err
	case e.typ.kind != nil:
		return in.addManaged(e, text)
	case e.typ.crd != nil:
		in.configs[e.ref], err = reconciled[managed.Config](e.typ, text)
		return err
	case e.Kind == "ConfigMap":
		in.configMaps[e.ref.Key()], err = reconciled[corev1.ConfigMap](e.typ, text)
		return err
	}
	return in.addSecret(e, text)
}

func (in *input) addManaged(e *entry, text []byte) (err error) {
	obj := &object{ref: e.ref, api: e.typ.api, kind: e.typ.kind, entry: e}
	if obj.manifest, err = reconciled[managed.Object](e.typ, text); err != nil {
		return err
	}
	if e.stored != nil {
		if obj.stored, err = reconciled[managed.Object](e.typ, e.stored.json); err != nil {
			return err
		}
	}
	in.objects = append(in.objects, obj)
	in.index(obj)
	if from := obj.address(); obj.manifest.Spec.MovedFrom != "" {
		from.Name = obj.manifest.Spec.MovedFrom
		in.successors[from] = append(in.successors[from], obj)
	}
	if key, wanted := connection.Key(obj.manifest); wanted && in.writers[key] == nil {
		in.writers[key] = obj
	}
	return nil
}

func (in *input) addSecret(e *entry, text []byte) error {
	secret := &corev1.Secret{}
	if json.Unmarshal(text, secret) != nil {
		// The decoder's own words could quote a value.
		return fmt.Errorf("%s: each value must be a string, in base64 under data", e.ref)
	}
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, value := range secret.StringData {
		secret.Data[key] = []byte(value)
	}
	in.secrets[e.ref.Key()] = secret
	return nil
}

// reconciled decodes an object of a type at the version that the controller reads.
func reconciled[T any](typ *apiType, text []byte) (_ *T, err error) {
	if typ.convert != nil {
		if text, err = typ.convert(text); err != nil {
			return nil, err
		}
	}
	decoded := new(T)
	if own, ok := any(decoded).(stdjson.Unmarshaler); ok {
		// Unmarshal would read the text twice before it got there.
		return decoded, own.UnmarshalJSON(text)
	}
	return decoded, json.Unmarshal(text, decoded)
}
