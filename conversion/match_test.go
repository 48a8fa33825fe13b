package conversion_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/conversion"
)

// firewall is a kind whose second version adds allow to each rule.
func firewall(t testing.TB, keys []string, warn func(error)) *conversion.Converter {
	rules := func(fields ...conversion.Field) *shape {
		fields = append(fields, field("name", text), field("port", text), field("host", text), field("zone", text))
		return object(field("rule", &shape{Type: conversion.List, Elem: object(fields...), Keys: keys}))
	}
	k := kindOf(version("v1", rules()), version("v2", rules(field("allow", text))))
	k.OnFallback = warn
	return converter(t, k)
}

// editRules replaces the rules through v1, and returns those that v2 then has.
func editRules(t testing.TB, c *conversion.Converter, stored, edited string) *conversion.Value {
	v := convert(t, c, objectAt(t, "v2", `{"forProvider":{"rule":`+stored+`}}`), "v1")
	v.Get("spec").Get("forProvider").Set("rule", parse(t, edited))
	return convert(t, c, v, "v2").Get("spec").Get("forProvider").Get("rule")
}

func TestKeptValueStaysWithItsItem(t *testing.T) {
	const (
		named   = `[{"name":"web","port":"80","allow":"world"},{"name":"ssh","port":"22","allow":"office"}]`
		unnamed = `[{"host":"a","port":"80","allow":"world"},{"host":"b","port":"22","allow":"office"}]`
		twins   = `[{"port":"80","allow":"world"},{"port":"80","allow":"office"}]`
	)
	for _, tc := range []struct {
		name, stored, edited, want string
		keys                       []string
		warns                      bool
	}{
		{name: "one removed and one edited", stored: named,
			edited: `[{"name":"ssh","port":"2222"}]`, want: `[{"name":"ssh","port":"2222","allow":"office"}]`},
		{name: "swapped and edited", stored: named, edited: `[{"name":"ssh"},{"name":"web"}]`,
			want: `[{"name":"ssh","allow":"office"},{"name":"web","allow":"world"}]`},
		{name: "by the list's keys", stored: unnamed, keys: []string{"port"},
			edited: `[{"host":"a","port":"22"}]`, want: `[{"host":"a","port":"22","allow":"office"}]`},
		{name: "with values added", stored: unnamed,
			edited: `[{"host":"b","port":"22","zone":"z"}]`, want: `[{"host":"b","port":"22","zone":"z","allow":"office"}]`},
		{name: "with nothing to go by", stored: unnamed, warns: true,
			edited: `[{"host":"b","port":"2222"}]`, want: `[{"host":"b","port":"2222"}]`},
		{name: "twins untouched", stored: twins, edited: `[{"port":"80"},{"port":"80"}]`, want: twins},
		{name: "one of twins removed", stored: twins, edited: `[{"port":"80"}]`, want: `[{"port":"80"}]`, warns: true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			var warning error
			c := firewall(t, tc.keys, func(err error) { warning = err })
			wantJSON(t, editRules(t, c, tc.stored, tc.edited), tc.want)
			if (warning != nil) != tc.warns || tc.warns && !strings.Contains(warning.Error(), "rule[1].allow") {
				t.Errorf("the warning is %v", warning)
			}
		})
	}
}

