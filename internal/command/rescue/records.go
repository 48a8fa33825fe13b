package rescue

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/mirror"
	"github.com/graft-k8s/graft/internal/controller/record"
)

// Standing is how a record stands to the object of its name.
type Standing string

// The standings.
const (
	Owned      Standing = "Owned"
	NoObject   Standing = "NoObject"
	OtherToken Standing = "OtherToken"
	// Released is a resource that its object has left. An object of that name can take it back.
	Released Standing = "Released"
	// SetAside is a state that reads stopped finding, and Returned one that they find again.
	SetAside Standing = "SetAside"
	Returned Standing = "Returned"
	// Stray is a resource that its object has left for another, or whose create finished after another had begun.
	Stray      Standing = "Stray"
	Unreadable Standing = "Unreadable"
)

// Summary is what may be shown of a record.
type Summary struct {
	Name     string     `json:"name"`
	Standing Standing   `json:"standing"`
	Object   record.Ref `json:"object,omitzero"`
	// Address is set for the record of one of a module's instances.
	Address       string `json:"address,omitempty"`
	TerraformName string `json:"terraformName,omitempty"`
	ExternalName  string `json:"externalName,omitempty"`
	// ID is the state's, unless that may be a secret.
	ID string `json:"id,omitempty"`
	// Since is when the record was released or set aside.
	Since  time.Time    `json:"since,omitzero"`
	Config record.Ref   `json:"config,omitzero"`
	Phase  record.Phase `json:"phase,omitempty"`
	Error  string       `json:"error,omitempty"`
}

// Records summarizes the records of every provider in graft's namespace, sorted by object.
func (c *Client) Records(ctx context.Context, namespace string) ([]Summary, error) {
	entries, err := record.NewStore(c.core, namespace).List(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the records in namespace %s: %w", namespace, err)
	}
	listed := map[schema.GroupKind]map[types.NamespacedName]*managed.Object{}
	summaries, listers, byName := make([]Summary, 0, len(entries)), listers(entries), map[string]*record.Entry{}
	for _, e := range entries {
		byName[e.Name] = e
	}
	for _, e := range entries {
		gk := groupKind(e)
		if listed[gk] == nil && e.Err == nil {
			if listed[gk], err = c.list(ctx, gk); err != nil {
				return nil, err
			}
		}
		f := found{entry: e}
		if e.Record.Object.IsInstance() {
			f.lister = cmp.Or(listers[e.Name], byName[e.Record.Declarer().RecordName()])
		}
		f.object = listed[gk][f.objectRef().Key()]
		summaries = append(summaries, f.summary())
	}
	slices.SortFunc(summaries, func(a, b Summary) int {
		return cmp.Or(strings.Compare(a.Object.String(), b.Object.String()), strings.Compare(a.Address, b.Address),
			strings.Compare(a.Name, b.Name))
	})
	return summaries, nil
}

func groupKind(e *record.Entry) schema.GroupKind {
	return schema.GroupKind{Group: e.Record.Object.Group, Kind: e.Record.Object.Kind}
}

func (c *Client) list(ctx context.Context, gk schema.GroupKind) (map[types.NamespacedName]*managed.Object, error) {
	byKey := map[types.NamespacedName]*managed.Object{}
	kind, err := c.kindOf(gk)
	if kind == nil {
		return byKey, err
	}
	all, err := kind.List(ctx, "")
	for _, obj := range all {
		byKey[mirror.Key(obj)] = obj
	}
	return byKey, err
}

func (f found) summary() Summary {
	e, r := f.entry, &f.entry.Record
	s := Summary{
		Name: e.Name, Standing: Owned, Object: f.objectRef(), Address: r.InModule.Address, TerraformName: r.TerraformName,
		ExternalName: r.ShownName(), ID: r.StateID(), Since: r.Since, Config: r.Config, Phase: r.Phase,
	}
	switch {
	case e.Err != nil:
		s.Standing, s.Error = Unreadable, e.Err.Error()
	case r.Standing == record.SetAside && r.Returned:
		s.Standing = Returned
	case r.Standing == record.SetAside:
		s.Standing = SetAside
	case e.Name != r.Object.RecordName():
		s.Standing = Stray
	case r.Standing == record.Released:
		s.Standing = Released
	case f.object == nil:
		s.Standing = NoObject
	case !f.belongs():
		s.Standing = OtherToken
	}
	return s
}
