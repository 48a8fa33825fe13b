package schedule

import "github.com/graft-k8s/graft/internal/controller/record"

// Key names something that gets turns. It need not be a Kubernetes object. Its type must be comparable.
type Key interface {
	// GetNamespace returns the namespace whose share of the limits the key uses, which may be empty.
	GetNamespace() string
	// String tells the key from all others, and is the same in every process.
	String() string
}

// ObjectKey is the Key of a managed object.
type ObjectKey record.Ref

// GetNamespace returns the object's namespace.
func (k ObjectKey) GetNamespace() string { return k.Namespace }

func (k ObjectKey) String() string { return k.Group + " " + record.Ref(k).String() }

// RecordKey is the Key of a record that needs work apart from its object. It is the name of the record's Secret.
type RecordKey string

// GetNamespace returns no namespace, as that work is graft's own.
func (RecordKey) GetNamespace() string { return "" }

func (k RecordKey) String() string { return string(k) }
