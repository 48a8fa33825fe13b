package runtime

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// from writes spec.valuesFrom from pairs of a field and an expression.
func from(pairs ...string) string {
	var items []string
	for i := 0; i < len(pairs); i += 2 {
		items = append(items, fmt.Sprintf("{field: %q, expression: %q}", pairs[i], pairs[i+1]))
	}
	return "valuesFrom: [" + strings.Join(items, ", ") + "]"
}

func (l *lane) configMap(name, data string) *testenv.Object {
	l.t.Helper()
	return l.cluster.Create(l.t, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s}, data: {%s}}", l.ns, name, data))
}

func awaitMessage(o *testenv.Object, part string) {
	o.Await("to say "+part, func() bool { return strings.Contains(o.Condition("Synced").Message, part) })
}

// The poll interval is ten minutes, so only a wake-up can make these pass.
func TestExpressions(t *testing.T) {
	t.Parallel()
	l := startItems(t)

	l.each("an expression waits for all that it names, and follows each", func(t *testing.T) {
		o := l.item("url", "", from("value", `"${configmap.site.host}/${ledger_item["a.b"].value}"`))
		expect.Contains(t, o.AwaitReason("InputUnavailable"), "spec.valuesFrom[0].expression", "ConfigMap "+l.ns+"/site does not", "/a.b does not")
		site, path := l.configMap("site", "host: one"), l.item("a.b", "value: x", "")
		expect.Equal(t, "the status", o.AwaitReady().Field("status.atProvider.value"), "one/x")
		site.Patch("data: {host: two}")
		l.awaitValue("url", "two/x")
		path.Patch("spec: {forProvider: {value: z}}")
		l.awaitValue("url", "two/z")
	})

	l.each("a block needs only the attributes that it sets, and a null sets nothing", func(t *testing.T) {
		l.item("block", "value: kept", from("settings", `{mode = "fast"}`, "value", `try(configmap.site.absent, null)`)).AwaitReady()
		expect.Equal(t, "the block", *l.only("block").Settings, ledger.Settings{Mode: "fast"})
		expect.Equal(t, "the value", l.only("block").Value, "kept")
		expect.Contains(t, l.item("typo", "", from("settings", `{mod = "fast"}`)).AwaitReason("InvalidSpec"), `did you mean "mode"`)
	})

	l.each("a fault has its position, and a costly expression is refused", func(t *testing.T) {
		expect.Contains(t, l.item("faulty", "", from("value", `upper(ledger_item.block.valu)`)).AwaitReason("InvalidSpec"),
			"spec.valuesFrom[0].expression: line 1, column 7", `did you mean "value"`)
		const loops = `length([for a in range(1000) : [for b in range(1000) : range(1000)]])`
		expect.Contains(t, l.item("costly", "", from("value", loops)).AwaitReason("InvalidSpec"), "cost limit")
	})

	l.each("dependsOn waits for a resource", func(t *testing.T) {
		l.ledger.Inject(ledger.Create, "first", ledger.Hang)
		l.item("first", "", "")
		second := l.item("second", "", "dependsOn: [ledger_item.first]")
		awaitMessage(second, "spec.dependsOn[0]: waiting for Item "+l.ns+"/first")
		l.did("second", 0, 0, 0)
		l.ledger.Clear(ledger.Create, "first")
		second.AwaitReady()
	})

	l.each("no expression reads another namespace", func(t *testing.T) {
		for name, expression := range map[string]string{"secret": "secret.credentials.json", "configmap": "configmap.a.b", "item": "ledger_item.a.id"} {
			o := l.item("prying-"+name, "", fmt.Sprintf("valuesFrom: [{field: value, namespace: %s, expression: %s}]", l.home, expression))
			expect.Contains(t, o.AwaitReason("InputUnavailable"), "namespace")
			l.did("prying-"+name, 0, 0, 0)
		}
	})

	l.each("a configuration takes values from the namespace that it names", func(t *testing.T) {
		l.clusterConfig("chained", fmt.Sprintf(`config: {dir: %q}, valuesFrom: [{field: token, namespace: %s, expression: '"t-${ledger_item.account.secret}"'}]`, l.ledger.Dir, l.ns))
		o := l.item("guest", "", "providerConfigRef: {kind: ClusterProviderConfig, name: chained}")
		expect.Contains(t, o.AwaitReason("ProviderConfigUnavailable"), "/account does not exist")
		l.item("account", "", "")
		o.AwaitReady()
		entries := l.ledger.Entries()
		expect.Equal(t, "the token", entries[len(entries)-1].Token, "t-"+l.only("account").Secret)
	})

	l.each("what a configuration reads outlasts its resources, even if that is only observed", func(t *testing.T) {
		observer := l.adopt("Item", "observed", l.only("account").ID, "forProvider: {}, managementPolicies: [Observe]")
		where := l.configMap("where", "dir: "+l.ledger.Dir)
		config := l.clusterConfig("observing", fmt.Sprintf(`valuesFrom: [{field: dir, namespace: %s, expression: configmap.where.dir},
			{field: token, namespace: %[1]s, expression: ledger_item.observed.secret}]`, l.ns))
		o := l.item("lodger", "", "providerConfigRef: {kind: ClusterProviderConfig, name: observing}").AwaitReady()
		where.Delete()
		config.Delete()
		expect.Contains(t, observer.Delete().AwaitReason("DependantsRemain"), "/lodger")
		o.Delete()
		for _, each := range []*testenv.Object{o, observer, config, where} {
			each.AwaitGone()
		}
		l.did("lodger", 1, 0, 1)
	})
}

