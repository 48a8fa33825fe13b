// Package statefile reads and writes the state files of Terraform and OpenTofu, in their format 4.
package statefile

import (
	"encoding/json"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// State is what graft needs of a state file.
type State struct {
	// Version is that of the program which wrote it.
	Version string
	// Instances are those of the managed resources, in the file's order, and Data those of the data sources.
	Instances, Data []*Instance
}

// Instance is one instance of a resource or a data source.
type Instance struct {
	Address  Address
	Provider ProviderConfig
	// Current is nil if only deposed objects are left.
	Current *Object
	// Deposed are the old objects of create-before-destroy replacements that have not finished.
	Deposed []Object
}

// Object is the state of one real resource.
type Object struct {
	// Stored has no attributes if the object is still in the flat form of Terraform 0.11.
	lifecycle.Stored
	Tainted             bool
	CreateBeforeDestroy bool
	// SkipDestroy is OpenTofu's destroy = false.
	SkipDestroy bool
	// Sensitive are the paths that the configuration or the schema marked as secret.
	Sensitive []cty.Path
	// Dependencies are all that the object depends on, directly or not, as Address.Resource gives them.
	Dependencies []string
}

const (
	format      = 4
	modeManaged = "managed"
	modeData    = "data"
	tainted     = "tainted"
)

type fileJSON struct {
	Version          int                        `json:"version"`
	TerraformVersion string                     `json:"terraform_version"`
	Serial           uint64                     `json:"serial"`
	Lineage          string                     `json:"lineage"`
	Outputs          map[string]json.RawMessage `json:"outputs"`
	Resources        []resourceJSON             `json:"resources"`
}

type resourceJSON struct {
	Module    string       `json:"module,omitempty"`
	Mode      string       `json:"mode"`
	Type      string       `json:"type"`
	Name      string       `json:"name"`
	Provider  string       `json:"provider,omitempty"`
	Instances []objectJSON `json:"instances"`
}

type objectJSON struct {
	Key     json.RawMessage `json:"index_key,omitempty"`
	Status  string          `json:"status,omitempty"`
	Deposed string          `json:"deposed,omitempty"`
	// Provider is set where OpenTofu's provider block has for_each.
	Provider            string          `json:"provider,omitempty"`
	SchemaVersion       int64           `json:"schema_version"`
	Attributes          json.RawMessage `json:"attributes,omitempty"`
	Sensitive           []pathJSON      `json:"sensitive_attributes"`
	IdentityVersion     int64           `json:"identity_schema_version,omitempty"`
	Identity            json.RawMessage `json:"identity,omitempty"`
	Private             []byte          `json:"private,omitempty"`
	Dependencies        []string        `json:"dependencies,omitempty"`
	CreateBeforeDestroy bool            `json:"create_before_destroy,omitempty"`
	SkipDestroy         bool            `json:"skip_destroy,omitempty"`
}
