package plugin

import (
	"context"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/plugin/tfplugin"
)

// EphemeralConfig makes a configuration that has values from ephemeral resources. Those are opened anew for each
// process, and stay open as long as it runs.
type EphemeralConfig struct {
	// Key says how the values are made. It tells configurations apart in place of the values.
	Key  string
	Open func(context.Context) (*OpenedConfig, error)
}

// OpenedConfig is the provider's block for one process.
type OpenedConfig struct {
	Value cty.Value
	// Mask takes the ephemeral values out of what the process says.
	Mask func(string) string
	// Close is called once the process has ended.
	Close func() error
}

func (e *EphemeralConfig) key() string {
	if e == nil {
		return ""
	}
	return e.Key
}

// openEphemeralConfig returns the block of a new process, whose ephemeral resources stay open until it has ended.
func (p *Pool) openEphemeralConfig(
	ctx context.Context, c *connection, spec processSpec,
) (*tfplugin.DynamicValue, error) {
	opened, err := spec.Ephemeral.Open(ctx)
	if err != nil {
		return nil, err
	}
	closeProcess := c.close
	c.mask = opened.Mask
	c.close = func() {
		closeProcess()
		if err := opened.Close(); err != nil {
			p.options.Log.Error(err, "An ephemeral resource was not closed cleanly", "providerConfig", spec.Name)
		}
	}
	wire := codec{schema: p.schema.Config()}
	block := wire.encode(opened.Value)
	return block, wire.err
}

func (c *connection) masked(ds Diagnostics) Diagnostics {
	for i := 0; c.mask != nil && i < len(ds); i++ {
		ds[i].Summary, ds[i].Detail = c.mask(ds[i].Summary), c.mask(ds[i].Detail)
	}
	return ds
}

// CloseAll closes pools whose processes may be configured from one another's ephemeral resources.
// Those processes end first, while the others can still close what is open.
func CloseAll(pools ...*Pool) {
	var ending sync.WaitGroup
	for _, p := range pools {
		p.update(func() {
			for _, proc := range p.processes {
				if proc.usesEphemeral {
					proc.draining = true
					proc.stop()
					ending.Go(func() { <-proc.gone })
				}
			}
		})
	}
	ending.Wait()
	for _, p := range pools {
		p.update(func() { p.cancel(ErrClosed) })
		p.running.Wait()
		p.logs.flush(0)
	}
}
