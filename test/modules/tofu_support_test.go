//go:build e2e || checkout

package modules

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

// newTofu takes provider binaries by the names that they have in the namespace hashicorp.
func newTofu(t *testing.T, binaries map[string]string) session.Tofu {
	tofu, overrides := session.NewTofu(t, nil), ""
	for name, binary := range binaries {
		check(t, os.Symlink(binary, filepath.Join(tofu.Dir, "terraform-provider-"+name)))
		overrides += fmt.Sprintf("%q = %q\n", path.Join("hashicorp", name), tofu.Dir)
	}
	tofu.Write("tofurc", []byte("provider_installation {\ndev_overrides {\n"+overrides+"}\n}\n"))
	check(t, os.Remove(filepath.Join(tofu.Dir, "providers.tf.json")))
	return tofu
}

type message struct {
	Type   string
	Change struct {
		Action   string
		Resource struct{ Addr string }
		Previous struct{ Addr string } `json:"previous_resource"`
	}
	Diagnostic struct {
		Severity, Summary, Detail string
		Range                     struct {
			Filename string
			Start    struct{ Line int }
		}
	}
}

func (m message) diagnostic() string {
	d := m.Diagnostic
	return fmt.Sprintf("%s:%d: %s: %s\n", d.Range.Filename, d.Range.Start.Line, d.Summary, d.Detail)
}

func messagesIn(out []byte) (messages []message) {
	for line := range bytes.Lines(out) {
		var m message
		if json.Unmarshal(line, &m) == nil {
			messages = append(messages, m)
		}
	}
	return messages
}

func errorsIn(out []byte) (text string) {
	for _, m := range messagesIn(out) {
		if m.Diagnostic.Severity == "error" {
			text += m.diagnostic()
		}
	}
	return text
}

var tofuActions = map[managed.PlanAction]string{
	managed.PlanCreate: "create", managed.PlanUpdate: "update", managed.PlanDestroy: "delete", managed.PlanForget: "remove",
	managed.PlanDestroyThenCreate: "replace", managed.PlanCreateThenDestroy: "replace", managed.PlanMove: "move from ",
	managed.PlanDeferred: "deferred",
}

// actionsIn passes over the changes of attributes, whose values are quoted.
func actionsIn(changes []managed.Change) (actions []string) {
	for _, c := range changes {
		if action := tofuActions[managed.PlanAction(c.To)]; action != "" {
			actions = append(actions, c.Field+" "+action+c.From)
		}
	}
	return actions
}

// stateAddresses returns those of the managed instances in a working folder's state.
func stateAddresses(t *testing.T, tofu session.Tofu) (addresses []string) {
	for _, r := range readState(t, tofu).Resources {
		for _, instance := range r.Instances {
			address := strings.TrimPrefix(r.Module+"."+r.Type+"."+r.Name, ".")
			if instance.Key != nil {
				address += "[" + string(instance.Key) + "]"
			}
			if r.Mode == "managed" {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses
}

type state struct {
	Outputs   map[string]struct{ Value json.RawMessage }
	Resources []struct {
		Module, Mode, Type, Name string
		Instances                []struct {
			Key          json.RawMessage `json:"index_key"`
			Dependencies []string
		}
	}
}

func readState(t *testing.T, tofu session.Tofu) (s state) {
	if data, _ := os.ReadFile(filepath.Join(tofu.Dir, "terraform.tfstate")); len(data) > 0 { // a first run may leave none
		check(t, json.Unmarshal(data, &s))
	}
	return s
}
