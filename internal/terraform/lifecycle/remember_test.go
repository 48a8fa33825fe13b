package lifecycle

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/graft-k8s/graft/internal/terraform/ctypath"
)

// Each case's steps are a configuration and the desired value, in turn.
func TestRecall(t *testing.T) {
	for _, c := range []struct {
		name, baseline string
		steps          []string
	}{
		{"an attribute", `{"opt":"o","words":["admin"]}`, []string{
			`{}`, `{"opt":"o","words":["admin"]}`,
			`{"words":["reader"]}`, `{"opt":"o","words":["reader"]}`,
			`{}`, `{"opt":"o"}`,
		}},
		{"a block, and what was left in it", `{"one":{"key":"a","opt":"1"}}`, []string{
			`{"one":{"key":"b"}}`, `{"one":{"key":"b","opt":"1"}}`,
			`{"one":{}}`, `{"one":{"opt":"1"}}`,
			`{}`, `{}`,
			`{"one":{}}`, `{"one":{}}`,
		}},
		{"inside one item of a set", `{"set":[{"key":"a","opt":"1"},{"key":"b","opt":"2"}]}`, []string{
			`{"set":[{"key":"a","opt":"9"},{"key":"b"}]}`, `{"set":[{"key":"a","opt":"9"},{"key":"b","opt":"2"}]}`,
			`{"set":[{"key":"a"},{"key":"b"}]}`, `{"set":[{"key":"a"},{"key":"b","opt":"2"}]}`,
		}},
		{"an item that was taken out", `{"list":[{"key":"a","opt":"1"},{"key":"b","opt":"2"}]}`, []string{
			`{"list":[{"key":"b"}]}`, `{"list":[{"key":"b","opt":"2"}]}`,
			`{"list":[{"key":"a"},{"key":"b"}]}`, `{"list":[{"key":"a"},{"key":"b","opt":"2"}]}`,
		}},
		{"a key with a slash", `{"map":{"a/b":{"opt":"1"},"a":{"opt":"2"}}}`, []string{
			`{"map":{"a/b":{"opt":"9"},"a":{}}}`, `{"map":{"a/b":{"opt":"9"},"a":{"opt":"2"}}}`,
			`{"map":{"a/b":{},"a":{}}}`, `{"map":{"a/b":{},"a":{"opt":"2"}}}`,
		}},
	} {
		var ended ctypath.Set
		for step := range slices.Chunk(c.steps, 2) {
			desired, nowEnded := ApplyBaseline(nested, value(t, step[0]), value(t, c.baseline), ended)
			expect(t, c.name+" at "+step[0], desired, step[1])
			ended = nowEnded
		}
	}
}

