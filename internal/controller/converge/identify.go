package converge

import (
	"time"

	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// identify finds out which resource the instance stands for, and whether that exists.
func (r *run) identify() error { return inOrder(r.connect, r.find) }

func (r *run) connect() error {
	if err := inOrder(r.useRecord, r.refreshSecrets); err != nil {
		return err
	}
	if err := r.observer.Connect(r.ctx, r.Observation); err != nil {
		return r.awaitInputs(err)
	}
	if err := r.CheckSpec(); err != nil || r.write == nil {
		return err
	}
	// This comes before any plan, so that a password is never applied without being kept.
	return r.write.SavePasswords(r.ctx)
}

func (r *run) refreshSecrets() error {
	if r.Record.Change == nil || r.write == nil {
		return nil
	}
	return r.observer.RefreshSecrets(r.ctx, r.Observation)
}

// useRecord goes on with a record that says which resource is meant, under the configuration that the instance names.
func (r *run) useRecord() error {
	err := r.CheckRecord()
	if err == nil {
		r.Record = record.SetConfig(r.Record, r.ConfigRef)
	}
	return err
}

func (r *run) find() error {
	if !r.Manages() {
		return r.read()
	}
	if err := inOrder(r.migrate, r.checkAccount, r.read, r.concludeLostCreate, r.confirmMiss); err != nil {
		return err
	}
	if r.searched && !r.Deleted {
		return r.CheckTakeover()
	}
	return nil
}

func (r *run) read() error {
	read, err := r.Read(r.ctx)
	if err != nil {
		return err
	}
	claim := r.Record.OwnedClaim()
	read, r.Record = r.Interpret(read)
	if err := r.SetRead(read); err != nil {
		return err
	}
	r.Record, r.searched = r.AfterRead(read, r.trust), read.ByName && read.Reading != observe.Found
	r.Record = r.AfterClaimMoved(claim, time.Now())
	return nil
}

// concludeLostCreate takes back a create whose outcome was never saved, once searches by name have long missed it.
func (r *run) concludeLostCreate() (err error) {
	if r.Record.Phase != record.Creating {
		return nil
	}
	if err := inOrder(r.CheckLostCreate, r.confirmMiss); err != nil {
		return err
	}
	r.Record = record.Withdraw(r.Record)
	if r.Current, err = r.Decode(r.Record.State); err != nil {
		return err
	}
	return r.read()
}

func (r *run) confirmMiss() error {
	if !r.MissMatters() {
		return nil
	}
	if r.Record.MissedSince.IsZero() {
		// Any misses that the process remembers were of an earlier resource.
		r.Memory.MissedSince = r.ReadAt
		if err := r.save(record.Miss(r.Record, time.Now())); err != nil {
			return err
		}
	}
	return r.CheckMiss()
}
