package run

import (
	"cmp"
	"crypto/rand"
	"flag"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider"
)

var (
	latency  = flag.Int("latency-ms", 0, "how long the provider takes to create or destroy a resource")
	pprof    = flag.String("pprof", "0", "loopback address at which graft serves /debug/pprof")
	patience = flag.Duration("patience", 30*time.Minute, "how long a batch of objects may take")
)

type resource struct{ typ, kind, plural string }

// resources are the test provider's: one made with the SDK, and one with the plugin framework.
var resources = []resource{{"ledger_item", "Item", "items"}, {"ledger_entry", "Entry", "entries"}}

// rig is one API server, on which the contenders take turns with one resource type.
type rig struct {
	*testenv.Cluster
	resource resource
	http     *http.Client
	core     *kubernetes.Clientset
	// binary is the graft to run, if not this checkout's.
	binary string
}

func newRig(b *testing.B, res resource) *rig {
	r := &rig{Cluster: testenv.StartCluster(b), resource: res}
	r.http = session.Must(rest.HTTPClientFor(r.Config))(b)
	cfg := rest.CopyConfig(r.Config)
	cfg.ContentType = "application/vnd.kubernetes.protobuf"
	r.core = session.Must(kubernetes.NewForConfig(cfg))(b)
	return r
}

// contender starts a controller. A poll of zero is its default.
type contender func(b *testing.B, poll time.Duration) *controller

// compare runs a benchmark for Upjet and then for graft.
func compare(b *testing.B, run func(*testing.B, contender)) {
	r := newRig(b, resources[0])
	b.Run("upjet", func(b *testing.B) { run(b, r.upjet) })
	b.Run("graft", func(b *testing.B) { run(b, r.graft) })
}

// controller is a running contender, and the namespace of its objects.
type controller struct {
	*rig
	process                        *testenv.Process
	poll                           time.Duration
	apiVersion, namespace, metrics string
	// configVersion is the apiVersion of graft's provider configurations, and empty for Upjet.
	configVersion string
}

func (c *controller) pid() pid {
	if c.process == nil {
		return 0
	}
	return pid(c.process.Process.Pid)
}

func (r *rig) newController(b *testing.B, poll time.Duration) (*controller, []string) {
	c := &controller{rig: r, poll: poll, namespace: strings.ToLower(rand.Text()), metrics: testenv.FreeAddress(b)}
	r.apply(b, "{apiVersion: v1, kind: Namespace, metadata: {name: '"+c.namespace+"'}}")
	args := []string{"--metrics-bind-address=" + c.metrics}
	if poll > 0 {
		args = append(args, "--poll="+poll.String())
	}
	return c, args
}

func (r *rig) apply(b *testing.B, manifests string) {
	r.kubectl(b, manifests, "apply", "--server-side", "-f-")
}

func (r *rig) kubectl(b *testing.B, stdin string, args ...string) {
	if out, err := r.Kubectl(b, stdin, args...); err != nil {
		b.Fatalf("kubectl %v: %v\n%s", args, err, out)
	}
}

func (r *rig) upjet(b *testing.B, poll time.Duration) *controller {
	binary, crds := buildUpjet(b)
	r.kubectl(b, "", "apply", "--server-side", "-f", crds)
	r.kubectl(b, "", "wait", "--for=condition=Established", "-f", crds)
	c, args := r.newController(b, poll)
	c.apiVersion = "ledger.m.upjet.example.com/v1alpha1"
	c.process = testenv.Start(b, exec.Command(binary, append(args, "--kubeconfig="+r.Kubeconfig, fmt.Sprint("--latency-ms=", *latency))...))
	c.process.AwaitOutput(testenv.Reconciling)
	c.createAll(b, "warm", 1)
	return c
}

func (r *rig) graft(b *testing.B, poll time.Duration) *controller {
	binary := tool.Build(b, testprovider.Main)
	api := session.Must(project.Load(b.Context(), project.Options{Provider: binary}))(b).API
	c, args := r.newController(b, poll)
	k := api.Lookup(r.resource.typ, true)
	c.apiVersion, c.configVersion = k.Group+"/"+k.Reconcile.Name, api.Configs[0].Group+"/"+api.Configs[0].Version
	c.startGraft(b, args...)
	r.apply(b, c.providerConfig("default"))
	c.createAll(b, "warm", 1)
	return c
}

func (c *controller) startGraft(b *testing.B, args ...string) {
	cmd := testenv.Graft(b, append([]string{"run", "--kubeconfig", c.Kubeconfig, "--provider", tool.Build(b, testprovider.Main),
		"--pprof-bind-address=" + *pprof}, args...)...)
	cmd.Path = cmp.Or(c.binary, cmd.Path)
	c.process = testenv.Start(b, cmd)
	c.process.AwaitOutput(testenv.Reconciling)
}

func (c *controller) providerConfig(name string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: ClusterProviderConfig, metadata: {name: %s}, spec: {namespaces: ['*'], config: {token: token-of-%[2]s, latencyMs: %d}}}\n", c.configVersion, name, *latency)
}

func (c *controller) scrape(b *testing.B) samples {
	return scrape(b, http.DefaultClient, "http://"+c.metrics)
}

func (c *controller) calls(b *testing.B, rpc string) float64 {
	return c.scrape(b).sum("graft_provider_calls_total", `call="`+rpc+`"`)
}

func (c *controller) starts(b *testing.B) float64 {
	return c.scrape(b).sum("graft_provider_starts_total")
}

// polls counts the reconciles so far. In each of them graft reads the resource once.
func (c *controller) polls(b *testing.B) float64 {
	if c.configVersion != "" {
		return c.calls(b, "ReadResource")
	}
	return c.scrape(b).sum("controller_runtime_reconcile_total")
}
