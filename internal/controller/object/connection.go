package object

import (
	"context"

	"github.com/zclconf/go-cty/cty"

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
	if !wanted || o.Deleted {
		return "", nil
	}
	o.Turn.Track(tracked.ConnectionSecret(key))
	return connection.Publish(ctx, s.shared.Cluster, s.connectionRequest(o, o.Current.Value))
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
