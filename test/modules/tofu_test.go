//go:build e2e

// Suite: language

package modules

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

// workspace is a root configuration that calls some samples. An error stops all of it, so one that fails is alone.
type workspace struct {
	session.Tofu
	t       *testing.T
	service *backend
	samples []*sample
}

// runTofu takes the samples through all steps.
func runTofu(t *testing.T, binaries map[string]string, samples []*sample) map[step]map[*sample]*outcome {
	all, batches := map[step]map[*sample]*outcome{}, [][]*sample{nil}
	for _, s := range samples {
		if s.Fails == "" {
			batches[0] = append(batches[0], s)
		} else {
			batches = append(batches, []*sample{s})
		}
	}
	for _, batch := range batches {
		w := &workspace{newTofu(t, binaries), t, newBackend(t), batch}
		for _, at := range []step{load, create, edit, drift, remove} {
			if all[at] == nil {
				all[at] = map[*sample]*outcome{}
			}
			if len(batch) > 0 && batch[0].goesThrough(at) {
				maps.Copy(all[at], w.take(at))
			}
		}
	}
	return all
}

func (w *workspace) take(at step) map[*sample]*outcome {
	w.writeRoot(at)
	outcomes := map[*sample]*outcome{}
	for _, s := range w.samples {
		if outcomes[s] = (&outcome{Outputs: map[string]string{}}); at == drift {
			w.service.drift(s)
		}
	}
	if _, err := w.Try("get"); err != nil {
		outcomes[w.samples[0]].failure = err.Error()
		return outcomes
	}
	out, err := w.Command("apply", "-auto-approve", "-json", fmt.Sprint("-destroy=", at == remove)).Output()
	if err != nil && !w.samples[0].fails(at) {
		w.t.Fatalf("tofu fails at the %s of %s and the like: %v\n%s", at, w.samples[0].name, err, errorsIn(out))
	}
	for s, o := range outcomes {
		w.readMessages(out, s, o)
		w.readState(s, o)
	}
	w.service.complete(outcomes)
	return outcomes
}

func (w *workspace) writeRoot(at step) {
	calls, outputs := map[string]any{}, map[string]any{}
	for _, s := range w.samples {
		s.write(w.t, filepath.Join(w.Dir, s.name), at)
		call := map[string]any{"source": "./" + s.name}
		for name, value := range s.variables(at) {
			call[name] = value
		}
		if s.takesAlias() {
			call["providers"] = map[string]string{"ledger": "ledger", "ledger.west": "ledger.west"}
		}
		calls[s.name], outputs[s.name] = call, map[string]any{
			"sensitive": true, "value": "${{for k, v in module." + s.name + ": k => {value = v, secret = issensitive(v)}}}",
		}
	}
	w.Write("main.tf.json", []byte(toJSON(w.t, map[string]any{
		"module": calls, "output": outputs, "provider": map[string]any{"ledger": []map[string]string{
			{"dir": w.service.Dir, "token": "default"}, {"dir": w.service.Dir, "token": "west", "alias": "west"},
		}},
	})))
}

func (w *workspace) readMessages(out []byte, s *sample, o *outcome) {
	prefix := "module." + s.name + "."
	o.failure = errorsIn(out)
	for _, m := range messagesIn(out) {
		if strings.HasPrefix(m.Diagnostic.Range.Filename, s.name+"/") {
			o.warnings += m.diagnostic()
		}
		address, own := strings.CutPrefix(m.Change.Resource.Addr, prefix)
		if m.Type != "planned_change" || !own || strings.Contains("."+address, ".ephemeral.") {
			continue
		}
		if from := m.Change.Previous.Addr; from != "" {
			o.Actions = append(o.Actions, address+" move from "+strings.TrimPrefix(from, prefix))
		}
		if action := m.Change.Action; action != "move" && action != "read" {
			o.Actions = append(o.Actions, address+" "+action)
		}
	}
}

func (w *workspace) readState(s *sample, o *outcome) {
	for _, address := range stateAddresses(w.t, w.Tofu) {
		if address, own := strings.CutPrefix(address, "module."+s.name+"."); own {
			o.Addresses = append(o.Addresses, address)
		}
	}
	var outputs map[string]struct {
		Value  json.RawMessage
		Secret bool
	}
	if stored := readState(w.t, w.Tofu).Outputs[s.name].Value; stored != nil {
		check(w.t, json.Unmarshal(stored, &outputs))
	}
	for name, output := range outputs {
		if text := outputText(w.t, output.Value); text != "null" {
			o.Outputs[name] = text
		}
		if output.Secret {
			o.secrets = append(o.secrets, name)
		}
	}
}
