package observe

import "time"

// Memory is what the process remembers of an instance between reconciles. Losing it costs only work.
type Memory struct {
	// Validated is the hash of a configuration that the provider has accepted.
	Validated int
	// Warned holds the digests of the latest warnings that were passed on.
	Warned []string
	// Attempt is the last that this process announced. Unsent says that its apply never began.
	Attempt string
	Unsent  bool
	// Shaped is set once this process has worked out the record's shape.
	Shaped bool
	// Unshared is set once a poll has found no rival under another configuration. Later polls do not look.
	Unshared bool
	// Repairing is set in the reconcile that follows the end of a create-first replacement.
	Repairing bool
	// MissedSince is when the first of the reconciles in a row that have missed the resource read it.
	MissedSince time.Time
	// Comparisons are the last ones with other objects' resources.
	Comparisons []Comparison
	// Declined says why the user's last answer to a stop was not carried out.
	Declined string
	// ApplyError is that of the last apply, free of secrets, until the instance is in order.
	ApplyError string
	// PersistentDiff is the last diff that was still there straight after its own apply.
	PersistentDiff *PersistentDiff
	// LastMatch is when the resource last matched the spec.
	LastMatch time.Time
	// Wait is for another object to plan.
	Wait Wait
}

// Wait is one that ends after a while, as the other object's process may not be running.
type Wait struct {
	// For identifies what is waited for. Anything else begins another wait.
	For   string
	Since time.Time
}

// PersistentDiff is a diff that its own apply has not ended.
type PersistentDiff struct {
	// Config is the hash of the configuration, and Fields names what differed.
	Config int
	Fields string
	// Repeats counts how often that had happened before At.
	Repeats int
	At      time.Time
}