// Each case's steps are a configuration, the current state and the desired value, in turn.
func TestFollow(t *testing.T) {
	for _, c := range []struct {
		name, config, withInit string
		steps                  []string
	}{
		{"an attribute", `{"key":"k"}`, `{"key":"k","opt":"init"}`, []string{
			`{"key":"k"}`, `{"key":"drift","opt":"now"}`, `{"key":"k","opt":"now"}`,
			`{"opt":"mine"}`, `{"opt":"now"}`, `{"opt":"mine"}`,
			`{}`, `{"opt":"mine"}`, `{}`,
		}},
		{"map keys", `{"tags":{"a":"1"}}`, `{"tags":{"a":"1","b/x":"init","c":"init"}}`, []string{
			`{"tags":{"a":"1"}}`, `{"tags":{"a":"0","b/x":"now","d":"0"}}`, `{"tags":{"a":"1","b/x":"now"}}`,
			`{"tags":{"b/x":"mine"}}`, `{"tags":{"b/x":"now","c":"now"}}`, `{"tags":{"b/x":"mine","c":"now"}}`,
			`{}`, `{"tags":{"b/x":"mine","c":"now"}}`, `{"tags":{"c":"now"}}`,
		}},
		{"a whole map", `{}`, `{"tags":{"b":"init"}}`, []string{
			`{}`, `{"tags":{"b":"now","d":"0"}}`, `{"tags":{"b":"now","d":"0"}}`,
			`{"tags":{"a":"1"}}`, `{"tags":{"b":"now","d":"0"}}`, `{"tags":{"a":"1","b":"now"}}`,
		}},
		{"set items", `{"words":["a"]}`, `{"words":["a","init","c"]}`, []string{
			`{"words":["a"]}`, `{"words":["init","d"]}`, `{"words":["a","init"]}`,
			`{"words":["init"]}`, `{"words":["a","init"]}`, `{"words":["init"]}`,
			`{"words":["a"]}`, `{"words":["init"]}`, `{"words":["a"]}`,
		}},
		{"a whole set", `{}`, `{"words":["init"]}`, []string{
			`{"words":["reader"]}`, `{"words":["init"]}`, `{"words":["reader"]}`,
		}},
		{"list items", `{"list":[{"key":"a"}]}`, `{"list":[{"key":"a","opt":"init"},{"key":"init"},{"key":"gone"}]}`, []string{
			`{"list":[{"key":"a"}]}`, `{"list":[{"opt":"now"},{"key":"now","out":"x"}]}`, `{"list":[{"key":"a","opt":"now"},{"key":"now"}]}`,
		}},
		{"list items that move up", `{"list":[{"key":"a"},{"key":"b"}]}`, `{"list":[{"key":"a"},{"key":"b"},{"key":"init"}]}`, []string{
			`{"list":[{"key":"a"}]}`, `{"list":[{"key":"a"},{"key":"b"},{"key":"c"}]}`, `{"list":[{"key":"a"},{"key":"c"}]}`,
			`{"list":[{"key":"a"}]}`, `{"list":[{"key":"a"},{"key":"c"}]}`, `{"list":[{"key":"a"},{"key":"c"}]}`,
		}},
		{"inside a set", `{"set":[{"key":"a"}]}`, `{"set":[{"key":"a","opt":"init"},{"key":"init"}]}`, []string{
			`{"set":[{"key":"a"}]}`, `{"set":[{"key":"b","opt":"now"},{"key":"init","out":"x"}]}`, `{"set":[{"key":"a","opt":"now"},{"key":"init"}]}`,
		}},
		{"a whole block", `{}`, `{"one":{"key":"init"}}`, []string{
			`{}`, `{}`, `{}`,
			`{"one":{"opt":"mine"}}`, `{"one":{"key":"now"}}`, `{"one":{"key":"now","opt":"mine"}}`,
			`{}`, `{"one":{"key":"now"}}`, `{}`,
		}},
	} {
		paths := InitialPaths(nested, value(t, c.config), value(t, c.withInit))
		if stored, _ := json.Marshal(paths); strings.Contains(string(stored), "init") {
			t.Errorf("%s: the paths hold a value: %s", c.name, stored)
		}
		for step := range slices.Chunk(c.steps, 3) {
			desired, remaining := Follow(nested, value(t, step[0]), value(t, step[1]), paths)
			expect(t, c.name+" at "+step[0], desired, step[2])
			paths = remaining
		}
	}
}

func TestRememberingProperties(t *testing.T) {
	b := nested.Block
	rapid.Check(t, func(t *rapid.T) {
		state := normalize(b, drawValue(t, b.Type()))
		config := rewrite(b, normalize(b, drawValue(t, b.Type())), field.asInput)
		withInit, ended := ApplyBaseline(nested, config, state, nil)
		again, endedAgain := ApplyBaseline(nested, config, state, ended)
		_, all := ApplyBaseline(nested, rewrite(b, state, field.asInput), state, nil)
		bare, _ := ApplyBaseline(nested, b.Empty(), state, all)
		paths := InitialPaths(nested, config, withInit)
		followed, remaining := Follow(nested, config, state, paths)
		_, remainingAgain := Follow(nested, config, state, remaining)
		everything := rewrite(b, state, field.asInput)
		whole, _ := Follow(nested, b.Empty(), state, InitialPaths(nested, b.Empty(), everything))
		for name, holds := range map[string]bool{
			"a second recall changes nothing": again.RawEquals(withInit) && slices.Equal(ended, endedAgain),
			"what was named never comes back": bare.RawEquals(b.Empty()),
			"no initial values, no paths":     InitialPaths(nested, config, config) == nil,
			"following keeps the type":        followed.Type().Equals(b.Type()),
			"following sets nothing computed": followed.RawEquals(rewrite(b, followed, field.asInput)),
			"a second following ends no path": slices.Equal(remaining, remainingAgain),
			"all initial values, no change":   whole.RawEquals(everything),
		} {
			if !holds {
				t.Errorf("%s: does not hold for %#v and %#v", name, state, config)
			}
		}
	})
}
