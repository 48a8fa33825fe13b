//go:build e2e

// Suite: replacing

package stack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

// steps tells what graft has done to the resources of a namespace since a moment, by its events.
type steps struct {
	w    *world
	seen map[string]int32
}

var stepNames = map[string]string{
	"CreatedExternalResource": "create", "UpdatedExternalResource": "update",
	"DeletedOldResource": "destroy", "DeletedExternalResource": "destroy",
}

func (w *world) events() []corev1.Event {
	var list corev1.EventList
	if err := w.cluster.Client.List(w.t.Context(), &list, client.InNamespace(w.ns)); err != nil {
		w.t.Fatal(err)
	}
	written := func(e corev1.Event) int { return session.Must(strconv.Atoi(e.ResourceVersion))(w.t) }
	slices.SortFunc(list.Items, func(a, b corev1.Event) int { return cmp.Compare(written(a), written(b)) })
	return list.Items
}

// stepsFromNow first waits for the events of the objects' creates, which are written in the background.
func (w *world) stepsFromNow(objects map[string]*testenv.Object) steps {
	for _, o := range objects {
		if strings.HasSuffix(o.GetAPIVersion(), "/v1alpha1") {
			o.AwaitEvent("CreatedExternalResource")
		}
	}
	s := steps{w, map[string]int32{}}
	for _, e := range w.events() {
		s.seen[e.Name] = e.Count
	}
	return s
}

// taken returns lines such as "destroy VPC/net", in the order in which their events were written.
func (s steps) taken() (lines []string) {
	for _, e := range s.w.events() {
		if name := stepNames[e.Reason]; name != "" {
			line := fmt.Sprintf("%s %s/%s", name, e.InvolvedObject.Kind, e.InvolvedObject.Name)
			lines = append(lines, slices.Repeat([]string{line}, int(e.Count-s.seen[e.Name]))...)
		}
	}
	return lines
}

// await waits until exactly these steps have been taken, in any order, and all objects are ready.
func (s steps) await(objects map[string]*testenv.Object, want ...string) {
	s.w.t.Helper()
	same := func() error {
		if got := s.taken(); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			return fmt.Errorf("the steps are %q, want %q", got, want)
		}
		return nil
	}
	testenv.Eventually(s.w.t, same)
	for _, o := range objects {
		if strings.HasSuffix(o.GetAPIVersion(), "/v1alpha1") {
			o.Reconcile().AwaitReady()
		}
	}
	if err := same(); err != nil {
		s.w.t.Fatal(err)
	}
}

// inOrder checks the order of some steps. They must be those of one provider, which writes its events in order.
func (s steps) inOrder(want ...string) {
	s.w.t.Helper()
	got := slices.DeleteFunc(s.taken(), func(step string) bool { return !slices.Contains(want, step) })
	expect.Equal(s.w.t, "the order", strings.Join(got, ", "), strings.Join(want, ", "))
}

