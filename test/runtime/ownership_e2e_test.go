//go:build e2e

// Suite: namesakes

package runtime

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/graft-k8s/graft/internal/controller/instance"
	"github.com/graft-k8s/graft/internal/controller/record"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

func (l *lane) awaitReturned(name string, want bool) {
	l.t.Helper()
	testenv.Eventually(l.t, func() error {
		if kept := l.kept(name, record.SetAside); len(kept) != 1 || kept[0].Record.Returned != want {
			return fmt.Errorf("%s has no set-aside state whose Returned is %t", name, want)
		}
		return nil
	})
}

func TestRotatedTokens(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "", "--creation-grace", "1s")
	// Each object is the only one of its configuration.
	create := func(name string) (o *testenv.Object, rotate func()) {
		secret := l.secret(l.home, name, "token", name+"-first")
		l.clusterConfig(name, fmt.Sprintf("config: {dir: %q, tokenSecretRef: {namespace: %s, name: %s, key: token}}",
			l.ledger.Dir, l.home, name))
		return l.item(name, "value: v", under(name)).AwaitReady(), func() { secret.Patch("stringData: {token: " + name + "-second}") }
	}

	l.each("drift is repaired", func(t *testing.T) {
		_, rotate := create("drift")
		item := l.only("drift")
		item.Value = "drifted"
		l.ledger.Put(item)
		rotate()
		l.awaitValue("drift", "v")
	})

	l.each("a set-aside state is still read, until another object has its resource", func(t *testing.T) {
		o, rotate := create("aside")
		l.ledger.Inject(ledger.Read, "aside", ledger.Hide)
		o.Delete().AwaitGone()
		rotate()
		l.ledger.Clear(ledger.Read, "aside")
		l.awaitReturned("aside", true)
		l.adopt("Item", "heir", l.only("aside").ID, "forProvider: {name: aside}, "+under("aside")).AwaitReady()
		l.awaitReturned("aside", false)
	})
}

func TestTheOwnerIsFoundAmongManyOfOneID(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "")
	const owners = 20
	for i := range owners {
		l.create("Child", fmt.Sprint("owner", i), fmt.Sprintf("forProvider: {name: leaf, parent: p%d}", i)).AwaitReady()
	}
	last := fmt.Sprintf("forProvider: {name: leaf, parent: p%d, value: second}", owners-1)
	for _, o := range []*testenv.Object{l.adopt("Child", "adopter", "leaf", last), l.create("Child", "creator", last)} {
		o.AwaitReason("ResourceClaimed")
		o.Delete().AwaitGone()
	}
	l.did("leaf", owners, 0, 0)
}

func TestAReplacementOverwritesNoNamesakeUnderAnotherParent(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "")
	l.ledger.Put(ledger.Item{ID: ledger.ChildID("theirs", "leaf"), Name: "leaf", Value: "precious"})
	o := l.create("Child", "leaf", "forProvider: {name: leaf, parent: ours}, replacementPolicy: DestroyFirst").AwaitReady()
	o.Patch("spec: {forProvider: {parent: theirs}}").AwaitReason("ResourceExists")
	l.did("leaf", 1, 0, 0)
	o.Patch("spec: {forProvider: {parent: ours, zone: south}}").AwaitReady()
	l.did("leaf", 2, 0, 1)
}

func TestAProviderThatCrashesOnAFreeNameOverwritesNoNamesake(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "")
	l.ledger.Inject(ledger.Read, ledger.Any, ledger.CrashOnMiss)
	for _, round := range []string{"first", "later"} {
		taken, free := round+"-taken", round+"-free"
		l.ledger.Put(ledger.Item{ID: ledger.ChildID("", taken), Name: taken, Value: "precious"})
		o := l.create("Child", taken, "forProvider: {name: "+taken+"}")
		o.AwaitReason("ResourceExists")
		o.Delete().AwaitGone()
		expect.Equal(t, "the namesake's value", l.only(taken).Value, "precious")
		l.create("Child", free, "forProvider: {name: "+free+"}").AwaitReady()
	}
}

func TestAResourceThatIsLeftAfterALostCreateIsToldOf(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "")
	l.ledger.Inject(ledger.Create, "kid", ledger.HangAfter)
	kid := l.item("kid", "zone: a", "")
	l.awaitHanging(ledger.Create, "kid", 1)
	l.graft.Kill()
	l.ledger.Clear(ledger.Create, "kid")
	l.start()
	message := kid.AwaitReason("CreateUnconfirmed")
	// The create was for another zone than the spec has now, so the resource is not known to be the object's.
	kid.Patch("spec: {forProvider: {zone: elsewhere}}")
	l.follow(message, "--adopt", l.only("kid").ID)
	kid.AwaitReason("ResourceMismatch")
	kid.Delete().AwaitGone()
	expect.Contains(t, kid.AwaitEvent(instance.EventResourceLeft), l.only("kid").ID)
	l.did("kid", 1, 0, 0)
}

