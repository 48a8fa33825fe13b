//go:build e2e

// Suite: language

package modules

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/testing/testenv"
)

// fleet is one graft with a kind and an object for each sample. Every change waits for approval, which shows its plan.
type fleet struct {
	*site
	service *backend
	graft   *testenv.Process
	members map[*sample]*member
}

type member struct {
	*testenv.Object
	kind string
	// begun says whether the status is about the present step. answered is the last plan that has had an answer.
	begun    func() bool
	answered string
}

func newFleet(t *testing.T, name string, binaries map[string]string) *fleet {
	f := &fleet{site: newSite(t, name), service: newBackend(t), members: map[*sample]*member{}}
	for name, binary := range binaries {
		f.addProvider(name, binary)
	}
	return f
}

func (f *fleet) flags() []string { return []string{"--sandbox-write", f.service.Dir} }

func (f *fleet) restart() {
	if f.graft != nil {
		f.graft.Stop()
	}
	f.graft = f.start(append(f.flags(), "--creation-grace=500ms")...)
}

func (f *fleet) source(s *sample) string { return filepath.Join(f.dir, "modules", s.name) }

// load makes a kind of each sample, and returns what has failed.
func (f *fleet) load(samples []*sample) map[*sample]*outcome {
	outcomes := map[*sample]*outcome{}
	for i, s := range samples {
		s.write(f.t, f.source(s), create)
		f.members[s] = &member{kind: fmt.Sprintf("Sample%d", i)}
		if err := f.addModule(f.members[s].kind, f.source(s)); err != nil {
			outcomes[s] = &outcome{failure: err.Error()}
			delete(f.members, s)
		}
	}
	f.restart()
	f.configure("ledger", "default", f.service.block("default"))
	f.configure("ledger", "west", f.service.block("west"))
	return outcomes
}

// take begins a step for those of the samples that go through it, and answers until each has ended.
func (f *fleet) take(at step, samples []*sample) map[*sample]*outcome {
	outcomes, revised := map[*sample]*outcome{}, false
	for _, s := range samples {
		if f.members[s] != nil && s.goesThrough(at) {
			outcomes[s], revised = &outcome{Outputs: map[string]string{}}, revised || at == edit && len(s.revised) > 0
			f.begin(at, s)
		}
	}
	if revised {
		f.restart()
	}
	ended := map[*sample]bool{}
	for len(ended) < len(outcomes) {
		// Each wait is for one more to end, so that a large topic has as much patience as a small one.
		testenv.Eventually(f.t, func() error {
			before, waiting := len(ended), error(nil)
			for s, o := range outcomes {
				if m := f.members[s]; !ended[s] && f.advance(at, s, o) {
					ended[s] = true
				} else if !ended[s] {
					waiting = errors.Join(waiting, fmt.Errorf("the %s of %s has %s", at, s.name, m.Field("status")))
				}
			}
			if len(ended) > before {
				return nil
			}
			return waiting
		})
	}
	f.service.complete(outcomes)
	return outcomes
}

func (f *fleet) begin(at step, s *sample) {
	m := f.members[s]
	m.begun = func() bool { return true }
	switch {
	case at == create:
		m.Object = f.create(m.kind, s.name, f.spec(at, s))
	case at == edit && len(s.revised) > 0:
		s.write(f.t, f.source(s), edit)
		check(f.t, f.initialize(nil, f.configOf(m.kind)))
		before := m.Field("status.revision")
		m.begun = func() bool { return m.Field("status.revision") != before || !m.Ready() }
	case at == edit:
		spec := f.spec(at, s)
		check(f.t, f.cluster.Client.Patch(f.t.Context(), m.Unstructured,
			client.RawPatch(types.JSONPatchType, []byte(`[{"op": "replace", "path": "/spec", "value": `+spec+`}]`))))
	case at == drift:
		f.service.drift(s)
		request := time.Now().Format(time.RFC3339Nano)
		m.Annotate("crossplane.io/reconcile-requested-at", request)
		m.begun = func() bool { return m.Field("status.lastHandledReconcileAt") == request }
	default:
		m.Delete()
	}
}