// v2 has only the first rule, and lacks allow. If the list has keys, a rule with other keys is another rule.
func TestKeptValueStaysWithTheFirstItem(t *testing.T) {
	const stored = `[{"name":"web","allow":"world"},{"name":"ssh","allow":"office"}]`
	for _, tc := range []struct {
		name, edited, want string
		keys               []string
		warns              bool
	}{
		{name: "edited", keys: []string{"name"}, edited: `{"name":"web","port":"80"}`,
			want: `[{"name":"web","port":"80","allow":"world"},{"name":"ssh","allow":"office"}]`},
		{name: "replaced", keys: []string{"name"}, edited: `{"name":"db"}`, warns: true,
			want: `[{"name":"db"},{"name":"ssh","allow":"office"}]`},
		{name: "replaced by the second", keys: []string{"name"}, edited: `{"name":"ssh"}`, warns: true,
			want: `[{"name":"ssh"}]`},
		{name: "without keys", edited: `{"name":"db"}`,
			want: `[{"name":"db","allow":"world"},{"name":"ssh","allow":"office"}]`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			name, port := field("name", text), field("port", text)
			rules := &shape{Type: conversion.List, Elem: object(name, port, field("allow", text)), Keys: tc.keys}
			k := kindOf(version("v1", object(field("rule", rules))),
				version("v2", object(field("rule", object(name, port)))))
			var warning error
			k.OnFallback = func(err error) { warning = err }
			c := converter(t, k)

			v := convert(t, c, objectAt(t, "v1", `{"forProvider":{"rule":`+stored+`}}`), "v2")
			v.Get("spec").Get("forProvider").Set("rule", parse(t, tc.edited))
			wantJSON(t, convert(t, c, v, "v1").Get("spec").Get("forProvider").Get("rule"), tc.want)
			if (warning != nil) != tc.warns || tc.warns && !strings.Contains(warning.Error(), "rule[0].allow") {
				t.Errorf("the warning is %v", warning)
			}
		})
	}
}

// trackedRule is a rule with the value that only v2 shows, which no other rule has.
type trackedRule struct {
	visible map[string]string
	allow   string
}

func rulesJSON(rules []trackedRule, withAllow bool) string {
	all := []map[string]string{}
	for _, r := range rules {
		fields := maps.Clone(r.visible)
		if withAllow {
			fields["allow"] = r.allow
		}
		all = append(all, fields)
	}
	v, _ := conversion.ValueOf(all)
	return v.String()
}

// Items share many of their values, but no two are alike, and an edit writes a value that no item had.
// So nobody could mistake one item for another, and graft must not.
func TestKeptValueNeverLandsOnAnotherItem(t *testing.T) {
	var restored int
	for seed := range uint64(5000) {
		random := rand.New(rand.NewPCG(seed, 0))
		identifier := pick(random, "name", "port", "")
		var keys []string
		if identifier == "port" {
			keys = []string{"port"}
		}
		rules := drawRules(random, identifier)
		stored := rulesJSON(rules, true)
		for n := range 1 + random.IntN(4) {
			rules = editOnce(random, rules, fmt.Sprint("new", n), identifier)
		}
		edited := rulesJSON(rules, false)
		for i, item := range editRules(t, firewall(t, keys, func(error) {}), stored, edited).Items() {
			got := item.Get("allow").Text()
			if got != rules[i].allow && (got != "" || identifier != "") {
				t.Fatalf("seed %d: %s was edited to %s, and item %d has %q", seed, stored, edited, i, got)
			}
			if got != "" && identifier == "" {
				restored++
			}
		}
	}
	if restored < 1000 {
		t.Errorf("only %d items without a name got their values back", restored)
	}
}

func drawRules(random *rand.Rand, identifier string) (rules []trackedRule) {
	for i, bits := range random.Perm(4)[:1+random.IntN(4)] {
		visible := map[string]string{"host": fmt.Sprint("h", bits/2), "port": fmt.Sprint("p", bits%2)}
		if identifier != "" {
			visible[identifier] = fmt.Sprint("id", i)
		}
		rules = append(rules, trackedRule{visible, fmt.Sprint("allow", i)})
	}
	return rules
}

func editOnce(random *rand.Rand, rules []trackedRule, fresh, identifier string) []trackedRule {
	if len(rules) == 0 || random.IntN(5) == 0 {
		added := trackedRule{visible: map[string]string{"host": pick(random, "h0", "h1"), "port": fresh}}
		if identifier != "" {
			added.visible[identifier] = fresh
		}
		return slices.Insert(rules, random.IntN(len(rules)+1), added)
	}
	switch i, j := random.IntN(len(rules)), random.IntN(len(rules)); random.IntN(4) {
	case 0:
		return slices.Delete(rules, i, i+1)
	case 1:
		rules[i], rules[j] = rules[j], rules[i]
	case 2:
		delete(rules[i].visible, "host")
	default:
		if name := pick(random, "host", "port", "zone"); name != identifier {
			rules[i].visible[name] = fresh
		}
	}
	return rules
}
