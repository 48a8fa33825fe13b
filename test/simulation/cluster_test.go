package simulation

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/graft-k8s/graft/internal/api/managed"
)

// This file is about what surrounds the objects: configurations, Secrets, CRDs and records.

const (
	defaultConfig, secondConfig = "default", "second"
	// staging is an account that a configuration is pointed at by mistake.
	staging = "staging"

	// Each tenant has these two, with a value under personsKey.
	passwordSecret, settingsConfigMap = "password", "settings"
	// personsKey is in every Secret that a person has written.
	personsKey = "given"
)

var (
	tenants = []string{"team-a", "team-b"}
	// accounts are those that the configurations are meant for.
	accounts = map[string]string{defaultConfig: "production", secondConfig: "research"}
)

var clusterEvents = []event{
	{"rotate the token", 2, always(func(w *world) {
		name := w.anyConfig()
		w.setCredentials(name, w.credentials(name).account, w.unique(secretMark+"token-"))
	})},
	{"point the configuration at another account", 1, always(func(w *world) {
		w.setCredentials(defaultConfig, staging, w.credentials(defaultConfig).token)
	})},
	{"revoke the token", 1, always(func(w *world) {
		name := w.anyConfig()
		w.setCredentials(name, w.credentials(name).account, revokedToken)
	})},
	{"take a namespace off the configuration", 1, always(func(w *world) { w.allow(defaultConfig, tenants[:1]) })},
	{"repair the configurations", 3, always((*world).repairConfigs)},
	{"delete the second configuration", 1, always(func(w *world) {
		_ = w.store.delete(nil, configKey(secondConfig), "") // it may be gone already
	})},
	{"rotate the password", 2, rotatePassword},
	{"edit the ConfigMap", 1, func(w *world, s *subject) bool {
		modify(&w.store, key{configMaps, s.namespace, settingsConfigMap}, func(settings *corev1.ConfigMap) {
			settings.Data[personsKey] = w.unique("setting-")
		})
		return true
	}},
	{"delete the connection Secret", 1, func(w *world, s *subject) bool {
		return w.store.delete(nil, key{secrets, s.namespace, s.name + connectionSuffix}, "") == nil
	}},
	{"delete the CRD", 1, deleteCRD},
}

func rotatePassword(w *world, s *subject) bool {
	modify(&w.store, key{secrets, s.namespace, passwordSecret}, func(secret *corev1.Secret) {
		secret.Data[personsKey] = []byte(w.unique(secretMark + "password-"))
	})
	return true
}

func configKey(name string) key      { return key{configs, "", name} }
func credentialsKey(name string) key { return key{secrets, home, name + "-credentials"} }
func crdKey(s *subject) key          { return key{crds, "", s.kind.Plural + "." + s.kind.Group} }

func (w *world) anyConfig() string { return oneOf(w.draw, defaultConfig, defaultConfig, secondConfig) }

// install fills an empty cluster.
func (w *world) install() {
	put := func(k key, obj object) { must(w.store.create(nil, k, obj)) }
	for _, namespace := range tenants {
		put(key{namespaces, "", namespace}, &metav1.PartialObjectMetadata{})
		put(key{secrets, namespace, passwordSecret},
			&corev1.Secret{StringData: map[string]string{personsKey: w.unique(secretMark + "password-")}})
		put(key{configMaps, namespace, settingsConfigMap},
			&corev1.ConfigMap{Data: map[string]string{personsKey: "setting"}})
	}
	for _, s := range w.subjects {
		if w.store.objects[crdKey(s)] == nil {
			held := metav1.ObjectMeta{Finalizers: []string{"objects"}}
			put(crdKey(s), &metav1.PartialObjectMetadata{ObjectMeta: held})
		}
	}
	for _, name := range []string{defaultConfig, secondConfig} {
		put(credentialsKey(name), &corev1.Secret{Data: map[string][]byte{personsKey: []byte("{}")}})
		w.setCredentials(name, accounts[name], w.unique(secretMark+"token-"))
	}
	w.repairConfigs()
}

