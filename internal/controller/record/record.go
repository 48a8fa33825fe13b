// Package record keeps each object's record: all that graft knows of its resource, in a Secret.
package record

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// Format numbers the layout of a Record. A change that an earlier release would misread needs a new
// number and a migration in decode.
const Format = 2

// Record is what graft knows of one resource instance. Its maps, slices and pointers are shared between copies:
// replace them, never change them in place. The groups are embedded, so the stored JSON is one flat object.
type Record struct {
	// Format is the one in which the record was stored. It is zero for one that never was.
	Format int `json:"format"`
	migration

	Subject
	Retention
	Location
	Ownership
	Operation
	Existence
	Adoption
	Review
	Dependencies
	Progress
	Move
	Snapshot
	Redaction
	// Change is set while the object takes part in a replacement that spans several.
	Change *Change `json:"change,omitempty"`
	// Module is set for a module's object.
	Module *Module `json:"module,omitempty"`

	// Displaced are states that this record no longer holds. Store.Save gives each a Secret of its own first.
	Displaced []Record `json:"-"`
}

// Standing says whether a record is in use.
type Standing string

// The standings. Only a live record claims a resource, resolves references and holds a configuration.
const (
	Live Standing = ""
	// Released is the record of a resource that its owner has left. An object of its name can take it back.
	Released Standing = "released"
	// SetAside is a state that reads have stopped finding. It is read again, ever more rarely.
	SetAside Standing = "setAside"
)

// Phase is what graft is in the middle of. It is written before the provider is called.
type Phase string

// The phases.
const (
	Settled   Phase = ""
	Creating  Phase = "creating"
	Updating  Phase = "updating"
	Replacing Phase = "replacing"
	// Deleting alone is written after the call has begun, if that takes long.
	Deleting Phase = "deleting"
	// Finished marks the record of an object whose deletion lacks only its finalizer's removal.
	// Such a record holds nothing, and may be overwritten or deleted.
	Finished Phase = "finished"
)

// Provider identifies a provider binary. Version is empty where it is not known.
type Provider struct {
	Fingerprint string `json:"fingerprint"`
	Version     string `json:"version,omitempty"`
}

// Holds says whether a resource exists, or may exist, that the record stands for.
func (r *Record) Holds() bool { return r.State != nil || r.Deposed != nil || r.Phase == Creating }

// Active says whether the record is live and Holds.
func (r *Record) Active() bool { return r.Standing == Live && r.Holds() }

// Usable says whether others may take values from State.
func (r *Record) Usable() bool {
	return r.Standing == Live && r.State != nil && r.Tainted == "" && r.Phase != Creating
}

// IsFor says whether the record is that subject's: the subject has the token, or has lost it but kept the UID.
func (r *Record) IsFor(s Subject) bool {
	return r.Token != "" && (r.Token == s.Token || r.UID == s.UID)
}

// BelongsTo is IsFor for an object.
func (r *Record) BelongsTo(obj *managed.Object) bool {
	return r.IsFor(Subject{UID: obj.UID, Token: obj.Annotations[managed.AnnotationToken]})
}

// HasName says whether an external name is the record's, or one that its object may still show.
func (r *Record) HasName(name string) bool { return name == r.ExternalName || name == r.FormerName }

// Ref names an API object at no particular version.
type Ref struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Key returns the namespace and name.
func (r Ref) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: r.Namespace, Name: r.Name}
}

// String gives the kind and key, for messages.
func (r Ref) String() string {
	return r.Kind + " " + strings.TrimPrefix(r.Key().String(), "/")
}

// WithType is String with the Terraform type, if that is known. Kinds in two groups can have one name.
func (r Ref) WithType(terraformName string) string {
	if terraformName == "" {
		return r.String()
	}
	return r.String() + " [" + terraformName + "]"
}

// NamePrefix begins the name of every record's Secret.
const NamePrefix = "graft-record-"

// RecordName returns the name of the Secret that holds the object's record.
func (r Ref) RecordName() string { return NamePrefix + Hash(r.Group, r.Kind, r.Namespace, r.Name) }

// IsName says whether a text can be the result of RecordName.
func IsName(text string) bool {
	digest, prefixed := strings.CutPrefix(text, NamePrefix)
	_, err := hex.DecodeString(digest)
	return prefixed && err == nil
}

// Hash returns a digest of parts that fits a name or a label. Stored records depend on it.
func Hash(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:20])
}
