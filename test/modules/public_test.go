//go:build checkout

package modules

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/command/rescue"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/registry"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// The folder has clones of public modules as src/OWNER--REPOSITORY. Each folder in its roots calls some of them, with
// inputs that work on moto, and has no variables and no provider block.
var (
	publicModules = flag.String("modules", "", "a `folder` with src and roots")
	publicRoots   = flag.String("roots", "*", "a `pattern` for the names of the roots to run")
)

// published are the clones that others call by a registry's address.
var published = []struct{ address, version, clone string }{
	{"cloudposse/label/null", "0.25.0", "cloudposse--terraform-null-label"},
	{"terraform-aws-modules/kms/aws", "4.0.0", "terraform-aws-modules--terraform-aws-kms"},
}

// cloud is a site whose modules run on moto, and get nested ones from a registry on this machine.
type cloud struct {
	*site
	binaries map[string]string
	// hosts is the part of a CLI configuration that leads to the registry.
	hosts string
	// roots are the folders by their names.
	roots map[string]string
}

func newCloud(t *testing.T, name string, providers ...string) *cloud {
	if *publicModules == "" {
		t.Fatal("give a folder of public modules with -modules")
	}
	c := &cloud{site: newSite(t, name), binaries: map[string]string{}, roots: map[string]string{}}
	for _, name := range providers {
		c.binaries[name] = tool.Provider(t, name)
		c.addProvider(name, c.binaries[name])
	}
	modules := registry.Start(t)
	for _, m := range published {
		clone, files := os.DirFS(filepath.Join(*publicModules, "src", m.clone)), map[string][]byte{}
		for _, name := range session.Must(fs.Glob(clone, "*.tf"))(t) {
			files[name] = session.Must(fs.ReadFile(clone, name))(t)
		}
		modules.PublishModule(m.address, m.version, files)
	}
	plain := httptest.NewServer(modules.Config.Handler)
	t.Cleanup(plain.Close)
	c.hosts = fmt.Sprintf("host \"registry.opentofu.org\" {\nservices = {\n\"modules.v1\" = \"%s/v1/modules/\"\n}\n}\n", plain.URL)
	return c
}

func kindOf(root string) string { return "Root" + strings.ReplaceAll(root, "-", "") }

func (c *cloud) addRoot(name, dir string) {
	c.roots[name] = dir
	check(c.t, c.addModule(kindOf(name), dir, "TF_CLI_CONFIG_FILE="+writeFile(c.t, filepath.Join(c.dir, "tofurc"), c.hosts)))
}

func (c *cloud) newTofu() session.Tofu {
	tofu := newTofu(c.t, c.binaries)
	tofu.Write("tofurc", append(session.Must(os.ReadFile(filepath.Join(tofu.Dir, "tofurc")))(c.t), c.hosts...))
	return tofu
}

func startMoto(t *testing.T) *service.Moto {
	return service.StartMoto(t, "MOTO_IAM_LOAD_MANAGED_POLICIES=true")
}

// callAll writes a configuration that calls each root under its name.
func (c *cloud) callAll(tofu session.Tofu, moto *service.Moto) {
	calls := map[string]any{}
	for name, dir := range c.roots {
		calls[name] = map[string]string{"source": session.Must(filepath.Rel(tofu.Dir, dir))(c.t)}
	}
	tofu.Write("main.tf.json", []byte(toJSON(c.t, map[string]any{
		"module": calls, "provider": map[string]any{"aws": moto.ProviderConfig},
	})))
	tofu.Run("get")
}

// createAll starts graft, and creates an object of each root's kind.
func (c *cloud) createAll(moto *service.Moto, spec string) map[string]*testenv.Object {
	// A poll would repair drift before the test has seen it in a plan.
	c.start("--creation-grace=1s", "--poll=8760h")
	c.configure("aws", "default", string(moto.ProviderConfig))
	objects := map[string]*testenv.Object{}
	for name := range c.roots {
		objects[name] = c.create(kindOf(name), name, spec)
	}
	return objects
}

func (c *cloud) plan() string {
	out, _ := c.cluster.RunGraft(c.t, append([]string{"plan", "--namespace", c.home}, c.configs...)...) // it says any error
	return out
}

func statusOf(t *testing.T, o *testenv.Object) (status managed.Status) {
	check(t, json.Unmarshal([]byte(o.Field("status")), &status))
	return status
}

