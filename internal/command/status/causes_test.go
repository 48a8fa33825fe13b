package status

import (
	"fmt"
	"slices"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/api/served"
	"github.com/graft-k8s/graft/internal/command/lookup"
)

// object is ready if the reason is empty.
func object(name string, reason xpv2.ConditionReason, message string, dependsOn ...string) lookup.Object {
	obj := &managed.Object{}
	obj.Namespace, obj.Name, obj.Status.DependsOn = "team", name, item(name, dependsOn...).DependsOn
	obj.Status.SetCondition(xpv2.Available())
	obj.Status.SetCondition(xpv2.ReconcileSuccess())
	if reason != "" {
		obj.Status.SetCondition(xpv2.Condition{
			Type: xpv2.TypeSynced, Status: corev1.ConditionFalse, Reason: reason, Message: message,
		})
	}
	return lookup.Object{Object: obj, Of: &served.Kind{TerraformName: "t"}}
}

func troubled() *Report {
	return New(lookup.Result{Objects: []lookup.Object{
		object("a", xpv2.ReasonReconcileError, "reading a: token expired (request 4442587FB7D0A2F9)"),
		object("b", xpv2.ReasonReconcileError, "reading b: token expired (request 656C76696E672773)"),
		object("c", managed.ReasonInputUnavailable, "waiting for a", "a"),
		object("d", managed.ReasonInputUnavailable, "waiting for c", "c"),
		object("e", "", ""),
		object("f", managed.ReasonInputUnavailable, "Secret team/s does not exist", "e"),
		object("g", managed.ReasonApplying, "Creating."),
	}})
}

func TestObjectsThatFailAlikeShareOneMessage(t *testing.T) {
	const want = `Namespace team:
t/a        Failing  ReconcileError  (cause 1)
└─ t/c     Waiting  InputUnavailable
   │   waiting for a
   └─ t/d  Waiting  InputUnavailable
          waiting for c
t/b        Failing  ReconcileError  (cause 1)
t/e        Ready
└─ t/f     Waiting  InputUnavailable
       Secret team/s does not exist
t/g        Waiting  Applying
    Creating.

Cause 1: 2 objects are failing with ReconcileError. t/a in team says:
    reading a: token expired (request 4442587FB7D0A2F9)

7 objects: 1 ready, 4 waiting, 2 failing.
`
	if got := troubled().Text(false); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestOnlyAttention(t *testing.T) {
	const want = `Namespace team:
t/f  Waiting  InputUnavailable
    Secret team/s does not exist

Cause 1: 2 objects are failing with ReconcileError. t/a in team says:
    reading a: token expired (request 4442587FB7D0A2F9)
  Likewise t/b in team.
  They hold up 2 objects.

7 objects: 1 ready, 4 waiting, 2 failing.
`
	if got := troubled().OnlyAttention().Text(false); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestAttentionLosesNoObjectThatWaits(t *testing.T) {
	reasons := []xpv2.ConditionReason{"", managed.ReasonInputUnavailable, xpv2.ReasonReconcileError}
	rapid.Check(t, func(t *rapid.T) {
		objects := make([]lookup.Object, rapid.IntRange(1, 12).Draw(t, "objects"))
		names := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, len(objects)), func(i int) string { return fmt.Sprint(i) }), 0, 2)
		for i := range objects {
			objects[i] = object(fmt.Sprint(i), rapid.SampledFrom(reasons).Draw(t, "reason"), "why", names.Draw(t, "of")...)
		}
		all := New(lookup.Result{Objects: objects})
		only, counted := all.OnlyAttention(), all.Summary[Ready]
		for _, o := range only.Objects {
			counted += 1 + o.HoldsUp
		}
		ready := slices.ContainsFunc(only.Objects, func(o Object) bool { return o.State == Ready })
		if counted != len(objects) || ready || only.ExitCode() != all.ExitCode() {
			t.Fatalf("%d of %d objects are counted in %+v", counted, len(objects), only)
		}
	})
}

func TestMermaid(t *testing.T) {
	const want = `flowchart LR
  subgraph ns1["team"]
    n1["t/a<br>Ready"]:::Ready
    n2["t/b<br>Failing: x#34;#93;#10;#60;b#62;"]:::Failing
  end
  n1 --> n2
  classDef Ready fill:#d3f2d9,color:#000
  classDef Failing fill:#fbd5d5,color:#000
`
	objects := []lookup.Object{object("a", "", ""), object("b", "x\"]\n<b>", "", "a", "gone")}
	if got := New(lookup.Result{Objects: objects}).Mermaid(); got != want {
		t.Errorf("got:\n%s", got)
	}
}
