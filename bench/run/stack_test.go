package run

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

var dependants = flag.String("dependants", "300,3000", "numbers of dependants in BenchmarkDependants and BenchmarkReplacement")

// link is a type whose resources are replaced when a map of theirs changes.
type link struct {
	provider, field string
	resource
}

var chainLinks = []link{
	{"random", "keepers", resource{typ: "random_pet", kind: "Pet", plural: "pets"}},
	{"time", "triggers", resource{typ: "time_static", kind: "Static", plural: "statics"}},
	{"null", "triggers", resource{typ: "null_resource", kind: "Resource", plural: "resources"}},
}

// BenchmarkChangeAcrossProviders edits the first of a chain of objects of three providers, each of which is then
// replaced, and gives the time until the last shows the new value.
func BenchmarkChangeAcrossProviders(b *testing.B) {
	flags := func(l link) []string {
		return []string{"--provider", tool.Provider(b, l.provider), "--include", l.typ}
	}
	b.Run("one-process", func(b *testing.B) {
		r := newRig(b, resource{})
		r.StartGraft(b, slices.Concat(flags(chainLinks[0]), flags(chainLinks[1]), flags(chainLinks[2]))...)
		r.changeChain(b)
	})
	b.Run("three-processes", func(b *testing.B) {
		r := newRig(b, resource{})
		for _, l := range chainLinks {
			r.StartGraft(b, flags(l)...)
		}
		r.changeChain(b)
	})
}

func (r *rig) changeChain(b *testing.B) {
	var chain []*controller
	for i := range *links {
		l := chainLinks[i%len(chainLinks)]
		c := &controller{rig: new(*r), namespace: "default",
			apiVersion: fmt.Sprintf("%s.%[1]s.m.graft.dev/v1alpha1", l.provider)}
		c.resource = l.resource
		spec := fmt.Sprintf(`"forProvider": {%q: {"v": "first"}}`, l.field)
		if i > 0 {
			before := chainLinks[(i-1)%len(chainLinks)]
			spec = fmt.Sprintf(`"forProvider": {}, "valuesFrom": [{"field": %q, "expression": "%s.%s.%s"}]`,
				l.field, before.typ, name(name("link", i-1), 0), before.field)
		}
		batch := name("link", i)
		c.await(b, batch, 1, ready, func(int) error { return c.post(batch, 0, spec+`, "replacementPolicy": "DestroyFirst"`) })
		chain = append(chain, c)
	}
	var seconds []float64
	for round := range 21 {
		value := name("value", round)
		patch := fmt.Sprintf(`{"spec": {"forProvider": {%q: {"v": %q}}}}`, chainLinks[0].field, value)
		began := time.Now()
		chain[*links-1].await(b, name("link", *links-1), 1, showing(value), func(int) error {
			return chain[0].send(http.MethodPatch, "/"+name(name("link", 0), 0), patch)
		})
		seconds = append(seconds, time.Since(began).Seconds())
	}
	report(b, figures{"median-s": median(seconds), "most-s": slices.Max(seconds)})
}

// showing is true of an object that is ready, with that text among its resource's values.
func showing(text string) func(event) bool {
	return func(e event) bool {
		return ready(e) && strings.Contains(string(e.Object.Status.AtProvider), strconv.Quote(text))
	}
}

// BenchmarkDependants gives the cost for each dependant of one referent: of its coming after them, of a change to it,
// and of its deletion before them.
func BenchmarkDependants(b *testing.B) {
	for text := range strings.SplitSeq(*dependants, ",") {
		n := session.Must(strconv.Atoi(text))(b)
		b.Run(text, func(b *testing.B) {
			c := newRig(b, resources[0]).graft(b, 0)
			referent := "/" + name("referent", 0)
			spec := `"forProvider": {}, "valuesFrom": [{"field": "value", "expression": "upper(ledger_item.referent-0.value)"}]`
			step := func(label string, done func(event) bool, work func(i int) error) {
				took := c.measure(b, func() { c.await(b, "dependant", n, done, work) })
				each := 1000 / float64(n)
				report(b, figures{
					label + "-cpu-ms": took.cpu * each, label + "-server-cpu-ms": took.serverCPU * each,
					label + "-requests": (took.writes + took.reads) / float64(n),
				})
			}
			check(b, each(n, func(i int) error { return c.post("dependant", i, spec) }))
			step("create", showing("ONE"), first(func() error { return c.post("referent", 0, `"forProvider": {"value": "one"}`) }))
			step("change", showing("TWO"), first(func() error {
				return c.send(http.MethodPatch, referent, `{"spec": {"forProvider": {"value": "two"}}}`)
			}))
			check(b, c.send(http.MethodDelete, referent, ""))
			step("delete", gone, func(i int) error { return c.send(http.MethodDelete, "/"+name("dependant", i), "") })
			c.kubectl(b, "", "wait", "--for=delete", "-n", c.namespace, "items.ledger.ledger.m.graft.dev"+referent)
		})
	}
}

// BenchmarkReplacement gives the cost for each dependant of replacing one referent, where each must be replaced too.
func BenchmarkReplacement(b *testing.B) {
	for text := range strings.SplitSeq(*dependants, ",") {
		for _, policy := range []string{"DestroyFirst", "CreateFirst"} {
			b.Run(policy+"/"+text, func(b *testing.B) { replaceWith(b, session.Must(strconv.Atoi(text))(b), policy) })
		}
	}
}

func replaceWith(b *testing.B, n int, policy string) {
	c := newRig(b, resources[0]).graft(b, 0)
	replaced := fmt.Sprintf(`"replacementPolicy": %q, `, policy)
	check(b, c.post("referent", 0, replaced+`"forProvider": {"zone": "one"}`))
	c.await(b, "dependant", n, showing("ONE"), func(i int) error {
		return c.post("dependant", i,
			replaced+`"forProvider": {}, "valuesFrom": [{"field": "zone", "expression": "upper(ledger_item.referent-0.zone)"}]`)
	})
	took := c.measure(b, func() {
		c.await(b, "dependant", n, showing("TWO"), first(func() error {
			return c.send(http.MethodPatch, "/"+name("referent", 0), `{"spec": {"forProvider": {"zone": "two"}}}`)
		}))
		c.kubectl(b, "", "wait", "--for=condition=Synced", "-n", c.namespace, "items.ledger.ledger.m.graft.dev/"+name("referent", 0))
	})
	each := 1000 / float64(n)
	report(b, figures{
		"cpu-ms": took.cpu * each, "server-cpu-ms": took.serverCPU * each, "requests": (took.writes + took.reads) / float64(n),
	})
}

// first is work that only the first of a batch does.
func first(work func() error) func(int) error {
	return func(i int) error {
		if i > 0 {
			return nil
		}
		return work()
	}
}