func expectSame(t *testing.T, what string, tofu, graft []string) {
	t.Helper()
	if diff := cmp.Diff(tofu, graft, cmpopts.SortSlices(strings.Compare)); diff != "" || len(tofu) == 0 {
		t.Errorf("%s (-tofu +graft):\n%s", what, diff)
	}
	t.Logf("%s: %d", what, len(tofu))
}

func TestPublicRoots(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	c := newCloud(t, "roots", "aws", "time", "random")
	for _, dir := range session.Must(filepath.Glob(filepath.Join(*publicModules, "roots", *publicRoots)))(t) {
		c.addRoot(filepath.Base(dir), dir)
	}
	moto := startMoto(t)
	objects, instances := c.createAll(moto, "{forProvider: {}}"), []string(nil)
	oracle := c.newTofu()
	c.callAll(oracle, startMoto(t))
	oracle.Run("apply", "-auto-approve")
	for name, o := range objects {
		// As under tofu, the first read after a create can change an output.
		for _, r := range statusOf(t, o.AwaitReady().Reconcile().AwaitReady()).Resources {
			instances = append(instances, "module."+name+"."+r.Address)
		}
	}
	expectSame(t, "the instances", stateAddresses(t, oracle), instances)
	unchanged := fmt.Sprintf("Plan: %d unchanged.", len(objects))
	expect.Contains(t, c.plan(), unchanged)

	// tofu destroys a resource of each object behind graft's back.
	exported := c.newTofu()
	c.expectEmptyExport(exported)
	lost, args := leaves(readState(t, exported)), []string{"destroy", "-auto-approve"}
	for _, block := range lost {
		args = append(args, "-target="+block)
	}
	for _, r := range readState(t, exported).Resources {
		if staysAfterDestroy(r.Type) {
			// tofu would destroy it with what it depends on.
			exported.Run("state", "rm", r.Module+"."+r.Type+"."+r.Name)
		}
	}
	t.Logf("destroying %v", lost)
	exported.Run(args...)
	drifted := c.plan()
	for name, block := range lost {
		expect.Contains(t, drifted, strings.TrimPrefix(block, "module."+name+"."))
		objects[name].Reconcile()
	}
	c.waitLong(objects, "condition=Ready")
	for _, o := range objects {
		o.AwaitReady().Reconcile().AwaitReady()
	}
	expect.Contains(t, c.plan(), unchanged)
	exported = c.newTofu()
	c.expectEmptyExport(exported)

	for _, o := range objects {
		o.Delete()
	}
	c.waitLong(objects, "delete")
	c.expectNothingLeft(exported, moto)
}

// waitLong allows for a queue. The provider takes 20 seconds for each read that misses one, and two minutes to destroy it.
// The kinds are named, as kubectl would take a category's from what it has cached for an earlier test.
func (c *cloud) waitLong(objects map[string]*testenv.Object, condition string) {
	for _, o := range objects {
		gvk := o.GroupVersionKind()
		named := strings.ToLower(gvk.Kind) + "." + gvk.Group + "/" + o.GetName()
		session.Must(c.cluster.Kubectl(c.t, "", "wait", named, "--namespace", c.ns, "--for="+condition, "--timeout=10m"))(c.t)
	}
}

// instanceKey is what a state's dependencies leave out of an address.
var instanceKey = regexp.MustCompile(`\[.*?\]`)

// staysAfterDestroy is true of the types whose destroy leaves something that a read finds.
func staysAfterDestroy(typ string) bool {
	return strings.HasPrefix(typ, "aws_default_") || typ == "aws_ecs_cluster_capacity_providers" || typ == "aws_ecs_service"
}

// leaves returns, by the name of each call in a state, an AWS resource block on which no other depends.
func leaves(s state) map[string]string {
	var needed []string
	for _, r := range s.Resources {
		if !staysAfterDestroy(r.Type) {
			needed = append(needed, r.Instances[0].Dependencies...)
		}
	}
	chosen := map[string]string{}
	for _, r := range s.Resources {
		block := r.Module + "." + r.Type + "." + r.Name
		if strings.HasPrefix(r.Type, "aws_") && !staysAfterDestroy(r.Type) && !slices.Contains(needed, instanceKey.ReplaceAllString(block, "")) {
			chosen[strings.Split(block, ".")[1]] = block
		}
	}
	return chosen
}

