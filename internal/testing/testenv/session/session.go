// Package session gives a test a configured provider to call, with no Kubernetes in between.
package session

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// Session is one provider process, which ends with the test.
type Session struct {
	Schema   *tfschema.Provider
	Provider plugin.Provider
}

// Must returns a function that gives the value, or fails the test with the error.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Start runs a provider in the sandbox. Its block is JSON in Terraform's spelling.
func Start(t testing.TB, binary string, block []byte, writable ...string) *Session {
	t.Helper()
	schema := Must(plugin.LoadSchema(t.Context(), binary))(t)
	// A session is one process, so no failed call moves to another.
	options := plugin.PoolOptions{MinRetryAge: time.Hour, Sandbox: plugin.Sandbox{WritePaths: writable}}
	pool := Must(plugin.NewPool(binary, schema, options))(t)
	t.Cleanup(pool.Close)
	config := plugin.Config{Value: Value(t, schema.Config(), string(block)), Env: []string{"AWS_EC2_METADATA_DISABLED=true"}}
	return &Session{schema, Must(pool.Acquire(t.Context(), config))(t).Provider}
}

// Resource returns a resource type, or a data source named as "data.TYPE".
func (s *Session) Resource(t testing.TB, name string) lifecycle.Resource {
	t.Helper()
	mode, typeName := tfschema.SplitName(name)
	return lifecycle.Resource{Provider: s.Provider, Type: typeName, Schema: Must(s.Schema.Type(name))(t), Mode: mode}
}

// Value makes a configuration from JSON in Terraform's spelling. What that leaves out is absent.
func Value(t testing.TB, s *tfschema.Schema, text string) cty.Value {
	t.Helper()
	if text == "" {
		return s.Block.Empty()
	}
	var object map[string]any
	if err := json.Unmarshal([]byte(text), &object); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	addBlocks(s.Block, object)
	return Must(ctyjson.Unmarshal(Must(json.Marshal(object))(t), s.Block.Type()))(t)
}

func addBlocks(b *tfschema.Block, value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			addBlocks(b, item)
		}
	case map[string]any:
		for _, nb := range b.Blocks {
			if value[nb.Name] == nil && nb.Nesting.IsCollection() {
				value[nb.Name] = []any{}
			}
			addBlocks(nb.Block, value[nb.Name])
		}
	}
}

// Converge plans and applies a creation or an update.
func Converge(t testing.TB, r lifecycle.Resource, prior lifecycle.State, config string) lifecycle.State {
	t.Helper()
	return Must(r.Apply(t.Context(), Must(r.Plan(t.Context(), prior, Value(t, r.Schema, config)))(t)))(t)
}
