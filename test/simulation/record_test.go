package simulation

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// storedRecord is what the rules need of a record. It is read from the stored JSON, which every release must keep.
type storedRecord struct {
	Object       managed.Dependency      `json:"object"`
	Token        string                  `json:"token"`
	Standing     string                  `json:"standing"`
	Phase        string                  `json:"phase"`
	Owner        bool                    `json:"owner"`
	Claimed      time.Time               `json:"claimed"`
	Created      time.Time               `json:"created"`
	ExternalName string                  `json:"externalName"`
	Fitted       bool                    `json:"fitted"`
	Returned     bool                    `json:"returned"`
	Tainted      string                  `json:"tainted"`
	Config       managed.Dependency      `json:"config"`
	State        *storedState            `json:"state"`
	Deposed      *storedState            `json:"deposed"`
	DependsOn    []managed.Dependency    `json:"dependsOn"`
	Vanished     *struct{ Destroy bool } `json:"vanished"`
	Change       *storedChange           `json:"change"`
	Outstanding  string                  `json:"outstanding"`
	Module       *struct {
		Instances []struct{ Address, Name string }
	} `json:"module"`
	// damaged is set for a Secret that cannot be read.
	damaged bool
}

type storedChange struct {
	Action   managed.PlanAction      `json:"action"`
	Stage    string                  `json:"stage"`
	Depth    int                     `json:"depth"`
	Approved bool                    `json:"approved"`
	Digest   string                  `json:"digest"`
	Refusal  struct{ Reason string } `json:"refusal"`
	Answers  []struct {
		To     managed.Dependency
		Digest string
	} `json:"answers"`
}

func (c *storedChange) String() string {
	if c == nil {
		return "-"
	}
	text := fmt.Sprintf("%.4s %s %s %s", c.Digest, c.Action, c.Stage, c.Refusal.Reason)
	for _, a := range c.Answers {
		text += fmt.Sprintf(" for %s's %.4s", a.To.Name, a.Digest)
	}
	return strings.Join(strings.Fields(text), " ")
}

type storedState struct {
	Attributes struct {
		ID     string `json:"id"`
		Secret string `json:"secret"`
		Value  string `json:"value"`
		Zone   string `json:"zone"`
		Note   string `json:"note"`
	} `json:"attributes"`
}

const recordKey = "record.json.gz"

// unpacker is shared, as a new one for each record would cost more than the controller's write. Only one history runs
// at a time.
var unpacker gzip.Reader

// recordIn returns nil for an object that is no record.
func recordIn(obj object) *storedRecord {
	secret, isSecret := obj.(*corev1.Secret)
	if !isSecret || secret.Type != "graft.dev/record" {
		return nil
	}
	if unpacker.Reset(bytes.NewReader(secret.Data[recordKey])) != nil {
		return &storedRecord{damaged: true}
	}
	var r storedRecord
	check(json.Unmarshal(must(io.ReadAll(&unpacker)), &r))
	return &r
}

func (s *storedState) is(r *resource) bool {
	return s != nil && r != nil && s.Attributes.Secret == r.secret
}

func (s *storedState) hasID(id string) bool { return s != nil && s.Attributes.ID == id }

// names says whether the record holds a state of the resource, with the secret that its create gave.
func (r *storedRecord) names(of *resource) bool { return r.State.is(of) || r.Deposed.is(of) }

func (r *storedRecord) live() bool { return r.Standing == "" }

func (r *storedRecord) holds() bool {
	return r.State != nil || r.Deposed != nil || r.Phase == "creating"
}

func (r *storedRecord) owns(of *resource) bool { return r.live() && r.Owner && r.State.is(of) }

// usable says whether other objects can take values from the record.
func (r *storedRecord) usable() bool {
	return r.live() && r.State != nil && r.Tainted == "" && r.Phase != "creating"
}

func (r *storedRecord) dependsOn(s *subject) bool {
	named := func(d managed.Dependency) bool { return d.Name == s.name }
	return r.live() && r.holds() && slices.ContainsFunc(r.DependsOn, named)
}

// copyKey is where a record is while graft puts it back.
func (s *subject) copyKey() key { return key{secrets, home, s.recordKey.name + "-copy"} }

// recordOf returns the record that has the object's name, or an empty one.
func (w *world) recordOf(s *subject) *storedRecord {
	if v := cmp.Or(w.store.objects[s.recordKey], w.store.objects[s.copyKey()]); v != nil {
		return v.record
	}
	return &storedRecord{}
}

// resourceIn returns the resource that a state is of, or nil.
func (w *world) resourceIn(s *storedState) *resource {
	if s == nil {
		return nil
	}
	return w.ledger.withSecret(s.Attributes.Secret)
}

// resourceOf returns the resource that the object's record stands for, even if it is gone, or nil.
func (w *world) resourceOf(s *subject) *resource { return w.resourceIn(w.recordOf(s).State) }

// anyRecord says whether a record of any standing passes a test.
func (w *world) anyRecord(test func(*storedRecord) bool) bool {
	for _, v := range w.store.objects {
		if v.record != nil && test(v.record) {
			return true
		}
	}
	return false
}

// recorded says whether any record of a managed resource names this one.
func (w *world) recorded(r *resource) bool {
	return w.anyRecord(func(record *storedRecord) bool {
		return record.names(r) && record.Object.Kind != kindOf(dataType).Kind
	})
}