// expectNothingLeft has tofu look for the resources of an export, and graft's namespace for records.
func (c *cloud) expectNothingLeft(exported session.Tofu, moto *service.Moto) {
	check(c.t, os.Remove(filepath.Join(exported.Dir, "main.tf")))
	exported.Write("main.tf.json", []byte(toJSON(c.t, map[string]any{"provider": map[string]any{"aws": moto.ProviderConfig}})))
	exported.Run("apply", "-refresh-only", "-auto-approve")
	for _, address := range stateAddresses(c.t, exported) {
		// The destroy of an aws_default_ type leaves its resource, and moto keeps a default ACL after its VPC has gone.
		if strings.Contains(address, ".aws_") && !strings.Contains(address, ".aws_default_network_acl.") {
			c.t.Errorf("%s is left", address)
		}
	}
	testenv.Eventually(c.t, func() error {
		// The states of the resources that were destroyed behind graft's back stay set aside for 30 days.
		var left []rescue.Summary
		listed := session.Must(c.cluster.RunGraft(c.t, "records", "list", "--namespace", c.home, "-o", "json"))(c.t)
		check(c.t, json.Unmarshal([]byte(listed), &left))
		if slices.ContainsFunc(left, func(s rescue.Summary) bool { return s.Standing != rescue.SetAside }) {
			return fmt.Errorf("records are left: %s", listed)
		}
		return nil
	})
}

// planOnly are calls of modules that moto cannot apply.
var planOnly = map[string]string{
	"lambda": `
  function_name          = "lab"
  handler                = "index.handler"
  runtime                = "python3.12"
  create_package         = false
  s3_existing_package    = { bucket = "code", key = "lab.zip" }
  publish                = true
  environment_variables  = { STAGE = "test" }
  attach_tracing_policy  = true
  attach_network_policy  = true
  allowed_triggers       = { daily = { principal = "events.amazonaws.com" } }
  create_lambda_function_url = true`,
	"eks": `
  name                                     = "lab"
  kubernetes_version                       = "1.33"
  vpc_id                                   = "vpc-12345678"
  subnet_ids                               = ["subnet-11111111", "subnet-22222222"]
  enable_cluster_creator_admin_permissions = true
  addons                                   = { coredns = {}, vpc-cni = { before_compute = true } }
  eks_managed_node_groups                  = { main = { max_size = 2, use_latest_ami_release_version = false } }
  fargate_profiles                         = { jobs = { selectors = [{ namespace = "jobs" }] } }`,
}

func TestPublicFirstPlans(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	c := newCloud(t, "plans", "aws", "cloudinit", "external", "local", "null", "time", "tls")
	for name, arguments := range planOnly {
		dir := filepath.Join(c.dir, "roots", name)
		clone := filepath.Join(*publicModules, "src", "terraform-aws-modules--terraform-aws-"+name)
		check(t, os.CopyFS(filepath.Join(dir, "clone"), os.DirFS(clone)))
		// tofu wants lambda's script to exist even where nothing runs it, and a clone may have only its configuration.
		writeFile(t, filepath.Join(dir, "clone", "package.py"), "")
		writeFile(t, filepath.Join(dir, "main.tf"), "module \"this\" {\n  source = \"./clone\""+arguments+"\n}\n")
		c.addRoot(name, dir)
	}
	moto := startMoto(t)
	objects, oracle := c.createAll(moto, "{forProvider: {}, approvalPolicy: Manual}"), c.newTofu()
	c.callAll(oracle, moto)
	out, err := oracle.Command("plan", "-json").Output()
	if err != nil {
		t.Fatalf("tofu plan: %v\n%s", err, errorsIn(out))
	}
	for name, o := range objects {
		var want []string
		for _, m := range messagesIn(out) {
			address, own := strings.CutPrefix(m.Change.Resource.Addr, "module."+name+".")
			if own && m.Type == "planned_change" && m.Change.Action != "read" {
				want = append(want, address+" "+m.Change.Action)
			}
		}
		o.Await("a plan", func() bool { return o.Reason() == "ApprovalRequired" || o.Reason() == "InvalidSpec" })
		if plan := statusOf(t, o).Plan; plan == nil {
			t.Errorf("%s: %s", name, o.Condition("Synced").Message)
		} else {
			expectSame(t, "the plan of "+name, want, actionsIn(plan.Changes))
		}
	}
}
