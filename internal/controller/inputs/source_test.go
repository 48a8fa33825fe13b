package inputs_test

import (
	"context"
	"testing"

	"github.com/zclconf/go-cty/cty"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/tracked"
	"github.com/graft-k8s/graft/internal/terraform/ctypath"
	"github.com/graft-k8s/graft/internal/terraform/redact"
	"github.com/graft-k8s/graft/internal/testing/testenv/fixture"
)

// source is a cluster in memory. It holds everything by namespace/name.
type source struct {
	secrets    map[string]*corev1.Secret
	configMaps map[string]*corev1.ConfigMap
	configs    map[string]*managed.Config
	objects    []*managed.Object
	referents  map[string]*inputs.Referent
	recorded   map[string][]inputs.Referent
	inherited  []string
	// err fails each read of a Secret or a referent.
	err error
}

func (s *source) Secret(_ context.Context, key types.NamespacedName) (*corev1.Secret, error) {
	return s.secrets[key.String()], s.err
}

func (s *source) ConfigMap(_ context.Context, key types.NamespacedName) (*corev1.ConfigMap, error) {
	return s.configMaps[key.String()], nil
}

func (s *source) Config(_ context.Context, _ *kind.ConfigKind, key types.NamespacedName) (*managed.Config, error) {
	return s.configs[key.String()], nil
}

func (s *source) Inherited(context.Context, record.Ref, inputs.Track) ([]string, error) {
	return s.inherited, nil
}

func (s *source) Objects(context.Context, *kind.Kind, string) ([]*managed.Object, error) {
	return s.objects, nil
}

func (s *source) Referent(_ context.Context, _ *kind.Kind, key types.NamespacedName) (*inputs.Referent, error) {
	return s.referents[key.String()], s.err
}

func (s *source) Recorded(_ context.Context, _ string, key types.NamespacedName) ([]inputs.Referent, error) {
	return s.recorded[key.String()], s.err
}

func (s *source) putSecret(key, name, value string) *corev1.Secret {
	s.secrets[key] = &corev1.Secret{Type: corev1.SecretTypeOpaque, Data: map[string][]byte{name: []byte(value)}}
	return s.secrets[key]
}

// world is the real ledger provider's resolver on a source.
type world struct {
	*source
	*fixture.Provider
	resolver *inputs.Resolver
	tracked  []string
}

// newWorld has, in the namespace team, the item a with a resource, new without one, and replaced between two.
func newWorld(t *testing.T) *world {
	w := &world{Provider: fixture.NewProvider(t, `resources:
  ledger_item:
    references: {value: {terraformName: ledger_item}}
    fields: {password: {generateField: generatePassword}}`)}
	vpc := inputs.Referent{
		Ref:   record.Ref{Group: "aws.example", Kind: "VPC", Namespace: "team", Name: "main"},
		State: cty.ObjectVal(map[string]cty.Value{"id": cty.StringVal("vpc-1")}),
	}
	w.source = &source{
		secrets: map[string]*corev1.Secret{}, configs: map[string]*managed.Config{},
		configMaps: map[string]*corev1.ConfigMap{"team/settings": {Data: map[string]string{"size": "large"}}},
		referents: map[string]*inputs.Referent{
			"team/a": w.item("id-a"), "other/a": w.item("id-other"), "team/new": {}, "team/replaced": {Interrupted: true},
		},
		recorded: map[string][]inputs.Referent{"team/main": {vpc}, "team/twice": {vpc, vpc}},
	}
	w.resolver = &inputs.Resolver{API: w.API, Pool: w.Pool, Source: w.source}
	return w
}

func (w *world) item(id string) *inputs.Referent {
	state := w.Item().Schema.Block.Empty().AsValueMap()
	state["id"], state["secret"] = cty.StringVal(id), cty.StringVal("secret-of-"+id)
	return &inputs.Referent{State: cty.ObjectVal(state)}
}

func (w *world) track(input tracked.Input) {
	if object, ok := input.(tracked.Object); ok {
		w.tracked = append(w.tracked, record.Ref(object).String())
	}
}

func (w *world) request(t *testing.T, spec string) inputs.Request {
	screen := redact.NewScreen(w.Item().SensitivePaths, nil)
	return inputs.Request{Kind: w.Item(), Object: fixture.Item(t, "self", spec), Screen: screen, Track: w.track}
}

// outcome returns an attribute of the resolved spec, or the error.
func (w *world) outcome(t *testing.T, req inputs.Request, attribute string) string {
	in, err := w.resolver.Inputs(t.Context(), req)
	if err != nil {
		return err.Error()
	}
	return attribute + "=" + ctypath.StringAt(in.Config, attribute) + ";"
}

func (s *source) ObjectOfRecord(context.Context, string) (record.Ref, error) {
	return record.Ref{}, s.err
}
