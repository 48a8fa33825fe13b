// Package tracked names the things that a reconcile reads, and whose change calls for another reconcile.
package tracked

import (
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/controller/record"
)

// Input is one of this package's types. Two inputs are the same only if their types and their values are.
type Input interface{ isInput() }

type (
	// Object is one Kubernetes object. For a managed object it includes the values of its resource.
	Object record.Ref
	// List is all objects of a kind in a namespace, with their labels.
	List struct{ Group, Kind, Namespace string }
	// Address is the records at an address. That is how a process knows the objects of a kind that it does not serve.
	Address record.Address
	// ConnectionSecret is a Secret as the output of the object that writes it.
	ConnectionSecret types.NamespacedName
	// Ownership is which resource an object owns.
	Ownership record.Ref
	// Claimants is the owners whose records have a claim.
	Claimants string
	// Dependants is the objects that depend on an object.
	Dependants record.Ref
	// Progress is how far an object has come: its part in a change, and whether it has caught up with its inputs.
	Progress record.Ref
	// UnreadableRecord is a record that does not say whose it is, by the name of its Secret.
	UnreadableRecord string
)

func (Object) isInput()           {}
func (List) isInput()             {}
func (Address) isInput()          {}
func (ConnectionSecret) isInput() {}
func (Ownership) isInput()        {}
func (Claimants) isInput()        {}
func (Dependants) isInput()       {}
func (UnreadableRecord) isInput() {}
func (Progress) isInput()         {}
