package observe

import (
	"context"
	"fmt"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/lifecycle"
)

// ChangeType goes on with the stored record as one of the instance's type. provider is the address of the provider
// that wrote it, and foreign says that this is not the observer's. It needs no Connect.
func (w *Observer) ChangeType(ctx context.Context, o *Observation, provider string, foreign bool) error {
	old := o.Stored.Record
	doing := fmt.Sprintf("moving the state from %s to %s", old.TerraformName, o.TerraformName)
	if old.State == nil || old.Deposed != nil || old.Phase == record.Creating {
		return fmt.Errorf("%s: its create or replacement has to be finished first, under the earlier revision", doing)
	}
	if o.ConfigErr != nil {
		return o.ConfigErr
	}
	var moved lifecycle.State
	_, err := w.withRecord(ctx, o, record.SetConfig(record.New(o.Subject), o.ConfigRef), func(look *Observation) (err error) {
		moved, err = ask(ctx, look, doing, func(ctx context.Context) (lifecycle.State, error) {
			return look.Resource.MoveFrom(ctx, provider, old.TerraformName, *old.State)
		})
		return err
	})
	if err != nil {
		return err
	}
	state, err := o.Encode(moved)
	if err != nil {
		return err
	}
	if o.Record = record.ChangeType(o.Record, w.Provider, state); foreign {
		o.Record = record.SetConfigHash(record.SetConfig(o.Record, o.ConfigRef), "")
	}
	return nil
}
