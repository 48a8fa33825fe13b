package simulation

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// invalidValue is the one that the provider's validation refuses.
const invalidValue = "invalid"

// session is the provider as one reconcile has it.
type session struct {
	// Provider is nil. It stands for the calls that the schema gives no cause for.
	plugin.Provider
	world   *world
	process *process
	// subject is nil where graft tries a configuration.
	subject *subject
	// user is the name in the record: the subject's, or that of one of its module's instances.
	user string
	name string
	login
	// found are the resources that a read has found.
	found      map[*resource]bool
	readFailed bool
}

func refusal(format string, args ...any) error {
	return plugin.Diagnostics{{Summary: fmt.Sprintf(format, args...)}}
}

var errNoAnswer = fmt.Errorf("%w: the process has ended", plugin.ErrNoAnswer)

// failure quotes secrets, as careless providers do.
func (s *session) failure(given cty.Value) error {
	return refusal("the service failed with the token %s and the password %s", s.token, text(given, "password"))
}

func (s *session) Validate(_ context.Context, t plugin.Type, config cty.Value) (plugin.Diagnostics, error) {
	at := cty.GetAttrPath("value")
	switch {
	case t.Mode != tfschema.Managed:
	case text(config, "value") == invalidValue:
		return nil, plugin.Diagnostics{{Summary: "the value is not valid", Path: at}}
	case text(config, "lock") != "":
		return plugin.Diagnostics{{Warning: true, Summary: "a lock keeps the resource from being destroyed"}}, nil
	}
	return nil, nil
}

func (s *session) UpgradeState(_ context.Context, t plugin.Type, _ int64, state json.RawMessage) (cty.Value, error) {
	return ctyjson.Unmarshal(state, t.Schema.Block.Type())
}

func (s *session) Import(_ context.Context, t plugin.Type, id string, identity cty.Value) (plugin.Object, error) {
	if !identity.IsNull() {
		id = text(identity, "id")
	}
	return resource{address: address{typeName: t.Name, id: id}}.state(), nil
}

func (s *session) Plan(
	_ context.Context, t plugin.Type, prior plugin.Object, proposed, _ cty.Value,
) (plugin.Result, error) {
	result := plugin.Result{Object: plugin.Object{Value: proposed, Identity: prior.Identity}}
	switch {
	case proposed.IsNull():
	case prior.Value.IsNull():
		attributes := proposed.AsValueMap()
		attributes["id"], attributes["secret"] = cty.UnknownVal(cty.String), cty.UnknownVal(cty.String)
		result.Value = cty.ObjectVal(attributes)
	case naming[t.Name] != "":
		result.RequiresReplace = []cty.Path{cty.GetAttrPath(naming[t.Name]), cty.GetAttrPath("zone")}
	default:
		result.RequiresReplace = []cty.Path{cty.GetAttrPath("zone")}
	}
	return result, nil
}

func (s *session) Read(ctx context.Context, t plugin.Type, current plugin.Object) (plugin.Result, error) {
	r, err := s.read(ctx, address{s.account, t.Name, text(current.Value, "id")})
	if r == nil {
		return plugin.Result{Object: plugin.Object{Value: cty.NullVal(t.Schema.Block.Type())}}, err
	}
	if r.skewed {
		r.value += "!"
	}
	state := r.state()
	if r.emptyNote {
		attributes := state.Value.AsValueMap()
		attributes["note"] = cty.StringVal(r.note)
		state.Value = cty.ObjectVal(attributes)
	}
	return plugin.Result{Object: state}, nil
}

func (s *session) ReadData(ctx context.Context, _ plugin.Type, config cty.Value) (cty.Value, error) {
	r, err := s.read(ctx, address{s.account, itemType, text(config, "id")})
	switch {
	case err != nil:
		return cty.NilVal, err
	case r == nil:
		return cty.NilVal, refusal("there is no item %s", text(config, "id"))
	}
	attributes := map[string]cty.Value{"id": nullable(r.id), "value": nullable(r.value), "secret": nullable(r.secret)}
	return cty.ObjectVal(attributes), nil
}

// read returns a copy of the resource, or nil.
func (s *session) read(ctx context.Context, a address) (seen *resource, err error) {
	w, sent := s.world, time.Now()
	w.mu.Lock()
	defer w.mu.Unlock()
	chance := w.chance(s.name + a.id)
	fault := w.meetFault(chance, anyRead)
	if w.sleep(ctx, w.latency(chance)) != nil || s.process.killed {
		return nil, errNoAnswer
	}
	if r := w.ledger.at(a); fault != noFault || r != nil && r.unreadable {
		w.tracef("%s read %s: failed", s.name, a.id)
		s.readFailed = true
		return nil, oneOf(chance, s.failure(cty.NilVal), errNoAnswer)
	}
	r := w.ledger.visible(a)
	w.tracef("%s read %s in %s: found %t", s.name, a.id, a.account, r != nil)
	if !s.process.previews {
		s.subject.noteRead(a.id, r != nil, sent)
	}
	// A later miss takes nothing back. It is of the search for a namesake, which may ask for the same name.
	if r != nil {
		s.found[r], seen = true, new(*r)
	}
	if w.sleep(ctx, w.latency(chance)) != nil || s.process.killed {
		return nil, errNoAnswer
	}
	return seen, nil
}
