package simulation

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// The resources of Kubernetes itself that the API server has.
const (
	secrets    = "secrets"
	configMaps = "configmaps"
	leases     = "leases"
	events     = "events"
	namespaces = "namespaces"
	crds       = "customresourcedefinitions"
)

func newObject(resource string) object {
	switch resource {
	case secrets:
		return &corev1.Secret{}
	case configMaps:
		return &corev1.ConfigMap{}
	case leases:
		return &coordinationv1.Lease{}
	case configs:
		return &managed.Config{}
	}
	return &managed.Object{}
}

// encoding is the form in which a client asks for objects.
type encoding int

const (
	asJSON encoding = iota
	asProtobuf
	// asMetadata is a PartialObjectMetadata, in protobuf.
	asMetadata
	encodings
)

func encodingOf(r *http.Request) encoding {
	switch accept := r.Header.Get("Accept"); {
	case strings.Contains(accept, "as=PartialObjectMetadata"):
		return asMetadata
	case strings.HasPrefix(accept, runtime.ContentTypeProtobuf):
		return asProtobuf
	}
	return asJSON
}

func (e encoding) contentType() string {
	if e == asJSON {
		return runtime.ContentTypeJSON
	}
	return runtime.ContentTypeProtobuf
}

var wire = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)

func toProtobuf(obj runtime.Object, gvk schema.GroupVersionKind) []byte {
	obj.GetObjectKind().SetGroupVersionKind(gvk)
	return must(runtime.Encode(wire, obj))
}

func (v *version) metadata() metav1.PartialObjectMetadata {
	meta := v.object.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta)
	return metav1.PartialObjectMetadata{ObjectMeta: *meta}
}

func (v *version) encode(e encoding) []byte {
	switch {
	case v.encoded[e] != nil:
	case e == asJSON:
		v.encoded[e] = must(json.Marshal(v.object))
	case e == asMetadata:
		v.encoded[e] = toProtobuf(new(v.metadata()), metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata"))
	default:
		kinds, _, err := scheme.Scheme.ObjectKinds(v.object)
		check(err)
		v.encoded[e] = toProtobuf(v.DeepCopyObject(), kinds[0])
	}
	return v.encoded[e]
}

// encodeList takes only Secrets for asProtobuf, as graft lists nothing else whole.
func encodeList(e encoding, items []*version, revision int) []byte {
	position := metav1.ListMeta{ResourceVersion: strconv.Itoa(revision)}
	switch e {
	case asMetadata:
		list := &metav1.PartialObjectMetadataList{ListMeta: position}
		for _, v := range items {
			list.Items = append(list.Items, v.metadata())
		}
		return toProtobuf(list, metav1.SchemeGroupVersion.WithKind("PartialObjectMetadataList"))
	case asProtobuf:
		list := &corev1.SecretList{ListMeta: position}
		for _, v := range items {
			list.Items = append(list.Items, *v.object.(*corev1.Secret))
		}
		return toProtobuf(list, corev1.SchemeGroupVersion.WithKind("SecretList"))
	}
	list := &metav1.List{ListMeta: position}
	for _, v := range items {
		list.Items = append(list.Items, runtime.RawExtension{Raw: v.encode(asJSON)})
	}
	return must(json.Marshal(list))
}

// decodeBody takes the objects of Kubernetes' own kinds, which are the only ones that graft sends whole.
func decodeBody[T runtime.Object](body []byte, into T) T {
	_, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, into)
	check(err)
	into.GetObjectKind().SetGroupVersionKind(schema.GroupVersionKind{})
	return into
}

func respond(code int, contentType string, body []byte) *http.Response {
	return &http.Response{
		StatusCode: code, Header: http.Header{"Content-Type": {contentType}}, Body: io.NopCloser(bytes.NewReader(body)),
	}
}

// respondStatus answers with an API error, or with success for nil.
func respondStatus(err error) *http.Response {
	status := metav1.Status{Status: metav1.StatusSuccess, Code: http.StatusOK}
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		status = refusal.ErrStatus
	} else {
		check(err)
	}
	status.APIVersion, status.Kind = "v1", "Status"
	return respond(int(status.Code), runtime.ContentTypeJSON, must(json.Marshal(status)))
}
