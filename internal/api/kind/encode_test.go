package kind_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/graft-k8s/graft/config"
	"github.com/graft-k8s/graft/internal/api/codec"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// elsewhere keeps what Encode hands over, and gives it back to Decode. It diverts values at random.
type elsewhere struct {
	chance  *rand.Rand
	values  []codec.Value
	secrets map[string]cty.Value
}

func newElsewhere(seed int) *elsewhere {
	return &elsewhere{chance: rand.New(rand.NewPCG(uint64(seed), 0)), secrets: map[string]cty.Value{}}
}

func (*elsewhere) Refer(codec.Entry) []string { return nil }

func (e *elsewhere) Divert(p codec.Entry) bool {
	if p.Exact && e.chance.IntN(8) > 0 {
		return false
	}
	e.values = append(e.values, codec.Value{Field: p.Field, Value: p.Value})
	return true
}

func (e *elsewhere) Secret(field string, content cty.Value) codec.SecretRef {
	e.secrets[field] = content
	if content.Type().IsMapType() {
		return codec.SecretRef{Name: field}
	}
	return codec.SecretRef{Name: field, Key: "k"}
}

type storedSecrets struct {
	codec.Inputs
	byName map[string]cty.Value
}

func (s storedSecrets) Secret(_ string, ref codec.SecretRef) (cty.Value, error) {
	return s.byName[ref.Name], nil
}

func checkEncode(v *kind.Version, value cty.Value, seed int) error {
	out := newElsewhere(seed)
	spec, err := v.Encode(value, out)
	if err != nil {
		return err
	}
	back, err := v.Decode(codec.Spec{ForProvider: spec, Values: out.values}, storedSecrets{byName: out.secrets})
	switch {
	case err != nil:
		return fmt.Errorf("%w\nin %s", err, spec)
	case strings.Contains(string(spec), "canary"):
		return fmt.Errorf("a secret is in %s", spec)
	case !back.RawEquals(value):
		return fmt.Errorf("%s\ngives %#v\nnot %#v", spec, back, value)
	}
	return nil
}

func TestEncodeIsTheInverseOfDecode(t *testing.T) {
	apis := []*kind.API{must(newAcme("versions: [{name: v1, singletonLists: list}, {name: v2}]\n" +
		"resources: {acme_store_bucket: {fields: {serial: {asString: true}, count: {integer: true}}}}"))}
	for _, name := range []string{"tls", "vault", "kubernetes", "helm"} {
		apis = append(apis, must(kind.New(&config.Config{}, must(plugin.LoadSchema(t.Context(), tool.Provider(t, name))))))
	}
	for _, api := range apis {
		for _, k := range api.Kinds {
			for _, v := range k.Versions {
				samples := rapid.Custom(func(t *rapid.T) *sample { return newSample(t, v) })
				for seed := range max(2, 200/len(api.Kinds)) {
					spec := codec.Spec{ForProvider: must(json.Marshal(samples.Example(seed).spec))}
					if err := checkEncode(v, must(v.Decode(spec, new(echo))), seed); err != nil {
						t.Fatalf("%s %s, seed %d: %v", k.TerraformName, v.Name, seed, err)
					}
				}
			}
		}
	}
}

func TestEncodeDivertsWhatASpecCannotHold(t *testing.T) {
	k := acmeKind(bucket, "")
	for name, v := range map[string]cty.Value{
		"size": cty.MustParseNumberVal("123456789012345678901234567890"),
		"tags": cty.MapVal(map[string]cty.Value{"a": cty.NullVal(cty.String)}),
	} {
		attributes := k.Schema.Block.Empty().AsValueMap()
		attributes[name] = v
		if err := checkEncode(k.Reconcile, cty.ObjectVal(attributes), 0); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
