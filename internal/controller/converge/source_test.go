package converge_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/controller/apply"
	"github.com/graft-k8s/graft/internal/controller/cluster"
	"github.com/graft-k8s/graft/internal/controller/converge"
	"github.com/graft-k8s/graft/internal/controller/decide"
	"github.com/graft-k8s/graft/internal/controller/inputs"
	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/observe"
	"github.com/graft-k8s/graft/internal/controller/problem"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/controller/trust"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/fixture"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// world runs the stages on the real ledger provider, with records on a real API server that serves no kind at all.
type world struct {
	*fixture.Provider
	t       *testing.T
	applier *apply.Applier
	config  record.Ref
	// loseAnswer is called after each write of a record has gone through. An error takes the place of the answer.
	loseAnswer func() error
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	w := &world{Provider: fixture.NewProvider(t, ""), t: t, loseAnswer: func() error { return nil }}
	server := rest.CopyConfig(testenv.SharedCluster(t).Config)
	server.Wrap(func(next http.RoundTripper) http.RoundTripper { return lossy{w, next} })
	shared := session.Must(cluster.New(server, "default"))(t)
	t.Cleanup(shared.Close)
	if err := shared.Watch(t.Context()); err != nil {
		t.Fatal(err)
	}
	block := fmt.Sprintf("spec: {namespaces: [team], config: {dir: %q}}", w.Ledger.Dir)
	resolver := &inputs.Resolver{API: w.API, Source: oneConfig{config: fixture.Parse[managed.Config](t, block)}}
	w.config = record.Ref{Group: fixture.ConfigGroup, Kind: kind.ClusterProviderConfig, Name: t.Name()}
	w.applier = &apply.Applier{
		Observer: &observe.Observer{Cluster: shared, Resolver: resolver, Pool: w.Pool, Trust: trust.NewStore(shared)},
		Records:  shared.Records, Provider: "ledger", Accepting: t.Context(),
		HoldConfig: func(context.Context, *inputs.Config, bool) (func(), error) { return func() {}, nil },
	}
	return w
}

type lossy struct {
	*world
	next http.RoundTripper
}

func (l lossy) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(request)
	if err == nil && request.Method != http.MethodGet {
		if lost := l.loseAnswer(); lost != nil {
			return nil, errors.Join(lost, response.Body.Close())
		}
	}
	return response, err
}

type oneConfig struct {
	inputs.Source
	config *managed.Config
}

func (c oneConfig) Config(context.Context, *kind.ConfigKind, types.NamespacedName) (*managed.Config, error) {
	return c.config, nil
}

// block declares an instance as a module's resource block would: it has no Kubernetes object.
type block struct {
	*world
	in     instance.Instance
	values string
	memory observe.Memory
	events []string
	// edited is set where the block is no longer the one that a reconcile has begun with.
	edited bool
}

func (w *world) declare(name, values string) *block {
	b := &block{world: w, values: values}
	ref := record.Ref{Group: w.t.Name(), Kind: "Block", Namespace: "team", Name: name}
	b.in = instance.Instance{
		Subject: record.Subject{Object: ref, UID: types.UID(name), TerraformName: "ledger_item"},
		Kind:    w.Item(), ConfigRef: w.config, SetsValues: true, Source: b,
	}
	return b
}

func (b *block) Inputs(context.Context, inputs.Request) (inputs.Inputs, error) {
	config := session.Value(b.t, b.in.Kind.Schema, b.values)
	return inputs.Inputs{Config: config, Initial: config}, nil
}

func (b *block) Register(_ context.Context, token string) (bool, error) {
	b.in.Token, b.in.Finalizer = token, true
	return false, nil
}

func (b *block) Confirm(context.Context) error {
	if b.edited {
		return problem.ErrStale
	}
	return nil
}

func (b *block) RemoveAnswer(context.Context, instance.Signs) error {
	b.in.Review.Answer = ""
	return nil
}

func (b *block) RemoveFinalizer(context.Context) error {
	b.in.Finalizer = false
	return nil
}

func (b *block) PublicText() string                                           { return b.values }
func (b *block) ConnectionDetails(context.Context) (map[string][]byte, error) { return nil, nil }
func (b *block) APIRemoved(context.Context) (bool, error)                     { return false, nil }
func (b *block) Command(verb, flags string) string                            { return verb + " " + flags }
func (b *block) Progress(context.Context, xpv2.Condition)                     {}
func (b *block) Inform(reason, _ string)                                      { b.events = append(b.events, reason) }
func (b *block) Warn(reason, _ string)                                        { b.events = append(b.events, reason) }
func (b *block) OwnerReference() metav1.OwnerReference                        { return metav1.OwnerReference{} }

func (b *block) observe(use func(decide.Situation)) {
	observe.WithoutScheduler(nil, func(turn observe.Turn) {
		o := session.Must(b.applier.Observer.Load(b.t.Context(), &b.in, b.memory, turn))(b.t)
		use(decide.Situation{Observation: o, Settings: decide.Settings{CreationGrace: time.Hour}})
	})
}

// reconcile returns the error of the first reconcile that does not ask for another at once.
func (b *block) reconcile() (err error) {
	for err = problem.ErrAgain; errors.Is(err, problem.ErrAgain); {
		b.observe(func(s decide.Situation) {
			write := b.applier.NewRun(s.Observation, b, func() bool { return true })
			outcome := converge.Reconcile(b.t.Context(), s, write)
			if err = outcome.Err; !problem.Interrupts(err) {
				err = cmp.Or(write.SaveLearnt(b.t.Context(), outcome), err)
			}
			b.memory = s.Memory
		})
	}
	return err
}

// expect reconciles, and checks the error and the changes that the provider has made.
func (b *block) expect(wantErr error, wantOps ...ledger.Op) {
	b.t.Helper()
	before := len(b.Ledger.Entries())
	err := b.reconcile()
	var ops []ledger.Op
	for _, e := range b.Ledger.Entries()[before:] {
		ops = append(ops, e.Op)
	}
	want := problem.In(wantErr)
	if fits := errors.Is(err, wantErr) || want != nil && problem.Is(err, want.Reason); !fits || !slices.Equal(ops, wantOps) {
		b.t.Fatalf("got %v after %v, want %#v after %v", err, ops, wantErr, wantOps)
	}
}

func stopsWith(reason xpv2.ConditionReason) error { return &problem.Problem{Reason: reason} }

func (b *block) stored() *record.Entry {
	return session.Must(b.applier.Records.Fetch(b.t.Context(), b.in.Object.RecordName()))(b.t)
}