func (w *world) createConfig(name string) {
	k, credentials := served().api.Configs[0], credentialsKey(name)
	config := &managed.Config{}
	config.APIVersion, config.Kind = k.Group+"/"+k.Version, "ClusterProviderConfig"
	config.Spec.Namespaces = tenants
	config.Spec.Credentials.Source = xpv2.CredentialsSourceSecret
	config.Spec.Credentials.SecretRef = xpv2.SecretKeySelector{
		SecretReference: xpv2.SecretReference{Namespace: home, Name: credentials.name}, Key: personsKey,
	}
	if name == secondConfig {
		expression := "configmap." + settingsConfigMap + "." + personsKey
		config.Spec.ValuesFrom = []managed.ValueFrom{
			{Field: "namespace", Namespace: tenants[1], Expression: expression},
		}
	}
	must(w.store.create(nil, configKey(name), config))
}

func (w *world) credentials(config string) login {
	var block map[string]string
	check(json.Unmarshal(stored[*corev1.Secret](&w.store, credentialsKey(config)).Data[personsKey], &block))
	return login{block["address"], block["token"]}
}

func (w *world) setCredentials(config, account, token string) {
	modify(&w.store, credentialsKey(config), func(secret *corev1.Secret) {
		secret.Data[personsKey] = fmt.Appendf(nil, `{"address": %q, "token": %q}`, account, token)
	})
}

func (w *world) allow(config string, namespaces []string) {
	modify(&w.store, configKey(config), func(c *managed.Config) { c.Spec.Namespaces = namespaces })
}

func (w *world) repairConfigs() {
	for _, name := range []string{defaultConfig, secondConfig} {
		if w.store.objects[configKey(name)] == nil {
			w.createConfig(name)
		}
		token := w.credentials(name).token
		if token == revokedToken {
			token = w.unique(secretMark + "token-")
		}
		w.setCredentials(name, accounts[name], token)
		w.allow(name, tenants)
	}
}

// deleteCRD deletes all objects of the kind, as the API server does. The CRD is installed again once they are gone.
func deleteCRD(w *world, s *subject) bool {
	if w.removingCRD(s, time.Now()) || !w.oneIn(3) {
		return false
	}
	check(w.store.delete(nil, crdKey(s), ""))
	for _, other := range w.subjects {
		if other.kind == s.kind && deleteObject(w, other) {
			other.goesWithCRD = true
		}
	}
	return true
}

// reinstallCRDs is for those whose objects have all gone.
func (w *world) reinstallCRDs() {
	for _, s := range w.subjects {
		if w.removingCRD(s, time.Now()) && len(w.store.keys(s.resource)) == 0 {
			crd := w.store.objects[crdKey(s)].DeepCopyObject().(object)
			w.store.commit(nil, crdKey(s), nil)
			must(w.store.create(nil, crdKey(s), crd))
		}
	}
}

// removingCRD says whether the object's CRD has been marked for deletion at any time since then.
func (w *world) removingCRD(s *subject, then time.Time) bool {
	removedSince := func(c change) bool { return c.key == crdKey(s) && c.after == nil && c.at.After(then) }
	return w.store.objects[crdKey(s)].GetDeletionTimestamp() != nil ||
		slices.ContainsFunc(w.store.changes[crds], removedSince)
}

// loseRecord removes or damages a record. It spares the moments in which nothing else tells of a first create.
func loseRecord(w *world, s *subject) bool {
	v, obj := w.store.objects[s.recordKey], s.object()
	if v == nil || obj == nil || v.record.damaged || obj.Annotations[managed.AnnotationCreated] == "" {
		return false
	}
	// Only the record knows that a plain attribute holds a secret, so it would show once the resource is adopted again.
	if r := w.resourceOf(s); r != nil && strings.HasPrefix(r.note, secretMark) {
		return false
	}
	s.lostRecord, s.recordLostAt = v, time.Now()
	if w.oneIn(2) {
		// The manifest in Git has no external name.
		w.edit(s, func(obj *managed.Object, _ *parameters) { annotate(obj, meta.AnnotationKeyExternalName, "") })
	}
	if w.oneIn(4) {
		modify(&w.store, s.recordKey, func(secret *corev1.Secret) { secret.Data[recordKey] = []byte("damaged") })
	} else {
		w.store.commit(nil, s.recordKey, nil)
	}
	return true
}
