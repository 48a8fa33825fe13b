//go:build e2e

// Suite: language

package modules

import (
	"flag"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider"
)

var only = flag.String("sample", "", "run only the modules whose names match this `regexp`")

func TestLanguage(t *testing.T) {
	total, chosen := 0, regexp.MustCompile(*only)
	for _, file := range session.Must(filepath.Glob("testdata/*.txtar"))(t) {
		samples, topic := readSamples(t, file), strings.TrimSuffix(filepath.Base(file), ".txtar")
		total += len(samples)
		if samples = slices.DeleteFunc(samples, func(s *sample) bool { return !chosen.MatchString(s.name) }); len(samples) > 0 {
			t.Run(topic, func(t *testing.T) {
				t.Parallel()
				compareTopic(t, topic, samples)
			})
		}
	}
	if total < 150 {
		t.Errorf("there are only %d modules", total)
	}
}

func compareTopic(t *testing.T, topic string, samples []*sample) {
	binaries := map[string]string{"ledger": tool.Build(t, testprovider.Main)}
	for _, name := range []string{"null", "random", "time"} {
		if slices.ContainsFunc(samples, func(s *sample) bool { return s.has(`"`+name+"_") || s.has("hashicorp/"+name) }) {
			binaries[name] = tool.Provider(t, name)
		}
	}
	want, f := runTofu(t, binaries, samples), newFleet(t, topic, binaries)
	take := func(at step, samples []*sample) { compareStep(t, at, samples, want[at], f.take(at, samples)) }
	compareStep(t, load, samples, want[load], f.load(samples))
	take(create, samples)
	take(edit, samples)

	var broken, whole []*sample
	for _, s := range samples {
		if s.fails(edit) {
			broken = append(broken, s)
		} else if !s.fails(load) {
			whole = append(whole, s)
		}
		if s.Warns != "" {
			expect.Contains(t, want[create][s].warnings+want[edit][s].warnings, s.Warns)
			expect.Contains(t, f.members[s].AwaitEvent("CheckFailed"), s.Warns)
		}
	}
	take(remove, broken)
	if take(drift, whole); len(whole) > 0 {
		f.expectEmptyExport(newTofu(t, binaries), f.flags()...)
	}
	take(remove, whole)
	for _, item := range f.service.Items() {
		if strings.HasSuffix(item.Name, ":token") {
			t.Errorf("%s is left open", item.Name)
		}
	}
}

func compareStep(t *testing.T, at step, samples []*sample, tofu, graft map[*sample]*outcome) {
	t.Helper()
	for _, s := range samples {
		want, got := tofu[s], graft[s]
		switch {
		case want == nil && got == nil:
			continue
		case want == nil || got == nil || (want.failure != "") != s.fails(at) || (got.failure != "") != s.fails(at):
			t.Errorf("%s, %s:\n tofu: %+v\ngraft: %+v", s.name, at, want, got)
			continue
		case s.fails(at):
			compareFailures(t, s, at, want.failure, got.failure)
			want, got = &outcome{Applies: want.Applies, Items: want.Items}, &outcome{Applies: got.Applies, Items: got.Items}
		case got.Actions == nil && !slices.ContainsFunc(want.Actions, isChange):
			want.Actions = nil // a revision that only moves needs no approval, so its plan is not shown
		}
		if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(outcome{}), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s, %s (-tofu +graft):\n%s", s.name, at, diff)
		}
		for _, name := range want.secrets {
			if _, has := got.Outputs[name]; has && !slices.Contains(got.secrets, name) {
				t.Errorf("%s, %s: the status shows the sensitive output %s", s.name, at, name)
			}
		}
	}
}

func isChange(action string) bool { return !strings.Contains(action, " move from ") }

// compareFailures wants graft to name a line in a block that tofu names too.
func compareFailures(t *testing.T, s *sample, at step, tofu, graft string) {
	t.Helper()
	named := s.blocksIn(at, tofu)
	sameBlock := slices.ContainsFunc(s.blocksIn(at, graft), func(block string) bool { return slices.Contains(named, block) })
	if !sameBlock || !strings.Contains(tofu, s.Says) || !strings.Contains(graft, s.Says) {
		t.Errorf("%s, %s: the errors differ:\n tofu: %s\ngraft: %s", s.name, at, tofu, graft)
	}
}

var position = regexp.MustCompile(`([\w./-]+\.tf)(?::| line )(\d+)`)

// blocksIn returns the top-level blocks in which an error's positions lie.
func (s *sample) blocksIn(at step, message string) (blocks []string) {
	for _, match := range position.FindAllStringSubmatch(message, -1) {
		line, _ := strconv.Atoi(match[2]) // it is digits
		_, name, _ := strings.Cut(match[1], "/")
		if _, inner, ok := strings.Cut(match[1], s.name+"/"); ok {
			name = inner
		}
		file, _ := hclsyntax.ParseConfig([]byte(s.filesAt(at)[name]), name, hcl.InitialPos) // a broken one has some blocks
		for _, b := range file.Body.(*hclsyntax.Body).Blocks {
			if r := b.Range(); r.Start.Line <= line && line <= r.End.Line {
				blocks = append(blocks, r.String())
			}
		}
	}
	return blocks
}
