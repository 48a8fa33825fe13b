package inputs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

const (
	// detachedTimeout bounds one renewal or closing.
	detachedTimeout = 30 * time.Second
	// renewalPause is the least time between two renewals, and so before another try at one that failed.
	renewalPause = time.Second
)

// Opened is a configuration with the values of ephemeral resources, which are renewed until Close.
type Opened struct {
	Config cty.Value
	// Secrets holds the ephemeral values, and all that was made from them or needed to open them.
	Secrets redact.Set

	// values holds cty.NilVal for a resource that is being opened.
	values  map[record.Ref]cty.Value
	closers []func() error
}

// finish returns the opened configuration, or closes what is open and words the error without secrets.
func (o *Opened) finish(config cty.Value, err error) (*Opened, error) {
	if err != nil {
		return nil, errors.New(o.Secrets.Text(errors.Join(err, o.Close()).Error()))
	}
	o.Config = config
	return o, nil
}

// Hold renews a resource whenever its provider asks for that, until Close.
func (o *Opened) Hold(ref record.Ref, lease *plugin.Lease, resource *plugin.Ephemeral) {
	stop := make(chan struct{})
	var renewing sync.WaitGroup
	var renewErr error
	renewing.Go(func() {
		for pause := time.Duration(0); !resource.RenewAt.IsZero(); pause = renewalPause {
			select {
			case <-stop:
				return
			case <-time.After(max(time.Until(resource.RenewAt), pause)):
				renewErr = callDetached("renewing", ref, resource.Renew)
			}
		}
	})
	o.closers = append(o.closers, func() error {
		defer lease.Release()
		close(stop)
		renewing.Wait()
		return errors.Join(renewErr, callDetached("closing", ref, resource.Close))
	})
}

// callDetached does not end with the context of whoever opened the resource: a credential must be revoked all the same.
func callDetached(doing string, ref record.Ref, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), detachedTimeout)
	defer cancel()
	if err := call(ctx); err != nil {
		return fmt.Errorf("%s %s: %w", doing, ref, err)
	}
	return nil
}

// Close closes the resources, the last opened first. Its error holds no secret. Calling it again does nothing.
func (o *Opened) Close() error {
	var errs []error
	for _, closeOne := range slices.Backward(o.closers) {
		errs = append(errs, closeOne())
	}
	if o.closers = nil; errors.Join(errs...) != nil {
		return errors.New(o.Secrets.Text(errors.Join(errs...).Error()))
	}
	return nil
}
