package inputs

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
)

// Renames is a Source that knows of renamed objects.
type Renames interface {
	// PresentName returns the name of the object that has taken over the record at an address, or else the address's.
	PresentName(ctx context.Context, a record.Address) string
}

// PresentName implements Renames.
func (l Live) PresentName(_ context.Context, a record.Address) string {
	return l.Cluster.Records.PresentName(a)
}

func (r *reader) presentName(terraformName, namespace, name string) string {
	renames, ok := r.resolver.Source.(Renames)
	if !ok {
		return name
	}
	a := record.Address{TerraformName: terraformName, Namespace: namespace, Name: name}
	present := renames.PresentName(r.ctx, a)
	if present != name {
		// Another object may take the name.
		r.track(tracked.Address(a))
	}
	return present
}

// presentNames keeps the order of a selector's choice, as another order would be another value.
func (r *reader) presentNames(terraformName, namespace string, names []string) (present []string) {
	seen := sets.New[string]()
	for _, name := range names {
		if name = r.presentName(terraformName, namespace, name); !seen.Has(name) {
			present = append(present, name)
			seen.Insert(name)
		}
	}
	return present
}

// checkMovedFrom notes a spec.movedFrom that can name no other object.
func (r *specReader) checkMovedFrom() {
	if err := CheckMovedFrom(r.Object.Name, r.Object.Spec.MovedFrom); err != nil {
		r.fault("spec.movedFrom", err)
	}
}

// CheckMovedFrom returns the fault of an object's spec.movedFrom, or nil.
func CheckMovedFrom(name, movedFrom string) error {
	switch {
	case movedFrom == "":
		return nil
	case movedFrom == name:
		return errors.New("this is the object's own name; give its former one")
	case len(validation.IsDNS1123Subdomain(movedFrom)) > 0:
		return fmt.Errorf("%q is not a valid object name; give the former name alone, with no kind or namespace",
			movedFrom)
	}
	return nil
}