func TestVaultTokens(t *testing.T) {
	t.Parallel()
	vault := service.StartVault(t)
	l := prepare(t, "vault", tool.Provider(t, "vault"), "include: [vault_policy, vault_mount, vault_identity_oidc_assignment]")
	shards := []string{"red", "blue"}
	for _, shard := range shards {
		l.launch("--shard", shard, "--selector", "team="+shard).AwaitOutput(testenv.Reconciling)
	}
	secrets := map[string]*testenv.Object{}
	newToken := func(id string) string {
		vault.Do(t, http.MethodPost, "auth/token/create", `{"id": "`+id+`"}`)
		return id
	}
	for _, name := range append(shards, "rotating") {
		secrets[name] = l.secret(l.home, name, "token", newToken(name+"-token"))
		l.clusterConfig(name, fmt.Sprintf("config: {address: %q, tokenSecretRef: {namespace: %s, name: %s, key: token}}",
			vault.Address, l.home, name))
	}
	create := func(kind, name, shard, spec string) *testenv.Object {
		return l.cluster.Create(l.t, l.manifest(kind, fmt.Sprintf("name: %s, labels: {team: %s}", name, shard), spec))
	}
	read := func(path string) string {
		_, answer := vault.Do(l.t, http.MethodGet, path, "")
		return answer
	}

	l.each("of two shards that create one name at once, one gets it", func(t *testing.T) {
		pairs := make([][]*testenv.Object, 10)
		for i := range pairs {
			for _, shard := range shards {
				pairs[i] = append(pairs[i], create("Policy", fmt.Sprint(shard, i), shard, fmt.Sprintf("forProvider: {name: p%d}, "+
					`valuesFrom: [{field: policy, expression: '"# %s ${secret.start.text}"'}], %s`, i, shard, under(shard))))
				pairs[i][len(pairs[i])-1].AwaitReason("InputUnavailable")
			}
		}
		l.secret(l.ns, "start", "text", "contested")
		for i, pair := range pairs {
			testenv.Eventually(t, func() error {
				reasons := []string{pair[0].Reconcile().Reason(), pair[1].Reconcile().Reason()}
				if slices.Sort(reasons); !slices.Equal(reasons, []string{"ReconcileSuccess", "ResourceExists"}) {
					return fmt.Errorf("the reasons are %s", reasons)
				}
				return nil
			})
			winner := slices.IndexFunc(pair, (*testenv.Object).Ready)
			pair[1-winner].Delete().AwaitGone()
			expect.Contains(t, read(fmt.Sprint("sys/policies/acl/p", i)), "# "+shards[winner])
		}
	})

	l.each("a slash after the ID gives a mount no second owner", func(t *testing.T) {
		const spec = "forProvider: {path: shop, type: kv}, "
		create("Mount", "first", "red", spec+under("red")).AwaitReady()
		metadata := "name: second, labels: {team: blue}, annotations: {" + externalNameKey + ": shop/}"
		second := l.cluster.Create(t, l.manifest("Mount", metadata, "forProvider: {path: shop/, type: kv}, "+under("red")))
		expect.Contains(t, firstOutcome(second), "ResourceClaimed")
		second.Delete().AwaitGone()
		expect.Contains(t, read("sys/mounts/shop"), `"kv"`)
	})

	l.each("drift is repaired after a rotation", func(t *testing.T) {
		o := create("Policy", "drift", "red", "forProvider: {name: drift, policy: '# ours'}, "+under("rotating")).AwaitReady()
		vault.Do(t, http.MethodPost, "sys/policies/acl/drift", `{"policy": "# drifted"}`)
		secrets["rotating"].Patch("stringData: {token: " + newToken("second-token") + "}")
		o.AwaitEvent("UpdatedExternalResource")
		expect.Contains(t, read("sys/policies/acl/drift"), "# ours")
	})

	l.each("a namesake of a type without an import can be adopted", func(t *testing.T) {
		vault.Do(t, http.MethodPost, "identity/oidc/assignment/a", `{"group_ids": ["theirs"]}`)
		o := create("identity/OidcAssignment", "a", "red", "forProvider: {name: a, groupIds: [ours]}, "+under("red"))
		l.follow(o.AwaitReason("ResourceExists"), "--adopt", "identity/oidc/assignment/a")
		o.AwaitReady()
		expect.Contains(t, read("identity/oidc/assignment/a"), "ours")
	})
}

func TestTheCauseOfAFailedCreateStaysVisible(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	chart := filepath.Join(dir, "chart")
	session.Must(0, os.MkdirAll(filepath.Join(chart, "templates"), 0o755))(t)
	l := prepare(t, "helm", tool.Provider(t, "helm"), "include: [helm_release]", "--sandbox-write", dir)
	for name, text := range map[string][]byte{
		"chart/Chart.yaml":        []byte("{apiVersion: v2, name: test, version: 1.0.0}"),
		"chart/templates/cm.yaml": []byte("{apiVersion: v1, kind: ConfigMap, metadata: {name: Bad_Name}}"),
		"kubeconfig":              session.Must(os.ReadFile(l.cluster.Kubeconfig))(t),
	} {
		session.Must(0, os.WriteFile(filepath.Join(dir, name), text, 0o600))(t)
	}
	l.start()
	l.configure(fmt.Appendf(nil, `{"kubernetes": {"config_path": %q}}`, filepath.Join(dir, "kubeconfig")))
	o := l.create("Release", "failing", fmt.Sprintf("forProvider: {name: failing, namespace: %s, chart: %q}", l.ns, chart))
	const cause = `ConfigMap "Bad_Name" is invalid`
	expect.Contains(t, o.AwaitReason("ResourceExists"), cause)
	l.restart()
	expect.Contains(t, o.Reconcile().AwaitReason("ResourceExists"), cause)
}
