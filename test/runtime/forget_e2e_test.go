//go:build e2e

// Suite: losses

package runtime

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

func TestDeletionDuringFalseNotFound(t *testing.T) {
	t.Parallel()
	rest := service.StartREST(t)
	var hidden atomic.Bool
	var misses atomic.Int64
	forward := httputil.NewSingleHostReverseProxy(session.Must(url.Parse(rest.URL))(t))
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if hidden.Load() && r.Method != http.MethodPost {
			misses.Add(1)
			http.NotFound(w, r)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	l := prepare(t, "restapi", tool.Provider(t, "restapi"), "", "--creation-grace", "1m")
	l.start()
	l.configure(fmt.Appendf(nil, `{"uri": %q, "write_returns_object": true}`, front.URL))
	row := func(id string) *testenv.Object {
		o := l.create("Object", id, `forProvider: {path: /rows, ignoreAllServerChanges: true, data: '{"id":"`+id+`"}'}`)
		return o.Await("to be created", func() bool { return externalName(o) == id })
	}
	deleteUnseen := func(o *testenv.Object) {
		l.t.Helper()
		before := misses.Load()
		o.Delete().Await("to be looked for twice", func() bool { return misses.Load() > before+1 })
		expect.Equal(l.t, "the ID on record", l.listRecords("")[0].ID, o.GetName())
		hidden.Store(false)
		o.AwaitGone()
		expect.Equal(l.t, "the row", rest.Get("/rows/"+o.GetName()), "")
		l.awaitNoRecord()
	}

	l.each("reads lag behind the create", func(*testing.T) {
		hidden.Store(true)
		deleteUnseen(row("quick"))
	})

	l.each("a proxy answers 404", func(*testing.T) {
		o := row("doomed").Reconcile().AwaitReady()
		hidden.Store(true)
		deleteUnseen(o)
	})
}

func TestDeletedByMistake(t *testing.T) {
	t.Parallel()
	l := prepareItems(t)
	l.join(testenv.StartCluster(t))
	l.cluster.StartControllerManager(t)
	l.start()
	l.config = l.clusterConfig("default", fmt.Sprintf("config: {dir: %q}", l.ledger.Dir))
	names := []string{"one", "two"}
	applyAll := func() (objects []*testenv.Object) {
		for _, name := range names {
			o := l.item(name, "", "").AwaitReady()
			expect.Equal(l.t, "the external name", externalName(o), l.only(name).ID)
			objects = append(objects, o)
		}
		l.did(ledger.Any, len(names), 0, 0)
		return objects
	}
	objects := applyAll()

	l.each("a CRD", func(t *testing.T) {
		l.crd("items").Delete().AwaitGone()
		expect.Equal(t, "the released records", len(l.listRecords("--orphans")), len(names))
		l.restart()
		applyAll()
	})

	l.each("a CRD, while graft is not running", func(*testing.T) {
		l.graft.Stop()
		crd := l.crd("items").Delete()
		l.start()
		crd.AwaitGone()
		l.restart()
		objects = applyAll()
	})

	l.each("graft's namespace", func(t *testing.T) {
		move := []string{"records", "move", "--namespace", l.home, "--to", l.home + "-new"}
		out, _ := l.cluster.RunGraft(t, move...)
		expect.Contains(t, out, "stop it first")

		home := l.cluster.Get(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+l.home+"}}").Delete()
		for _, o := range objects {
			record := l.recordOf(o)
			record.Await("to be held by its finalizer", func() bool { return record.GetDeletionTimestamp() != nil })
			o.Reconcile().AwaitReady()
		}
		l.graft.Stop()
		expect.Contains(t, session.Must(l.cluster.RunGraft(t, move...))(t), "Records moved: 2.")
		home.AwaitGone()

		l.home += "-new"
		l.start("--namespace", l.home)
		objects[0].Patch("spec: {forProvider: {value: new}}").AwaitReady()
		objects[1].Delete().AwaitGone()
		l.did(ledger.Any, 2, 1, 1)
		l.awaitRecords(1)
	})
}

// An outage that outlasts both the lease and the shutdown grace.
func TestOutageLosesNoOutcome(t *testing.T) {
	t.Parallel()
	l := startItems(t, "--leader-elect", "--shutdown-grace", "2s")
	l.ledger.Inject(ledger.Create, ledger.Any, ledger.HangAfter)
	var objects []*testenv.Object
	for i := range 5 {
		objects = append(objects, l.item(fmt.Sprint("o", i), "", ""))
	}
	l.awaitHanging(ledger.Create, ledger.Any, len(objects))
	l.proxy.Meddle(func(testenv.Request, func()) bool { return false })
	l.proxy.Disconnect()
	l.ledger.Clear(ledger.Create, ledger.Any)
	l.graft.AwaitOutput("letting applies finish")
	time.Sleep(5 * time.Second)
	expect.Equal(t, "whether graft has exited", l.graft.Ended(), false)

	l.proxy.Meddle(nil)
	expect.Equal(t, "the exit code", l.graft.Wait(), 1)
	expect.Contains(t, l.graft.Output(), "the lease is lost")
	l.start()
	for _, o := range objects {
		expect.Equal(t, "the external name", externalName(o.Reconcile().AwaitReady()), l.only(o.GetName()).ID)
	}
}

func TestNamespaceDeletion(t *testing.T) {
	t.Parallel()
	l := prepareItems(t, "--allow-namespaced-configs")
	l.join(testenv.StartCluster(t))
	l.cluster.StartControllerManager(t)
	l.start()
	l.secret(l.ns, "credentials", "json", fmt.Sprintf(`{"dir": %q, "token": "%s-own"}`, l.ledger.Dir, canary))
	l.cluster.Create(t, fmt.Sprintf(`{apiVersion: ledger.m.%s/v1beta1, kind: ProviderConfig, metadata: {name: own, namespace: %s},
  spec: {credentials: {source: Secret, secretRef: {name: credentials, key: json}}}}`, l.domain, l.ns))
	l.secret(l.ns, "input", "value", canary+"-input")
	const own = "providerConfigRef: {kind: ProviderConfig, name: own}, "
	l.item("base", "passwordSecretRef: {name: input, key: value}", own+"writeConnectionSecretToRef: {name: base}")
	l.item("top", "", own+valueFrom("base", "id")).AwaitReady()

	const protection = "graft.dev/prevent-destroy"
	kept := l.item("kept", "", own).AwaitReady().Annotate(protection, "true")
	testenv.Eventually(t, func() error {
		if out, err := l.cluster.Kubectl(t, "", "delete", "--dry-run=server", "-n", l.ns, "items.ledger.ledger.m."+l.domain, "kept"); err == nil {
			return fmt.Errorf("the admission policy is not in force: %s", out)
		}
		return nil
	})

	l.tenant.Delete().Await("to say what holds it", func() bool {
		return strings.Contains(l.tenant.Field("status.conditions"), protection)
	})
	l.did("kept", 1, 0, 0)
	kept.Annotate(protection, "false")
	l.tenant.AwaitGone()
	l.did(ledger.Any, 3, 0, 3)
	l.awaitRecords(0)
}

func TestOrphanedPasswordComesBack(t *testing.T) {
	t.Parallel()
	l := startReal(t, "random", "include: [random_password]\n", []byte("{}"))
	apply := func() (*testenv.Object, string) {
		o := l.create("Password", "keep", "managementPolicies: [Observe, Create, Update], forProvider: {length: 16, special: false}, "+
			"writeConnectionSecretToRef: {name: keep}").AwaitReady()
		return o, l.cluster.Secret(t, l.ns, "keep").Data("attribute.result")
	}
	o, password := apply()
	l.secrets = append(l.secrets, password)
	o.Delete().AwaitGone()
	l.cluster.Secret(t, l.ns, "keep").Delete().AwaitGone() // as the garbage collector would
	released := l.listRecords("--orphans")
	expect.Equal(t, "the records", len(released), 1)
	expect.Equal(t, "the standing", released[0].Standing, "Released")
	lacks(t, l.command("records list --namespace "+l.home), password)

	o, again := apply()
	expect.Equal(t, "the password", again, password)

	o.Delete().AwaitGone()
	l.cluster.Secret(t, l.ns, "keep").Delete().AwaitGone()
	l.command("records delete " + released[0].Name + " --namespace " + l.home)
	l.awaitNoRecord()
	_, fresh := apply()
	expect.Equal(t, "whether the password is new once its record is deleted", fresh != password, true)
}
