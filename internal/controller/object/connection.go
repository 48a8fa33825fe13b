package object

import (
	"context"

	"github.com/zclconf/go-cty/cty"
	corev1 "k8s.io/api/core/v1"

	"github.com/graft-k8s/graft/internal/controller/connection"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/tracked"
)

// ConnectionDetails implements instance.Source.
func (s *Source) ConnectionDetails(ctx context.Context) (map[string][]byte, error) {
	key, wanted := connection.Key(s.Object)
	if !wanted {
		return nil, nil
	}
	secret, err := s.shared.Cluster.Secrets.Get(ctx, key)
	if secret == nil || !connection.Owns(s.Object, s.instance.Object.RecordName(), secret) {
		return nil, err
	}
	return secret.Data, nil
}

// PublishConnection makes the connection Secret, if the object wants one, show a resource that was found.
// It returns the Secret's resource version, if it has learnt that.
func (s *Source) PublishConnection(ctx context.Context, o *observe.Observation) (version string, err error) {
	key, wanted := connection.Key(s.Object)
	if !wanted {
		return "", nil
	}
	o.Turn.Track(tracked.ConnectionSecret(key))
	version, err = connection.Publish(ctx, s.shared.Cluster, s.connectionRequest(o, o.Current.Value))
	if err == nil {
		s.Memory.Connection, err = connection.Own(ctx, s.shared.Cluster, s.Object, o.RecordName)
	}
	return version, err
}

// KeepConnection sees to it that a deleted object has its connection Secret for as long as it has its resource.
func (s *Source) KeepConnection(ctx context.Context, o *observe.Observation) (version string, err error) {
	key, wanted := connection.Key(s.Object)
	if !wanted || o.PausedBy != "" || !o.Recorded() || !o.Stored.Record.Usable() || o.Stored.Record.Denied {
		return "", nil
	}
	o.Turn.Track(tracked.ConnectionSecret(key))
	secret, err := connection.Own(ctx, s.shared.Cluster, s.Object, o.RecordName)
	if err == nil && s.shared.Cluster.Secrets.Version(key) == "" {
		secret, err = s.putConnectionBack(ctx, o)
	}
	if secret == nil {
		return "", err
	}
	s.Memory.Connection = secret
	return secret.ResourceVersion, nil
}

func (s *Source) putConnectionBack(ctx context.Context, o *observe.Observation) (*corev1.Secret, error) {
	request, last := s.connectionRequest(o, cty.NilVal), s.Memory.Connection
	if last == nil {
		state, err := o.Decode(o.Stored.Record.State)
		if err != nil {
			return nil, err
		}
		request.State = state.Value
		spec := inputs.Request{Exists: true, SkipInit: true, Selections: o.Record.Selections, Screen: o.Screen}
		spec.ExternalName, spec.Track = o.GivenName(), o.Turn.Track
		// A deletion must not depend on its inputs. The record knows at least which plain attributes have held a secret.
		request.SecretAttributes = o.Record.Hidden
		if o.Kind.Module != nil {
			request.SecretAttributes = nil // its state has none of its inputs
		} else if resolved, err := s.Inputs(ctx, spec); err == nil {
			request.SecretAttributes = resolved.SecretAttributes
		}
	}
	return connection.PutBack(ctx, s.shared.Cluster, request, last)
}

// ConnectionData returns what the connection Secret would hold for a state, or nil if none would be written.
func (s *Source) ConnectionData(ctx context.Context, o *observe.Observation, state cty.Value) (*connection.Data, error) {
	if _, wanted := connection.Key(s.Object); !wanted || state.IsNull() {
		return nil, nil
	}
	if faults := s.Object.Spec.ConnectionSecret.Check(); len(faults) > 0 {
		return nil, faults.ToAggregate()
	}
	data, err := s.connectionRequest(o, state).Data(ctx)
	return &data, err
}

func (s *Source) connectionRequest(o *observe.Observation, state cty.Value) connection.Request {
	return connection.Request{
		Request:  inputs.Request{Kind: o.Kind, Object: s.Object, Screen: o.Screen, Track: o.Turn.Track},
		Resolver: s.shared.Resolver, RecordName: o.RecordName, State: state, SecretAttributes: o.Inputs.SecretAttributes,
	}
}

// NoteRestoredConnection takes a connection Secret from a backup for a sign that the object has had a record.
// The object itself may have come from Git, with no such sign.
func (s *Source) NoteRestoredConnection(ctx context.Context) error {
	in := &s.instance
	name := in.Object.RecordName()
	if in.Token != "" || in.ExternalName != "" || !in.Manages() || !in.Writes() ||
		s.shared.Cluster.Records.Version(name) != "" {
		return nil
	}
	restored, err := connection.Restored(ctx, s.shared.Cluster, s.Object, name)
	in.History.RecordLost = in.History.RecordLost || restored
	return err
}
