package runtime

import (
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

func TestIgnoringChanges(t *testing.T) {
	t.Parallel()
	l := startItems(t)
	drift := func(name string, change func(*ledger.Item)) {
		item := l.only(name)
		change(&item)
		l.ledger.Put(item)
	}

	l.each("a key and a block's field drift, and their neighbours are repaired", func(t *testing.T) {
		o := l.item("parts", "tags: {a: spec, b: spec}, settings: {size: 1, mode: spec}",
			"ignoreChanges: [tags.a, 'tags[example.org/c]', settings.size]").AwaitReady()
		drift("parts", func(item *ledger.Item) {
			item.Tags = map[string]string{"a": "other", "b": "other", "example.org/c": "other"}
			item.Settings = &ledger.Settings{Size: 9, Mode: "other"}
		})
		o.Reconcile()
		item := l.only("parts")
		expect.Equal(t, "the tags", item.Tags["a"]+" "+item.Tags["b"]+" "+item.Tags["example.org/c"], "other spec other")
		expect.Equal(t, "the settings", *item.Settings, ledger.Settings{Size: 9, Mode: "spec"})

		expect.Contains(t, o.Patch("spec: {ignoreChanges: [tag.a]}").AwaitReason("InvalidSpec"), "spec.ignoreChanges[0]")
		l.did("parts", 1, 1, 0)
	})

	l.each("an ignored field stays built on its referent until a replacement", func(t *testing.T) {
		old, next := l.item("old", "", "").AwaitReady(), l.item("next", "", "").AwaitReady()
		app := l.item("app", "", valueFrom("old", "id")).AwaitReady()
		app.Patch("spec: {ignoreChanges: [value], forProvider: {retries: 7}, " + valueFrom("next", "id") + "}").AwaitReady()
		expect.Equal(t, "the value", l.only("app").Value, externalName(old))
		old.Delete().AwaitReason("DependantsRemain")

		app.Patch("spec: {replacementPolicy: CreateFirst, forProvider: {zone: other}}").AwaitReady()
		old.AwaitGone()
		expect.Equal(t, "the new resource's value", l.only("app").Value, externalName(next))
	})

	l.each("a dependence through another field ends as usual", func(*testing.T) {
		from := l.item("from", "", "").AwaitReady()
		user := l.item("user", "", "ignoreChanges: [tags], "+valueFrom("from", "id")).AwaitReady()
		user.Patch("spec: {valuesFrom: null}").AwaitReady()
		from.Delete().AwaitGone()
	})

	l.each("a field that is moved to initProvider is left alone", func(t *testing.T) {
		l.secret(l.ns, "password", "text", canary)
		const password = "passwordSecretRef: {name: password, key: text}"
		o := l.item("later", "value: '7', "+password, "").AwaitReady()
		o.Patch("spec: {forProvider: {value: null, passwordSecretRef: null}, initProvider: {value: '7', " + password + "}}")
		l.cluster.Secret(t, l.ns, "password").Delete()
		o.AwaitReady()
		drift("later", func(item *ledger.Item) { item.Value = "90" })
		o.Reconcile().Patch("spec: {initProvider: null}").AwaitReady()
		l.did("later", 1, 0, 0)
	})
}
