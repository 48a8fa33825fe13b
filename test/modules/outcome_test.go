//go:build e2e

// Suite: language

package modules

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// outcome is what one step has done to one module. It has no value that is random.
type outcome struct {
	// Actions are those of the plan, and Applies what has reached the service.
	Actions, Applies []string
	Addresses        []string
	Items            []string
	// Outputs are strings as they are, and else JSON.
	Outputs map[string]string

	failure  string
	warnings string
	// secrets names the outputs that are sensitive.
	secrets []string
}

// backend is a ledger, with names for what is random in it.
type backend struct {
	*ledger.Ledger
	t *testing.T
	// names holds pairs of a random text and what stands for it. taken counts the entries that outcomes have.
	names   []string
	creates map[string]int
	taken   int
}

func newBackend(t *testing.T) *backend {
	return &backend{Ledger: ledger.New(t), t: t, creates: map[string]int{}}
}

func (s *backend) block(token string) string {
	return toJSON(s.t, map[string]string{"dir": s.Dir, "token": token})
}

var ephemeralSecret = regexp.MustCompile(`ephemeral-secret-\w+`)

func (s *backend) steady(text string) string {
	return strings.NewReplacer(s.names...).Replace(ephemeralSecret.ReplaceAllString(text, "(ephemeral)"))
}

// complete adds what the service has seen since the last call.
func (s *backend) complete(outcomes map[*sample]*outcome) {
	entries := s.Entries()[s.taken:]
	s.taken += len(entries)
	for _, e := range entries {
		if e.Op == ledger.Create && e.ID != e.Name {
			s.creates[e.Name]++
			s.names = append(s.names, e.ID, fmt.Sprintf("(ID %d of %s)", s.creates[e.Name], e.Name))
		}
	}
	for _, item := range s.Items() {
		s.names = append(s.names, item.Secret, "(secret of "+s.steady(item.ID)+")")
	}
	for sample, o := range outcomes {
		for _, e := range entries {
			if sample.owns(e.Name) {
				o.Applies = append(o.Applies, fmt.Sprint(e.Op, " ", s.steady(e.ID), " by ", e.Token))
			}
		}
		for _, item := range s.itemsOf(sample) {
			if item.VisibleAt = 0; len(item.Tags) == 0 {
				item.Tags = nil
			}
			o.Items = append(o.Items, s.steady(toJSON(s.t, item)))
		}
		for name, text := range o.Outputs {
			o.Outputs[name] = s.steady(text)
		}
		if !sample.Ordered {
			slices.Sort(o.Applies)
		}
		o.Actions = slices.Compact(slices.Sorted(slices.Values(o.Actions)))
		slices.Sort(o.Addresses)
	}
}

// owns leaves out ephemeral resources. tofu opens them for its plan too, and leaves them open after an error.
func (s *sample) owns(item string) bool {
	return strings.HasPrefix(item, s.name+":") && !strings.HasSuffix(item, ":token")
}

func (s *backend) itemsOf(of *sample) []ledger.Item {
	items := slices.DeleteFunc(s.Items(), func(item ledger.Item) bool { return !of.owns(item.Name) })
	slices.SortFunc(items, func(a, b ledger.Item) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(s.steady(a.ID), s.steady(b.ID)))
	})
	return items
}

func (s *backend) drift(of *sample) {
	items := s.itemsOf(of)
	if len(items) > 0 {
		items[0].Value = "drifted"
		s.Put(items[0])
	}
	if len(items) > 1 {
		s.Remove(items[len(items)-1].ID)
	}
}

// outputText spells a JSON value as a connection Secret does.
func outputText(t *testing.T, raw json.RawMessage) string {
	var v any
	check(t, json.Unmarshal(raw, &v))
	if text, ok := v.(string); ok {
		return text
	}
	return toJSON(t, withoutNulls(v))
}

// withoutNulls drops the null members of objects, as a status has none.
func withoutNulls(v any) any {
	switch v := v.(type) {
	case map[string]any:
		maps.DeleteFunc(v, func(_ string, member any) bool { return withoutNulls(member) == nil })
	case []any:
		for _, item := range v {
			withoutNulls(item)
		}
	}
	return v
}
