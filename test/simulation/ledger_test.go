package simulation

import (
	"fmt"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
)

// secretMark begins every secret, so that a leak is easy to find.
const secretMark = "hush-"

// ledger is the service behind the provider. It holds every resource that there has ever been, oldest first.
type ledger struct {
	resources []*resource
	// inFlight are the applies that have been sent and have not ended.
	inFlight []*apply
	// ended are those that have, in that order.
	ended []timedStep
}

// values are the attributes that a configuration gives. An empty one is null.
type values struct {
	value string
	// zone forces a replacement.
	zone string
	// parent is for references, and note for whatever else an expression gives.
	parent, note string
	// lock has the service refuse a destroy.
	lock     string
	password string
}

// address is where a call looks for a resource.
type address struct{ account, typeName, id string }

type resource struct {
	address
	values
	// secret is made up by the create. It also tells a resource from an earlier one with the same address.
	secret string
	made   time.Time
	gone   bool
	// hiddenUntil is when calls stop acting as if it did not exist.
	hiddenUntil time.Time
	// skewed has reads report another value than was applied, which is a diff that no apply removes.
	skewed bool
	// emptyNote has reads report a note that is null as empty, as the SDK does.
	emptyNote bool
	// unreadable has every read of it fail.
	unreadable bool

	provenance
}

func (r *resource) String() string { return fmt.Sprintf("%s in %s", r.id, r.account) }

// at returns the resource that exists at an address, or nil.
func (l *ledger) at(a address) *resource {
	for _, r := range l.resources {
		if r.address == a && !r.gone {
			return r
		}
	}
	return nil
}

// visible is at for a call of the provider.
func (l *ledger) visible(a address) *resource {
	if r := l.at(a); r != nil && !time.Now().Before(r.hiddenUntil) {
		return r
	}
	return nil
}

// withSecret returns the resource that a state is of, even if it is gone, or nil.
func (l *ledger) withSecret(secret string) *resource {
	for _, r := range l.resources {
		if r.secret == secret {
			return r
		}
	}
	return nil
}

// addResource makes up an ID if the address has none.
func (w *world) addResource(a address, v values) *resource {
	if a.id == "" {
		a.id = w.unique("id-")
	}
	r := &resource{address: a, values: v, secret: w.unique(secretMark+"generated-") + "."}
	r.made, r.owners = time.Now(), map[*subject]change{}
	w.ledger.resources = append(w.ledger.resources, r)
	return r
}

func text(object cty.Value, attribute string) string {
	if object.IsNull() {
		return ""
	}
	if v := object.GetAttr(attribute); v.IsKnown() && !v.IsNull() {
		return v.AsString()
	}
	return ""
}

func nullable(s string) cty.Value {
	if s == "" {
		return cty.NullVal(cty.String)
	}
	return cty.StringVal(s)
}

func valuesOf(v cty.Value) values {
	return values{
		text(v, "value"), text(v, "zone"), text(v, "parent"), text(v, "note"), text(v, "lock"), text(v, "password"),
	}
}

// state is the resource as the provider reports it.
func (r resource) state() plugin.Object {
	attributes := map[string]cty.Value{
		"id": nullable(r.id), "secret": nullable(r.secret), "value": nullable(r.value), "zone": nullable(r.zone),
		"parent": nullable(r.parent), "note": nullable(r.note), "lock": nullable(r.lock),
		"password": nullable(r.password),
	}
	if attribute, named := naming[r.typeName]; named {
		attributes[attribute] = nullable(r.id)
		return plugin.Object{Value: cty.ObjectVal(attributes)}
	}
	identity := cty.ObjectVal(map[string]cty.Value{"id": nullable(r.id)})
	return plugin.Object{Value: cty.ObjectVal(attributes), Identity: identity}
}
