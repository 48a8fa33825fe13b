package lifecycle

import (
	"context"

	"github.com/graft-k8s/graft/internal/terraform/dialect"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/tfschema"
)

// LoginCheck makes a configured provider log in, and returns its error if it cannot.
type LoginCheck func(context.Context, plugin.Provider) error

// LoginCheckOf returns nil unless the provider is known to put off its login until it is first used.
func LoginCheckOf(provider *tfschema.Provider) LoginCheck {
	read, schema := dialect.Login(provider)
	if schema == nil {
		return nil
	}
	return func(ctx context.Context, p plugin.Provider) error {
		source := Resource{Provider: p, Type: read.Type, Schema: schema, Mode: tfschema.Data}
		_, err := source.ReadData(ctx, with(schema.Block.Empty(), read.Arguments))
		return err
	}
}