// spec takes a sensitive or ephemeral variable from a Secret.
func (f *fleet) spec(at step, s *sample) string {
	given, nulls := map[string]any{}, []string{}
	for name, value := range s.variables(at) {
		secret := regexp.MustCompile(`variable "` + name + `" \{[^}]*(sensitive|ephemeral) += true`)
		switch secretName := fmt.Sprint(s.name, "-", name, "-", at); {
		case string(value) == "null":
			nulls = append(nulls, name)
		case secret.MatchString(s.files["main.tf"]):
			f.cluster.Create(f.t, fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: %s}, "+
				"stringData: {value: %s}}", secretName, f.ns, value))
			given[name+"SecretRef"] = map[string]string{"name": secretName, "key": "value"}
		default:
			given[name] = value
		}
	}
	spec := map[string]any{
		"forProvider": given, "nullVariables": nulls, "approvalPolicy": "Manual", "replacementPolicy": "Allow",
		"writeConnectionSecretToRef": map[string]string{"name": s.name},
	}
	if s.takesAlias() {
		spec["providerConfigRefs"] = map[string]any{"ledger.west": map[string]string{"kind": "ClusterProviderConfig", "name": "west"}}
	}
	return toJSON(f.t, spec)
}

// advance gives the answer that an object waits for, and says whether its step has ended.
func (f *fleet) advance(at step, s *sample, o *outcome) bool {
	m := f.members[s]
	if !m.Exists() {
		return at == remove
	}
	var status managed.Status
	check(f.t, json.Unmarshal([]byte(cmp.Or(m.Field("status"), "{}")), &status))
	switch reason := m.Reason(); {
	case !m.begun():
	case reason == "ApprovalRequired" && status.Plan != nil && status.Plan.Digest != m.answered:
		patch := fmt.Sprintf(`{"metadata": {"resourceVersion": %q}, "status": {"plan": {"approved": %q}}}`,
			m.GetResourceVersion(), status.Plan.Digest)
		err := f.cluster.Client.Status().Patch(f.t.Context(), m.Unstructured, client.RawPatch(types.MergePatchType, []byte(patch)))
		if !apierrors.IsConflict(err) {
			check(f.t, err)
			m.answered, o.Actions = status.Plan.Digest, append(o.Actions, actionsIn(status.Plan.Changes)...)
		}
	case reason == "ReplacementRequired" && m.answered != m.Field("status.pendingChanges"):
		m.answered = m.Field("status.pendingChanges")
		if out, err := f.cluster.RunGraft(f.t, "resolve", "module."+strings.ToLower(m.kind)+"/"+s.name, "-n", f.ns, "--replace"); err != nil {
			f.t.Fatalf("graft resolve: %v\n%s", err, out)
		}
	case slices.Contains([]string{"InvalidSpec", "ReconcileError", "DestroyPrevented"}, reason):
		o.failure = m.Condition("Synced").Message
		return true
	case m.Ready() && at != remove:
		f.readStatus(s, status, o)
		return true
	}
	return false
}

func (f *fleet) readStatus(s *sample, status managed.Status, o *outcome) {
	for _, r := range status.Resources {
		o.Addresses = append(o.Addresses, r.Address)
	}
	var shown map[string]json.RawMessage
	check(f.t, json.Unmarshal([]byte(cmp.Or(string(status.AtProvider), "{}")), &shown))
	var data map[string][]byte
	if secret := f.cluster.Secret(f.t, f.ns, s.name); secret.Exists() {
		check(f.t, json.Unmarshal([]byte(cmp.Or(secret.Field("data"), "{}")), &data))
	}
	for key, value := range data {
		if name, ok := strings.CutPrefix(key, "attribute."); ok && shown[name] == nil {
			o.Outputs[name], o.secrets = string(value), append(o.secrets, name)
		}
	}
	for name, value := range shown {
		o.Outputs[name] = outputText(f.t, value)
	}
}
