package conversion_test

import (
	"net/http"
	"testing"

	"github.com/crossplane/upjet/v2/pkg/config"
	ujconfig "github.com/crossplane/upjet/v2/pkg/config/conversion"
	ujconversion "github.com/crossplane/upjet/v2/pkg/controller/conversion"
	"github.com/crossplane/upjet/v2/pkg/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	crconversion "sigs.k8s.io/controller-runtime/pkg/conversion"
	crwebhook "sigs.k8s.io/controller-runtime/pkg/webhook/conversion"
)

// The types below stand for those that Upjet generates: pointers throughout, one set per version.

type leaf struct {
	Name    *string  `json:"name,omitempty"`
	Enabled *bool    `json:"enabled,omitempty"`
	Days    *float64 `json:"days,omitempty"`
}

type block[L any] struct {
	ID     *string `json:"id,omitempty"`
	Filter L       `json:"filter,omitempty"`
	Target L       `json:"target,omitempty"`
}

// fields has 17 singleton paths: five blocks with two more inside each, and two leaves.
type fields[L, B any] struct {
	Region      *string            `json:"region,omitempty"`
	Tags        map[string]*string `json:"tags,omitempty"`
	Logging     L                  `json:"logging,omitempty"`
	Versioning  L                  `json:"versioning,omitempty"`
	Encryption  B                  `json:"encryption,omitempty"`
	Lock        B                  `json:"lock,omitempty"`
	Replication B                  `json:"replication,omitempty"`
	Website     B                  `json:"website,omitempty"`
	Lifecycle   B                  `json:"lifecycle,omitempty"`
}

type (
	listFields     = fields[[]leaf, []block[[]leaf]]
	embeddedFields = fields[*leaf, *block[*leaf]]
)

// Unused supplies the methods that a conversion never calls.
type Unused struct{ resource.Terraformed }

// Bucket is a managed resource whose fields are F.
type Bucket[F any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Unused            `json:"-"`

	Spec struct {
		ForProvider        F        `json:"forProvider"`
		InitProvider       F        `json:"initProvider,omitempty"`
		ManagementPolicies []string `json:"managementPolicies,omitempty"`
	} `json:"spec"`
	Status struct {
		AtProvider F                  `json:"atProvider,omitempty"`
		Conditions []metav1.Condition `json:"conditions,omitempty"`
	} `json:"status,omitempty"`
}

func (*Bucket[F]) GetTerraformResourceType() string { return "bucket" }

// DeepCopyObject is shallow, which is enough here and only makes Upjet faster.
func (b *Bucket[F]) DeepCopyObject() runtime.Object { return new(*b) }

type hubBucket struct {
	Bucket[embeddedFields] `json:",inline"`
}

func (*hubBucket) Hub() {}

type spokeBucket struct {
	Bucket[listFields] `json:",inline"`
}

func (s *spokeBucket) ConvertTo(h crconversion.Hub) error {
	return ujconversion.RoundTrip(&h.(*hubBucket).Bucket, &s.Bucket)
}

func (s *spokeBucket) ConvertFrom(h crconversion.Hub) error {
	return ujconversion.RoundTrip(&s.Bucket, &h.(*hubBucket).Bucket)
}

// upjetHandler registers the conversions that Upjet's providers give a kind with singleton lists.
func upjetHandler(b *testing.B) http.Handler {
	paths := []string{"logging", "versioning"}
	for _, name := range []string{"encryption", "lock", "replication", "website", "lifecycle"} {
		paths = append(paths, name, name+"[*].filter", name+"[*].target")
	}
	prefixes := ujconfig.DefaultPathPrefixes()
	provider := &config.Provider{Resources: map[string]*config.Resource{"bucket": {Conversions: []ujconfig.Conversion{
		ujconfig.NewIdentityConversionExpandPaths(ujconfig.AllVersions, ujconfig.AllVersions, prefixes, paths...),
		ujconfig.NewSingletonListConversion("v1beta1", "v1beta2", prefixes, paths, ujconfig.ToEmbeddedObject),
		ujconfig.NewSingletonListConversion("v1beta2", "v1beta1", prefixes, paths, ujconfig.ToSingletonList),
	}}}}
	scheme := runtime.NewScheme()
	scheme.AddKnownTypeWithName(schema.GroupVersionKind{Group: group, Version: "v1beta1", Kind: "Bucket"}, new(spokeBucket))
	scheme.AddKnownTypeWithName(schema.GroupVersionKind{Group: group, Version: "v1beta2", Kind: "Bucket"}, new(hubBucket))
	if err := ujconversion.RegisterConversions(provider, provider, scheme); err != nil {
		b.Fatal(err)
	}
	return crwebhook.NewWebhookHandler(scheme, crwebhook.NewRegistry())
}