// The lane looks for each of these values in the log, and in all that graft writes outside Secrets.
func TestWhatIsMadeFromASecretIsOne(t *testing.T) {
	t.Parallel()
	l := startItems(t)
	password := canary + "-pw"
	l.secret(l.ns, "input", "pw", password)
	l.secret(l.ns, "input-pin", "pin", "0073519")
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(password)))
	l.secrets = append(l.secrets, strings.ToUpper(password), digest[:20], "73519")

	o := l.item("derived", "", from(
		"value", `nonsensitive(substr(sha256(secret.input.pw), 0, 20))`,
		"tags", `{(upper(secret.input.pw)) = "x"}`,
		"retries", `secret.input-pin.pin`,
		"zone", `upper("public")`,
	)).AwaitReady()
	expect.Equal(t, "the value", l.only("derived").Value, digest[:20])
	expect.Equal(t, "what is public", o.Field("status.atProvider.zone"), "PUBLIC")

	l.each("its dependants hide it too", func(t *testing.T) {
		l.item("further", "", from("value", `strrev(ledger_item.derived.value)`)).AwaitReady()
		l.secrets = append(l.secrets, l.only("further").Value)
	})
	l.each("a change that is held back does not show it", func(t *testing.T) {
		o.Patch("spec: {managementPolicies: [Observe], " + from("tags", `{(strrev(secret.input.pw)) = "y"}`, "value", `title(secret.input.pw)`) + "}")
		l.secrets = append(l.secrets, "wp-f1e5-yranac", "Canary-5e1f")
		o.Await("to show the changes", func() bool { return strings.Contains(o.Field("status.pendingChanges"), "tags") })
	})
	l.each("no error shows it", func(t *testing.T) {
		l.item("unparsed", "", from("value", `tonumber(upper(secret.input.pw))`)).AwaitReason("InvalidSpec")
		l.ledger.Inject(ledger.Create, "echoed", ledger.EchoSecrets)
		echoed := l.item("echoed", "", from("value", `upper(secret.input.pw)`, "tags", `{(upper(secret.input.pw)) = "x"}`))
		expect.Contains(t, echoed.AwaitReason("ReconcileError"), "(sensitive)")
	})
}

func TestReferencesToAnotherProcess(t *testing.T) {
	t.Parallel()
	l := startLedger(t, "  ledger_item: {references: {seed: {terraformName: random_pet}}}\n")
	other := prepare(t, "random", tool.Provider(t, "random"), "include: [random_password, random_pet]", "--namespace", l.home)
	other.ns = l.ns
	other.start()

	o := l.item("app", "seedRef: {name: pet}", "valuesFrom: [{field: password, terraformName: random_password, name: db, attribute: result}, "+
		`{field: value, expression: '"${random_pet.pet.id}:${random_password.db.length}"'}, `+
		`{field: zone, expression: upper(random_password.db.result)}], replacementPolicy: DestroyFirst`)
	expect.Contains(t, o.AwaitReason("InputUnavailable"), "waiting for a record of random_password "+l.ns+"/db")
	pet := other.create("Pet", "pet", "forProvider: {}").AwaitReady().Field("status.atProvider.id")
	db := other.create("Password", "db", "forProvider: {length: 20, special: false}, replacementPolicy: DestroyFirst, writeConnectionSecretToRef: {name: db}")
	o.AwaitReady()
	db.AwaitReady()
	password := l.cluster.Secret(t, l.ns, "db").Data("attribute.result")
	l.secrets = append(l.secrets, password, strings.ToUpper(password))
	item := l.only("app")
	expect.Equal(t, "the values", item.Password+" "+item.Seed+" "+item.Zone, password+" "+pet+" "+strings.ToUpper(password))
	expect.Equal(t, "what is not secret", o.Field("status.atProvider.value"), pet+":20")

	db.Patch("spec: {forProvider: {length: 21}}")
	o.Await("to follow", func() bool { return o.Field("status.atProvider.value") == pet+":21" })
	expect.Contains(t, l.item("chooser", "seedSelector: {}", "").AwaitReason("InputUnavailable"), "selectors work only within one process")
}

func TestProviderFunctions(t *testing.T) {
	t.Parallel()
	l := prepare(t, "time", tool.Provider(t, "time"), "include: [time_offset]")
	l.start()
	offset := func(name, expression string) *testenv.Object {
		return l.create("Offset", name, `forProvider: {baseRfc3339: "2024-02-29T00:00:00Z"}, `+from("offsetDays", expression))
	}
	const parse = "provider::time::rfc3339_parse"
	o := offset("called", `try(`+parse+`("never").day, `+parse+`("2024-02-29T00:00:00Z").year_day)`).AwaitReady()
	expect.Equal(t, "the result", o.Field("status.atProvider.offsetDays"), "60")

	l.secret(l.ns, "when", "text", canary)
	expect.Contains(t, offset("secret", parse+`(secret.when.text).day`).AwaitReason("InvalidSpec"), "column 1: "+parse+" failed")
	expect.Contains(t, offset("misspelt", `try(provider::time::rfc3339_pars(""), 1)`).AwaitReason("InvalidSpec"), `did you mean "rfc3339_parse"`)
	expect.Contains(t, offset("elsewhere", `provider::aws::arn_parse("")`).AwaitReason("InvalidSpec"), "only within one")
}
