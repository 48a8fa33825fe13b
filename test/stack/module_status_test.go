//go:build e2e

// Suite: modules

package stack

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

// serveThing runs a module as the kind Thing, beside some providers.
func serveThing(t *testing.T, module string, providers ...string) *world {
	w, dir := newWorld(t), t.TempDir()
	expect.Equal(t, "making a folder", os.Mkdir(filepath.Join(dir, "thing"), 0o700), nil)
	write(t, filepath.Join(dir, "thing", "main.tf"), module)
	flags := []string{"--config=" + filepath.Join(dir, "graft.yaml")}
	w.offline("init", flags[0], "--module", filepath.Join(dir, "thing"), "--kind", "Thing", "--domain", w.domain)
	for _, name := range providers {
		flags = append(flags, w.provider(name, "modulesOnly: true"))
	}
	w.start(flags...)
	return w
}

func TestTheStatusFollowsAFirstApply(t *testing.T) {
	w := serveThing(t, `
		resource "time_sleep" "first" { create_duration = "3s" }
		resource "time_sleep" "second" {
			create_duration = "3s"
			depends_on      = [time_sleep.first]
		}`, "time")
	things := schema.GroupVersionResource{Group: "modules.m." + w.domain, Version: "v1alpha1", Resource: "things"}
	client := dynamic.NewForConfigOrDie(w.cluster.Config).Resource(things).Namespace(w.ns)
	watch := session.Must(client.Watch(t.Context(), metav1.ListOptions{TimeoutSeconds: new(int64(120))}))(t)
	defer watch.Stop()
	w.create(manifest("modules/Thing", "a", "forProvider: {}"))

	var named, listed []string
	for event := range watch.ResultChan() {
		object := event.Object.(*unstructured.Unstructured).Object
		if resources, _, _ := unstructured.NestedSlice(object, "status", "resources"); len(resources) > 0 {
			var states []any
			for _, r := range resources {
				states = append(states, r.(map[string]any)["ready"], r.(map[string]any)["pending"])
			}
			listed = slices.Compact(append(listed, fmt.Sprint(states)))
		}
		conditions, _, _ := unstructured.NestedSlice(object, "status", "conditions")
		for _, c := range conditions {
			if c := c.(map[string]any); c["type"] == "Applying" {
				address, _, _ := strings.Cut(fmt.Sprint(c["message"]), ":")
				named = slices.Compact(append(named, address))
			}
		}
		if slices.Contains(named, "time_sleep.second") {
			break
		}
	}
	expect.Equal(t, "what Applying has said", strings.Join(named, " | "),
		"time_sleep.first | Carrying out the rest of the module's plan. | time_sleep.second")
	expect.Equal(t, "which instances were ready or pending", strings.Join(listed, " "),
		"[false Create false Create] [true <nil> false Create]")
}

func TestANameBesideAPasswordIsNoSecret(t *testing.T) {
	w := serveThing(t, `
		locals { user = "reporting-user" }
		resource "random_password" "this" { length = 20 }
		resource "terraform_data" "login" {
			triggers_replace = jsonencode({ user = local.user, password = random_password.this.result })
			input            = "logins/${local.user}"
		}
		resource "terraform_data" "copy" { input = random_password.this.result }
		output "path" { value = terraform_data.login.input }
		output "copy" { value = terraform_data.copy.output }`, "random")
	thing := w.create(manifest("modules/Thing", "a", "forProvider: {}")).AwaitReady()
	expect.Equal(t, "the path", thing.Field("status.atProvider.path"), "logins/reporting-user")
	expect.Equal(t, "the password's copy", thing.Field("status.atProvider.copy"), "")
}
