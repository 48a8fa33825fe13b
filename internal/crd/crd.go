// Package crd models CustomResourceDefinitions and writes them as YAML and JSON.
//
// Its types mirror apiextensions.k8s.io/v1 without importing Kubernetes, so that programs using them start fast.
// The json tags give the wire names, and the types can be read with encoding/json.
package crd

// The scopes of a kind.
const (
	Namespaced = "Namespaced"
	Cluster    = "Cluster"
)

// CRD is an apiextensions.k8s.io/v1 CustomResourceDefinition, without its status.
type CRD struct {
	Labels, Annotations map[string]string

	Group string
	Names Names
	// Scope is Namespaced or Cluster.
	Scope string
	// Versions are written in the order given.
	Versions   []Version
	Conversion *Conversion
	// PreserveUnknownFields is the deprecated spec field, written only when set.
	PreserveUnknownFields *bool
}

// Name returns the CRD's metadata.name: <plural>.<group>.
func (c *CRD) Name() string { return c.Names.Plural + "." + c.Group }

// FileName returns <group>_<plural>.yaml.
func (c *CRD) FileName() string { return c.Group + "_" + c.Names.Plural + ".yaml" }

// Names are the names under which a kind is served.
type Names struct {
	Kind       string   `json:"kind"`
	ListKind   string   `json:"listKind,omitempty"`
	Plural     string   `json:"plural"`
	Singular   string   `json:"singular,omitempty"`
	ShortNames []string `json:"shortNames,omitempty"`
	Categories []string `json:"categories,omitempty"`
}

// Version is one API version of a kind.
type Version struct {
	Name               string
	Served, Storage    bool
	Deprecated         bool
	DeprecationWarning *string
	// Schema is the version's schema.openAPIV3Schema.
	Schema *Schema
	// Subresources is written as {} when it is set but empty.
	Subresources *Subresources
	// Columns are the additionalPrinterColumns.
	Columns []Column
	// SelectableFields holds the jsonPath of each selectable field.
	SelectableFields []string
}

// Subresources says which subresources a version serves.
type Subresources struct {
	Status bool
	Scale  *Scale
}

// Scale maps the scale subresource to fields.
type Scale struct {
	SpecReplicasPath   string  `json:"specReplicasPath"`
	StatusReplicasPath string  `json:"statusReplicasPath"`
	LabelSelectorPath  *string `json:"labelSelectorPath,omitempty"`
}

// Column is a column of kubectl get.
type Column struct {
	Name        string `json:"name"`
	Type        string `json:"type"`
	Format      string `json:"format,omitempty"`
	Description string `json:"description,omitempty"`
	Priority    int32  `json:"priority,omitempty"`
	JSONPath    string `json:"jsonPath"`
}

// Conversion says how the API server converts between versions.
type Conversion struct {
	// Strategy is None or Webhook.
	Strategy string             `json:"strategy"`
	Webhook  *WebhookConversion `json:"webhook,omitempty"`
}

// WebhookConversion locates a conversion webhook.
type WebhookConversion struct {
	ClientConfig             *ClientConfig `json:"clientConfig,omitempty"`
	ConversionReviewVersions []string      `json:"conversionReviewVersions"`
}

// ClientConfig is a webhook's address: a URL or a Service.
type ClientConfig struct {
	URL      string   `json:"url,omitempty"`
	Service  *Service `json:"service,omitempty"`
	CABundle []byte   `json:"caBundle,omitempty"`
}

// Service refers to the Service in front of a webhook.
type Service struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Path      string `json:"path,omitempty"`
	Port      int32  `json:"port,omitempty"`
}
