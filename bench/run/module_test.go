package run

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/controller/reconcile"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

var (
	vpcModule = flag.String("vpc", "git::https://github.com/terraform-aws-modules/terraform-aws-vpc?ref=v6.6.0",
		"the `source` of the public vpc module, which may be the absolute path of a clone")
	networks = flag.Int("networks", 100, "objects in BenchmarkModuleFleet")
)

// vpcCall makes vpcInstances resources.
const (
	vpcInstances = 23
	vpcCall      = `
variable "name" { default = "lab" }

module "this" {
  source             = %q
  name               = var.name
  cidr               = "10.0.0.0/16"
  azs                = ["us-east-1a", "us-east-1b", "us-east-1c"]
  private_subnets    = ["10.0.1.0/24", "10.0.2.0/24", "10.0.3.0/24"]
  public_subnets     = ["10.0.101.0/24", "10.0.102.0/24", "10.0.103.0/24"]
  enable_nat_gateway = true
  single_nat_gateway = true
  tags               = { team = "a" }
}

output "vpc_id" { value = module.this.vpc_id }
`
)

// writeVPCRoot gives a folder a call of the vpc module, with a copy of that if it is on this machine.
func writeVPCRoot(b *testing.B, dir string) {
	source := *vpcModule
	if filepath.IsAbs(source) {
		check(b, os.CopyFS(filepath.Join(dir, "vpc"), os.DirFS(source)))
		source = "./vpc"
	}
	check(b, os.WriteFile(filepath.Join(dir, "main.tf"), fmt.Appendf(nil, vpcCall, source), 0o600))
}

// fleet is a graft that serves the vpc module as a kind, on moto.
type fleet struct {
	estate
	flags []string
}

func newFleet(b *testing.B) fleet {
	b.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	r, moto := newRig(b, resource{kind: "Network", plural: "networks"}), service.StartMoto(b)
	c, flags := r.newController(b, 0)
	c.apiVersion, c.configVersion = "modules.m.graft.dev/v1alpha1", "aws.m.graft.dev/v1beta1"
	root, module, aws := b.TempDir(), filepath.Join(b.TempDir(), "graft.yaml"), filepath.Join(b.TempDir(), "graft.yaml")
	writeVPCRoot(b, root)
	check(b, os.WriteFile(aws, fmt.Appendf(nil, "provider: {path: %q}\nmodulesOnly: true\n", tool.Provider(b, "aws")), 0o600))
	if out, err := testenv.Graft(b, "init", "--config", module, "--module", root, "--kind", "Network").CombinedOutput(); err != nil {
		b.Fatalf("graft init: %v\n%s", err, out)
	}
	f := fleet{estate{c, moto}, append(flags, "--config", module, "--config", aws)}
	f.process = r.StartGraft(b, f.flags...)
	f.configure(b, 1)
	return f
}

func (f fleet) createNetworks(b *testing.B, batch string, n int) {
	f.await(b, batch, n, ready, func(i int) error {
		return f.post(batch, i, fmt.Sprintf(`"providerConfigRefs": {"aws": {"kind": "ClusterProviderConfig", "name": %q}},
			"forProvider": {"name": %q}`, name("account", 0), name(batch, i)))
	})
}

// checkForDrift asks for a reconcile, and waits until that has read all the resources.
func (f fleet) checkForDrift(b *testing.B, object string) {
	want := f.polls(b) + vpcInstances
	check(b, f.send(http.MethodPatch, "/"+object, fmt.Sprintf(`{"metadata": {"annotations": {%q: "%d"}}}`,
		"crossplane.io/reconcile-requested-at", time.Now().UnixNano())))
	f.awaitReads(b, want)
}

// awaitReads asks seldom, as each answer costs graft some CPU.
func (f fleet) awaitReads(b *testing.B, want float64) {
	for began := time.Now(); ; {
		if time.Sleep(2 * time.Second); f.polls(b) >= want {
			return
		}
		if time.Since(began) > *patience {
			b.Fatalf("%v of %v reads were made", f.polls(b), want)
		}
	}
}

func newVPCTofu(b *testing.B, moto *service.Moto) session.Tofu {
	tofu := session.NewTofu(b, map[string]string{"aws": tool.Provider(b, "aws")})
	writeVPCRoot(b, tofu.Dir)
	tofu.Write("tofurc", fmt.Appendf(nil, "provider_installation {\ndev_overrides {\n\"hashicorp/aws\" = %q\n}\n}\n", tofu.Dir))
	tofu.Write("providers.tf.json", session.Must(json.Marshal(map[string]map[string]json.RawMessage{
		"provider": {"aws": moto.ProviderConfig},
	}))(b))
	tofu.Run("get")
	return tofu
}

// timeTofu returns the seconds and the CPU seconds of a command, with those of its providers.
func timeTofu(b *testing.B, tofu session.Tofu, want string, args ...string) (seconds, cpu float64) {
	cmd, began := tofu.Command(args...), time.Now()
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), want) {
		b.Fatalf("tofu %v: %v\n%s", args, err, out)
	}
	return time.Since(began).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
}

// BenchmarkModule creates the vpc module and checks it for drift, with tofu and with graft in turns. A cold figure
// includes the provider's start. The first create also has the provider validate its configuration.
func BenchmarkModule(b *testing.B) {
	f, run := newFleet(b), 0
	report(b, figures{"graft-first-create-cpu-s": f.measure(b, func() { f.createNetworks(b, "first", 1) }).cpu})
	repeat(b, func() figures {
		run++
		got, tofu, batch := figures{}, newVPCTofu(b, f.moto), name("network", run)
		got["tofu-apply-s"], got["tofu-apply-cpu-s"] = timeTofu(b, tofu, fmt.Sprint(vpcInstances, " added"), "apply", "-auto-approve")
		_, got["tofu-plan-cpu-s"] = timeTofu(b, tofu, "No changes.", "plan")
		f.awaitNoProvider(b)
		created := f.measure(b, func() { f.createNetworks(b, batch, 1) })
		got["graft-cold-create-s"], got["graft-cold-create-cpu-s"] = created.seconds, created.cpu
		drift := func() { f.checkForDrift(b, name(batch, 0)) }
		drift() // the first read after a create finds attributes that the create has left out
		got["graft-check-cpu-s"] = f.measure(b, drift).cpu
		f.awaitNoProvider(b)
		got["graft-cold-check-cpu-s"] = f.measure(b, drift).cpu
		return got
	})
}

func (f fleet) awaitNoProvider(b *testing.B) {
	testenv.Eventually(b, func() error {
		if n := len(f.pid().children()); n > 0 {
			return fmt.Errorf("%d providers run", n)
		}
		return nil
	})
}

// BenchmarkModuleFleet measures one default interval of polls, after another in which the first reads are saved.
func BenchmarkModuleFleet(b *testing.B) {
	f, began := newFleet(b), time.Now()
	peak := highest(f.pss, func() { f.createNetworks(b, "fleet", *networks) })
	report(b, figures{"create-s": time.Since(began).Seconds(), "create-peak-PSS-MiB": peak})
	f.poll = *fleetPoll
	f.process.Stop()
	f.process = f.StartGraft(b, append(f.flags, "--poll="+f.poll.String())...)
	f.awaitReads(b, float64(*networks*vpcInstances))
	f.watchPolls(b)
}

var fleetPoll = flag.Duration("fleet-poll", reconcile.DefaultPoll, "poll interval of BenchmarkModuleFleet")
