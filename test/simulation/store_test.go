package simulation

import (
	"cmp"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// store is the API server's storage: resource versions, generations, finalizers and the status subresource.
type store struct {
	revision int
	objects  map[key]*version
	// changes holds all that has happened to each resource, oldest first.
	changes map[string][]change
	// onChange is told of each change once it is stored.
	onChange func(change)
}

// key names an object. resource is the plural of its kind.
type key struct{ resource, namespace, name string }

func (k key) String() string { return k.resource + "/" + k.name }

func (k key) groupResource() schema.GroupResource { return schema.GroupResource{Resource: k.resource} }

type object interface {
	metav1.Object
	runtime.Object
}

// version is one stored version of an object. It never changes.
type version struct {
	object
	encoded [encodings][]byte
	// record is what a record's Secret holds, and else nil.
	record *storedRecord
}

// change is one write. before is nil for a create, and after for a deletion.
type change struct {
	key
	// by is nil for what no graft has written.
	by            *process
	before, after *version
	revision      int
	at            time.Time
}

// stored returns an object, or nil.
func stored[T object](s *store, k key) (obj T) {
	if v := s.objects[k]; v != nil {
		obj = v.object.(T)
	}
	return obj
}

// keys returns those of one resource, sorted.
func (s *store) keys(resource string) (keys []key) {
	for k := range s.objects {
		if k.resource == resource {
			keys = append(keys, k)
		}
	}
	slices.SortFunc(keys, func(a, b key) int {
		return cmp.Or(strings.Compare(a.namespace, b.namespace), strings.Compare(a.name, b.name))
	})
	return keys
}

func (s *store) create(by *process, k key, obj object) (*version, error) {
	if s.objects[k] != nil {
		return nil, apierrors.NewAlreadyExists(k.groupResource(), k.name)
	}
	obj.SetName(k.name)
	obj.SetNamespace(k.namespace)
	obj.SetUID(types.UID("uid-" + strconv.Itoa(s.revision) + "-"))
	obj.SetCreationTimestamp(metav1.Now().Rfc3339Copy())
	obj.SetDeletionTimestamp(nil)
	switch obj := obj.(type) {
	case *managed.Object:
		if obj.Generation, obj.Status = 1, (managed.Status{}); obj.Kind == moduleKind {
			obj.Status.Answer = &managed.Answer{} // the CRD's default
		}
	case *managed.Config:
		obj.Generation, obj.Status = 1, managed.Status{}
	case *corev1.Secret:
		defaultSecret(obj)
	}
	return s.commit(by, k, obj), nil
}

func defaultSecret(secret *corev1.Secret) {
	secret.Type = cmp.Or(secret.Type, corev1.SecretTypeOpaque)
	for name, text := range secret.StringData {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[name] = []byte(text)
	}
	secret.StringData = nil
}

// update stores only the status of obj, or else all but that.
func (s *store) update(by *process, k key, obj object, status bool) (*version, error) {
	old := s.objects[k]
	if err := checkVersion(k, old, obj.GetResourceVersion()); err != nil {
		return nil, err
	}
	obj.SetResourceVersion(old.GetResourceVersion())
	obj.SetNamespace(k.namespace)
	obj.SetUID(old.GetUID())
	obj.SetGeneration(old.GetGeneration())
	obj.SetCreationTimestamp(old.GetCreationTimestamp())
	obj.SetDeletionTimestamp(old.GetDeletionTimestamp())
	switch obj := obj.(type) {
	case *managed.Object:
		keepOtherPart(obj, old.object.(*managed.Object), status)
	case *managed.Config:
		keepOtherPart(obj, old.object.(*managed.Config), status)
	case *corev1.Secret:
		if defaultSecret(obj); obj.Type != old.object.(*corev1.Secret).Type {
			return nil, invalid(k, "type", "the field is immutable")
		}
	}
	added := func(finalizer string) bool { return !slices.Contains(old.GetFinalizers(), finalizer) }
	switch deleting := old.GetDeletionTimestamp() != nil; {
	case deleting && slices.ContainsFunc(obj.GetFinalizers(), added):
		return nil, invalid(k, "metadata.finalizers", "no new finalizers can be added if the object is being deleted")
	case deleting && len(obj.GetFinalizers()) == 0:
		s.commit(by, k, nil)
		return &version{object: obj}, nil
	case reflect.DeepEqual(obj, old.object):
		return old, nil
	}
	return s.commit(by, k, obj), nil
}

func keepOtherPart[S any](next, old *managed.Of[S], status bool) {
	if status {
		next.ObjectMeta, next.Spec = old.ObjectMeta, old.Spec
		return
	}
	if next.Status = old.Status; !reflect.DeepEqual(next.Spec, old.Spec) {
		next.Generation++
	}
}

// checkVersion takes any version if wanted is empty.
func checkVersion(k key, old *version, wanted string) error {
	switch {
	case old == nil:
		return apierrors.NewNotFound(k.groupResource(), k.name)
	case wanted != "" && wanted != old.GetResourceVersion():
		return apierrors.NewConflict(k.groupResource(), k.name, errors.New("the object has been modified"))
	}
	return nil
}

func invalid(k key, path, why string) error {
	faults := field.ErrorList{field.Forbidden(field.NewPath(path), why)}
	return apierrors.NewInvalid(schema.GroupKind{Kind: k.resource}, k.name, faults)
}

// delete removes an object, or marks it if it has finalizers. resourceVersion may be empty.
func (s *store) delete(by *process, k key, resourceVersion string) error {
	old := s.objects[k]
	switch err := checkVersion(k, old, resourceVersion); {
	case err != nil:
		return err
	case len(old.GetFinalizers()) == 0:
		s.commit(by, k, nil)
	case old.GetDeletionTimestamp() == nil:
		marked := old.DeepCopyObject().(object)
		marked.SetDeletionTimestamp(new(metav1.Now().Rfc3339Copy()))
		if marked.GetGeneration() > 0 {
			marked.SetGeneration(marked.GetGeneration() + 1)
		}
		s.commit(by, k, marked)
	}
	return nil
}

// commit stores obj, or removes the object if that is nil.
func (s *store) commit(by *process, k key, obj object) *version {
	s.revision++
	c := change{key: k, by: by, before: s.objects[k], revision: s.revision, at: time.Now()}
	delete(s.objects, k)
	if obj != nil {
		obj.SetResourceVersion(strconv.Itoa(s.revision))
		c.after = &version{object: obj, record: recordIn(obj)}
		s.objects[k] = c.after
	}
	s.changes[k.resource] = append(s.changes[k.resource], c)
	s.onChange(c)
	if obj == nil && len(c.before.GetOwnerReferences()) == 0 {
		s.collect(c.before)
	}
	return c.after
}

// collect deletes the Secrets of an owner that is gone, as the garbage collector does.
func (s *store) collect(owner metav1.Object) {
	owned := func(ref metav1.OwnerReference) bool { return ref.UID == owner.GetUID() }
	for _, k := range s.keys(secrets) {
		if v := s.objects[k]; v != nil && slices.ContainsFunc(v.GetOwnerReferences(), owned) {
			_ = s.delete(nil, k, "") // it exists
		}
	}
}

// modify changes an object as a person would, if it exists. edit may replace fields and entries of the metadata.
func modify[T object](s *store, k key, edit func(T)) {
	if v := s.objects[k]; v != nil {
		obj := v.DeepCopyObject().(T)
		edit(obj)
		must(s.update(nil, k, obj, false))
	}
}

// annotate removes the annotation if the value is empty.
func annotate(obj metav1.Object, name, value string) {
	annotations := map[string]string{}
	maps.Copy(annotations, obj.GetAnnotations())
	if annotations[name] = value; value == "" {
		delete(annotations, name)
	}
	obj.SetAnnotations(annotations)
}

// must is for what only a fault of the simulation itself can make fail.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// lastChange returns that of an object, or the zero change.
func (s *store) lastChange(k key) change {
	for _, c := range slices.Backward(s.changes[k.resource]) {
		if c.key == k {
			return c
		}
	}
	return change{}
}
