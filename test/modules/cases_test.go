//go:build e2e

// Suite: language

package modules

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
	"sigs.k8s.io/yaml"

	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

type step string

// Every module goes through these in order. tofu loads it as part of the create.
const (
	load   step = "load"
	create step = "create"
	edit   step = "edit"
	drift  step = "drift"
	remove step = "delete"
)

// sample is one module. testdata/README.md describes how it is written.
type sample struct {
	name string
	// files are those of the first revision. revised are laid over them for the edit, and are empty for most.
	files, revised map[string]string
	header
}

type header struct {
	Create, Edit       map[string]json.RawMessage
	Fails, Says, Warns string
	Ordered            bool
}

var headerLine = regexp.MustCompile(`(?m)^# (\w+: .*)$`)

func readSamples(t *testing.T, file string) (samples []*sample) {
	for _, f := range session.Must(txtar.ParseFile(file))(t).Files {
		name, path, _ := strings.Cut(f.Name, "/")
		text := strings.ReplaceAll(string(f.Data), "@", name+":")
		if len(samples) == 0 || samples[len(samples)-1].name != name {
			s := &sample{name: name, revised: map[string]string{}}
			s.files = map[string]string{"v.tf": "variable \"v\" {\n  type    = number\n  default = 1\n}\n"}
			var lines []string
			for _, match := range headerLine.FindAllStringSubmatch(text, -1) {
				lines = append(lines, match[1])
			}
			if err := yaml.UnmarshalStrict([]byte(strings.Join(lines, "\n")), &s.header); err != nil {
				t.Fatalf("%s: %v", f.Name, err)
			}
			samples = append(samples, s)
		}
		if revised, ok := strings.CutSuffix(path, " revised"); ok {
			samples[len(samples)-1].revised[revised] = text
		} else {
			samples[len(samples)-1].files[path] = text
		}
	}
	return samples
}

func (s *sample) fails(at step) bool { return strings.Contains(s.Fails, string(at)) }

// goesThrough says whether the sample takes a step. One whose edit has failed is only deleted.
func (s *sample) goesThrough(at step) bool {
	return s.fails(load) == (at == load) && (at != drift || !s.fails(edit))
}

// edited says whether a step has the inputs of the edit.
func (s *sample) edited(at step) bool {
	return at == edit || (at == drift || at == remove) && !s.fails(edit)
}

func (s *sample) variables(at step) map[string]json.RawMessage {
	values := map[string]json.RawMessage{}
	if maps.Copy(values, s.Create); s.edited(at) && len(s.revised) == 0 {
		values["v"] = json.RawMessage("2")
		maps.Copy(values, s.Edit)
	}
	return values
}

func (s *sample) filesAt(at step) map[string]string {
	files := maps.Clone(s.files)
	if s.edited(at) {
		maps.Copy(files, s.revised)
	}
	return files
}

func (s *sample) write(t *testing.T, dir string, at step) {
	check(t, os.RemoveAll(dir))
	for name, text := range s.filesAt(at) {
		writeFile(t, filepath.Join(dir, name), text)
	}
}

func (s *sample) has(text string) bool {
	for _, files := range []map[string]string{s.files, s.revised} {
		for _, content := range files {
			if strings.Contains(content, text) {
				return true
			}
		}
	}
	return false
}

// takesAlias says whether the module wants the configuration ledger.west from its caller.
func (s *sample) takesAlias() bool {
	return strings.Contains(cmp.Or(s.files["main.tf"], s.files["main.tf.json"]), "configuration_aliases")
}
