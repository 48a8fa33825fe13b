package main

import (
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/client_golang/prometheus"
)

func TestPagesAreCurrent(t *testing.T) {
	for name, generate := range pages {
		want, err := generate()
		if err != nil {
			t.Fatal(err)
		}
		got, err := os.ReadFile(pageFolder + name)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(string(got), want); diff != "" {
			t.Errorf("%s: run `go generate ./internal/controller/reference`:\n%s", name, diff)
		}
	}
}

// The pages come from a few packages. This finds a reason or a metric that is declared elsewhere or in another way.
func TestPagesHaveEveryReasonAndMetric(t *testing.T) {
	var manual string
	for _, generate := range pages {
		text, err := generate()
		if err != nil {
			t.Fatal(err)
		}
		manual += text
	}
	used := regexp.MustCompile(`(?:Condition(?:Reason|Type) = |Reason: +|Event\w+ += |\.Inform\(|\.Warn\()"([A-Z]\w+)"` +
		`|xpv2\.(?:Reason|Type)(\w+)|"(graft_\w+)"`)
	for _, pattern := range []string{
		"internal/api/*", "internal/controller/*", "internal/command/status", "provider", "webhook",
	} {
		paths, err := filepath.Glob("../../../" + pattern + "/*.go")
		if err != nil || len(paths) == 0 {
			t.Fatalf("%s has no sources: %v", pattern, err)
		}
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range used.FindAllStringSubmatch(string(source), -1) {
				name := strings.Join(match[1:], "")
				if !strings.Contains(manual, "`"+name+"`") && !strings.Contains(manual, "# "+name+"\n") {
					t.Errorf("%s: the manual does not describe %s", path, name)
				}
			}
		}
	}
}

func TestReasonWithoutDescriptionFails(t *testing.T) {
	for _, constant := range []string{
		`const ReasonNew xpv2.ConditionReason = "New"`,
		"// TypeNew is new.\nconst TypeNew xpv2.ConditionType = \"New\"",
		`const (New = Operation("New"))`,
		"// EventNew means that the block has a comment.\nconst (EventNew = \"New\")",
	} {
		file, err := parser.ParseFile(token.NewFileSet(), "", "package p\n"+constant, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		if new(conditions).addConstants(file) == nil {
			t.Errorf("this passes: %s", constant)
		}
	}
}

func TestMetricWithoutHelpFails(t *testing.T) {
	if _, err := metricsTable(prometheus.NewGauge(prometheus.GaugeOpts{Name: "graft_new"})); err == nil {
		t.Error("it passes")
	}
}
