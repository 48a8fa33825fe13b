package stack

import (
	"fmt"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
)

func TestPlanThroughSecretsAndDataSources(t *testing.T) {
	w := newWorld(t)
	flags := []string{
		w.provider("tls", "include: [tls_private_key, tls_cert_request]\ndataSources: [tls_public_key]\n"+
			"resources: {data.tls_public_key: {group: public, kind: Lookup}}"),
		w.provider("random", "include: [random_pet]"),
	}
	key := func(curve, spec string) string {
		return manifest("private.tls/Key", "k", "forProvider: {algorithm: ECDSA, ecdsaCurve: "+curve+"}, "+
			"writeConnectionSecretToRef: {name: k}, "+spec)
	}
	request := func(secretKey string) string {
		return manifest("cert.tls/Request", "r", "replacementPolicy: CreateFirst, "+
			"forProvider: {dnsNames: [a.example], privateKeyPemSecretRef: {name: k, key: "+secretKey+"}}")
	}
	petOf := func(name, expression string) string {
		return manifest("random.random/Pet", name, "replacementPolicy: CreateFirst, forProvider: {}, "+
			"valuesFrom: [{field: prefix, expression: '"+expression+"'}]")
	}
	const pem, replaces = "attribute.private_key_pem", "replacementPolicy: CreateFirst"
	config := clusterConfig("tls", "default", "")
	lookup := manifest("public.tls/Lookup", "l",
		"forProvider: {}, valuesFrom: [{field: privateKeyPem, expression: tls_private_key.k.private_key_pem}]")
	named := petOf("named", "substr(data.tls_public_key.l.public_key_fingerprint_md5, 0, 5)")
	expect := func(manifests string, wantCode int, parts ...string) {
		t.Helper()
		out, code := w.plan(manifests, flags...)
		expect.Contains(t, out, parts...)
		expect.Equal(t, "the exit code", code, wantCode)
		expect.Equal(t, "whether the plan shows a key", strings.Contains(out, "PRIVATE KEY"), false)
	}

	// Nothing exists, not even the CRDs.
	expect(join(request(pem), key("P256", ""), config), 2, "Plan: 2 to create.", "+ privateKeyPem: (known after apply)")
	expect(join(request("attribute.pem"), key("P256", ""), config), 1, `has no key "attribute.pem"`, pem)
	expect(join(named, lookup, key("P256", ""), config), 2,
		"Plan: 2 to create, 1 to read later.", "<= Lookup team/l", "+ prefix: (known after apply)")
	shaped := key("P256", "connectionSecret: {data: {pem: self.private_key_pem, curve: lower(self.ecdsa_curve)}}")
	expect(join(request("pem"), petOf("curve", "secret.k.curve"), shaped, config), 2, "Plan: 3 to create.",
		"+ prefix: (sensitive)")
	expect(join(petOf("plain", "configmap.c.word"),
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: team}, data: {word: hello}}"), 2,
		`+ prefix: "hello"`)

	w.start(flags...)
	all := join(config, key("P256", ""), request(pem), lookup, named)
	w.applyAndAwait(all)
	expect(all, 0, "Plan: 4 unchanged.")
	expect(key("P256", ""), 0, "Plan: 1 unchanged.")

	// A replacement reaches the dependants, in the manifests or not, unless more than consent holds it back.
	expect(key("P384", ""), 2, "Plan: 3 to replace, 1 of these held back, 1 to read later.")
	expect(join(key("P384", ""), strings.Replace(named, replaces+", ", "", 1)), 2, "2 of these held back",
		"Held back: Changing spec.forProvider.ecdsaCurve")
	expect(key("P384", "managementPolicies: [Observe, Update]"), 2, "Plan: 1 to replace, 1 of these held back.")
	expect(join(key("P384", replaces), named), 2, "Plan: 3 to replace, 1 to read later.",
		"-/+ Request team/r: replace (a dependant outside the manifests)", "-/+ Pet team/named: replace (<stdin>:")
	expect(join(key("P384", replaces), strings.Replace(named, replaces+", ", "", 1)), 2,
		"Held back: Pet team/named depends on it and is held back, so the replacement does not begin.")
	// So does a connection Secret that loses a key.
	expect(shaped, 1, "! Request team/r", `has no key "`+pem+`"`)

	expect(manifest("random.random/Pet", "renamed", "movedFrom: other, forProvider: {}"), 2,
		`Note: spec.movedFrom names "other"`)
}

func TestPlanSendsAFewRequestsForManyObjects(t *testing.T) {
	w := newWorld(t)
	flag := w.provider("random", "include: [random_pet]")
	w.start(flag)
	pets := []string{secret("words", "prefix", "big")}
	for i := range 30 {
		pets = append(pets, manifest("random.random/Pet", fmt.Sprint("pet-", i),
			"forProvider: {}, valuesFrom: [{field: prefix, expression: secret.words.prefix}]"))
	}
	w.applyAndAwait(pets...)
	proxy := w.cluster.StartProxy(t)
	out, _ := w.plan(join(pets[1:]...), flag, "--kubeconfig", proxy.Kubeconfig)
	expect.Contains(t, out, "Plan: 30 unchanged.")
	// The server's version, the records, the objects, the configuration and the Secret.
	expect.Equal(t, "the number of requests", len(proxy.All()), 5)
}