func (w *world) graft(args ...string) string {
	w.t.Helper()
	out, err := w.cluster.RunGraft(w.t, append(args, "-n", w.ns)...)
	if err != nil {
		w.t.Fatalf("graft %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return out
}

// within returns the world for a subtest, with a namespace of its own.
func (w *world) within(t *testing.T, configs ...string) *world {
	inner := *w
	inner.t, inner.ns = t, fmt.Sprintf("%s-%d", w.ns, worlds.Add(1))
	inner.kubectl("", "create", "namespace", inner.ns)
	inner.apply(join(configs...))
	return &inner
}

func value(field, expression string) string {
	return fmt.Sprintf("{field: %s, expression: %q}", field, expression)
}

func valuesFrom(values ...string) string { return "valuesFrom: [" + strings.Join(values, ", ") + "]" }

func annotated(manifest, name, value string) string {
	return strings.Replace(manifest, "metadata: {", fmt.Sprintf("metadata: {annotations: {%s: %q}, ", name, value), 1)
}

const postgresTypes = "include: [postgresql_role, postgresql_database, postgresql_schema]"

type servers struct {
	postgres *service.Postgres
	vault    *service.Vault
}

// AWS is served by one graft process, and Vault and PostgreSQL by another.
func TestReplacementOnRealServers(t *testing.T) {
	w, moto := newWorld(t), service.StartMoto(t)
	s := servers{service.StartPostgres(t), service.StartVault(t)}
	for _, pair := range moto.Env {
		name, setting, _ := strings.Cut(pair, "=")
		t.Setenv(name, setting)
	}
	w.start(w.provider("aws", "include: [aws_vpc, aws_subnet, aws_route_table, aws_route_table_association, "+
		"aws_iam_role, aws_iam_role_policy, aws_iam_user, aws_iam_access_key, aws_secretsmanager_secret, "+
		"aws_secretsmanager_secret_version]"))
	w.start(w.provider("vault", "include: [vault_mount, vault_kv_secret_v2, vault_policy]"),
		w.provider("postgresql", postgresTypes))
	for name, test := range map[string]func(*world, servers){
		"one approval covers three levels of dependants": testOneApproval,
		"an old role stays until its policy has moved":   testRoleStays,
		"an old key lives until a secret has the new":    testKeyLives,
		"a protected schema holds its database back":     testProtectedSchema,
	} {
		t.Run(name, func(t *testing.T) {
			test(w.within(t, credentials("aws", moto.ProviderConfig), credentials("vault", s.vault.ProviderConfig),
				credentials("postgresql", s.postgres.ProviderConfig)), s)
		})
	}
}

func testOneApproval(w *world, s servers) {
	const replaced, vpc = "replacementPolicy: DestroyFirst, ", "aws_vpc.net.id"
	const link = `replace(aws_route_table_association.a.id, "-", "_")`
	objects := w.applyAndAwait(
		manifest("aws.aws/VPC", "net", replaced+"forProvider: {cidrBlock: 10.1.0.0/16}"),
		manifest("aws.aws/Subnet", "a", replaced+"forProvider: {}, "+
			valuesFrom(value("vpcId", vpc), value("cidrBlock", "cidrsubnet(aws_vpc.net.cidr_block, 8, 1)"))),
		manifest("route.aws/Table", "main", "forProvider: {}, "+valuesFrom(value("vpcId", vpc))),
		manifest("route.aws/TableAssociation", "a", replaced+"forProvider: {}, "+
			valuesFrom(value("subnetId", "aws_subnet.a.id"), value("routeTableId", "aws_route_table.main.id"))),
		manifest("vault.vault/Mount", "kv", `forProvider: {path: net, type: kv, options: {version: "2"}}`),
		manifest("kv.vault/SecretV2", "link", replaced+"forProvider: {}, "+valuesFrom(value("mount", "vault_mount.kv.path"),
			value("name", link), value("dataJson", "jsonencode({vpc = "+vpc+"})"))),
		manifest("vault.vault/Policy", "reader", "forProvider: {name: net-reader}, "+
			valuesFrom(value("policy", `"path \"${vault_kv_secret_v2.link.path}\" { capabilities = [\"read\"] }"`))),
		manifest("postgresql.postgresql/Role", "link", "forProvider: {}, "+valuesFrom(value("name", link))))
	manual := []string{"VPC/net", "Subnet/a", "TableAssociation/a", "SecretV2/link", "Policy/reader", "Role/link"}
	for _, name := range manual {
		objects[name].Patch(`{"spec": {"approvalPolicy": "Manual"}}`).AwaitReady()
	}
	since := w.stepsFromNow(objects)

	origin := objects["VPC/net"].Patch(`{"spec": {"forProvider": {"cidrBlock": "10.2.0.0/16"}}}`)
	origin.AwaitReason("ApprovalRequired")
	var affected managed.Affected
	if err := json.Unmarshal([]byte(w.kubectl("", "get", "vpc.aws.aws.m."+w.domain, "net", "-n", w.ns,
		"-o", "jsonpath={.status.affected}")), &affected); err != nil {
		w.t.Fatal(err)
	}
	actions, shown := map[string]managed.PlanAction{}, []string{"destroy VPC/net", "create VPC/net"}
	for _, o := range affected.Objects {
		name := o.Kind + "/" + o.Name
		actions[name] = o.Action
		if o.Action == managed.PlanUpdate {
			shown = append(shown, "update "+name)
		} else {
			shown = append(shown, "destroy "+name, "create "+name)
		}
	}
	if want := map[string]managed.PlanAction{
		"Subnet/a": "DestroyThenCreate", "Table/main": "DestroyThenCreate", "TableAssociation/a": "DestroyThenCreate",
		"SecretV2/link": "DestroyThenCreate", "Policy/reader": "Update", "Role/link": "Update",
	}; !maps.Equal(actions, want) {
		w.t.Fatalf("the change shows %v, want %v", actions, want)
	}
	overview, _ := w.cluster.RunGraft(w.t, "status", "-n", w.ns)
	expect.Contains(w.t, overview, "Other objects: 4 to replace, 2 to update.")
	expect.Equal(w.t, "the steps before the approval", len(since.taken()), 0)

	expect.Contains(w.t, w.graft("approve", "aws_vpc/net", "--yes"), "The replacement also affects:",
		"10.2.1.0/24", "(known after apply)")
	since.await(objects, shown...)
	since.inOrder("destroy TableAssociation/a", "destroy Subnet/a", "destroy VPC/net", "create VPC/net",
		"create Subnet/a", "create TableAssociation/a")
	since.inOrder("destroy Table/main", "destroy VPC/net", "create VPC/net", "create Table/main")

	name := strings.ReplaceAll(objects["TableAssociation/a"].Field("status.atProvider.id"), "-", "_")
	_, stored := s.vault.Do(w.t, http.MethodGet, "net/data/"+name, "")
	expect.Contains(w.t, stored, origin.Field("status.atProvider.id"))
	_, policy := s.vault.Do(w.t, http.MethodGet, "sys/policy/net-reader", "")
	expect.Contains(w.t, policy, name)
	expect.Equal(w.t, "the roles", s.postgres.Query(w.t, "select rolname from pg_roles where rolname like 'rtbassoc%'"), name)
}

func testRoleStays(w *world, _ servers) {
	const statement = `'{"Version":"2012-10-17","Statement":[{"Effect":"Allow",%s}]}'`
	objects := w.applyAndAwait(
		manifest("iam.aws/Role", "worker", "replacementPolicy: CreateFirst, forProvider: {name: worker-1, assumeRolePolicy: "+
			fmt.Sprintf(statement, `"Principal":{"Service":"ec2.amazonaws.com"},"Action":"sts:AssumeRole"`)+"}"),
		manifest("iam.aws/RolePolicy", "worker", "forProvider: {name: queue, policy: "+
			fmt.Sprintf(statement, `"Action":"sqs:*","Resource":"*"`)+"}, "+valuesFrom(value("role", "aws_iam_role.worker.name"))))
	since := w.stepsFromNow(objects)

	role := objects["Role/worker"].Patch(`{"spec": {"forProvider": {"name": "worker-2"}}}`)
	expect.Contains(w.t, role.AwaitReason("ReplacementBlocked"), "RolePolicy")
	expect.Equal(w.t, "the steps while it is held back", len(since.taken()), 0)

	w.graft("resolve", "aws_iam_role/worker", "--replace")
	order := []string{"create Role/worker", "destroy RolePolicy/worker", "create RolePolicy/worker", "destroy Role/worker"}
	since.await(objects, order...)
	since.inOrder(order...)
	expect.Equal(w.t, "the policy's role", objects["RolePolicy/worker"].Field("status.atProvider.role"), "worker-2")
}

func testKeyLives(w *world, _ servers) {
	objects := w.applyAndAwait(
		manifest("iam.aws/User", "ci", "forProvider: {name: ci}"),
		manifest("iam.aws/AccessKey", "ci", "replacementPolicy: CreateFirst, forProvider: {}, "+
			valuesFrom(value("user", "aws_iam_user.ci.name"))),
		manifest("secretsmanager.aws/Secret", "ci", "forProvider: {name: ci}"),
		manifest("secretsmanager.aws/SecretVersion", "ci", "forProvider: {}, "+
			valuesFrom(value("secretId", "aws_secretsmanager_secret.ci.id"),
				value("secretString", "jsonencode({id = aws_iam_access_key.ci.id, secret = aws_iam_access_key.ci.secret})"))))
	since := w.stepsFromNow(objects)

	w.graft("resolve", "aws_iam_access_key/ci", "--replace")
	// This release of the provider plans an update for an unknown secret, and a replacement only once it is known.
	objects["SecretVersion/ci"].AwaitReason("ReplacementRequired")
	expect.Contains(w.t, objects["AccessKey/ci"].Reconcile().AwaitReason("DependantsRemain"), "SecretVersion")
	since.await(nil, "create AccessKey/ci")

	w.graft("resolve", "aws_secretsmanager_secret_version/ci", "--replace")
	order := []string{"create AccessKey/ci", "destroy SecretVersion/ci", "create SecretVersion/ci", "destroy AccessKey/ci"}
	since.await(objects, order...)
	since.inOrder(order...)
}

func testProtectedSchema(w *world, s servers) {
	shop := manifest("postgresql.postgresql/Database", "shop",
		"replacementPolicy: DestroyFirst, forProvider: {name: shop, encoding: UTF8, template: template0}")
	objects := w.applyAndAwait(shop,
		annotated(manifest("postgresql.postgresql/Schema", "orders", "forProvider: {name: orders}, "+
			valuesFrom(value("database", "postgresql_database.shop.name"))), "graft.dev/prevent-destroy", "true"))
	since := w.stepsFromNow(objects)
	const encoding = "select pg_encoding_to_char(encoding) from pg_database where datname = 'shop'"

	planned, _ := w.plan(strings.Replace(shop, "UTF8", "SQL_ASCII", 1), w.provider("postgresql", postgresTypes))
	expect.Contains(w.t, planned, "Held back: Schema team/orders depends on it and is protected", "no change, but it may go along")
	planned, _ = w.plan(strings.NewReplacer("UTF8", "SQL_ASCII", "DestroyFirst", "CreateFirst").Replace(shop),
		w.provider("postgresql", postgresTypes))
	expect.Contains(w.t, planned, "Note: The new resource has the old one's name")

	database := objects["Database/shop"].Patch(`{"spec": {"forProvider": {"encoding": "SQL_ASCII"}}}`)
	expect.Contains(w.t, database.AwaitReason("ReplacementBlocked"), "Schema", "prevent-destroy")
	expect.Equal(w.t, "the encoding while it is held back", s.postgres.Query(w.t, encoding), "UTF8")
	expect.Contains(w.t, w.graft("resolve", "postgresql_database/shop", "--replace", "--dry-run"), "may go along")
	expect.Equal(w.t, "the steps while it is held back", len(since.taken()), 0)

	w.graft("resolve", "postgresql_database/shop", "--replace", "--destroy")
	database.AwaitReady()
	expect.Equal(w.t, "the encoding afterwards", s.postgres.Query(w.t, encoding), "SQL_ASCII")
}

// One edit reaches joint by a short way and by a long one, and an old resource outlasts its user.
func TestOneEditReplacesEachResourceOnce(t *testing.T) {
	w := newWorld(t)
	w.start(w.provider("random", "include: [random_pet]"))
	w.start(w.provider("time", "include: [time_sleep]"))
	pet := func(name, policy, keepers string) string {
		return manifest("random.random/Pet", name,
			"replacementPolicy: "+policy+", forProvider: {}, "+valuesFrom(value("keepers", keepers)))
	}
	sleep := func(name, pet string) string {
		return manifest("time.time/Sleep", name, "replacementPolicy: DestroyFirst, forProvider: {createDuration: 2s}, "+
			valuesFrom(value("triggers", "{v = random_pet."+pet+".id}")))
	}
	const round = "{v = configmap.input.round}"
	objects := w.applyAndAwait(`{apiVersion: v1, kind: ConfigMap, metadata: {name: input, namespace: team}, data: {round: "1"}}`,
		pet("parent", "DestroyFirst", round), pet("child", "DestroyFirst", "{v = random_pet.parent.id}"),
		pet("old", "CreateFirst", round), sleep("user", "old"),
		pet("fast", "DestroyFirst", round), sleep("slow", "fast"), pet("later", "DestroyFirst", "{v = time_sleep.slow.id}"),
		pet("joint", "DestroyFirst", "{a = random_pet.fast.id, b = random_pet.later.id}"))
	since := w.stepsFromNow(objects)

	objects["ConfigMap/input"].Patch(`{"data": {"round": "2"}}`)
	var each []string
	for name := range objects {
		if name != "ConfigMap/input" {
			each = append(each, "destroy "+name, "create "+name)
		}
	}
	since.await(objects, each...)
	since.inOrder("destroy Pet/child", "destroy Pet/parent", "create Pet/parent", "create Pet/child")
	since.inOrder("destroy Pet/joint", "destroy Pet/later", "destroy Pet/fast", "create Pet/fast", "create Pet/later",
		"create Pet/joint")
	since.inOrder("create Pet/old", "create Sleep/user", "destroy Pet/old")
}
