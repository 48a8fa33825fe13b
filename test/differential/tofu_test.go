package differential

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testenv/session"
	"github.com/graft-k8s/graft/internal/testenv/tool"
)

// outcome is what one step did to one resource. The lists are of top-level attributes, sorted.
type outcome struct {
	Action           string
	Changed, Forcing []string
	State            map[string]any
	SchemaVersion    int64
	Private          string
}

// outcomes holds each step's outcome by resource type.
type outcomes [steps]map[string]outcome

type tofu struct {
	t   *testing.T
	dir string
}

// runTofu takes all the resources through each step together, and then destroys them.
func runTofu(t *testing.T, w *world) (all outcomes) {
	tf := tofu{t, t.TempDir()}
	required, configs, overrides := map[string]any{}, map[string]any{}, ""
	for name, p := range w.providers {
		required[name], configs[name] = map[string]string{"source": "example.com/graft/" + name}, p.config
		overrides += fmt.Sprintf("%q = %q\n", "example.com/graft/"+name, tf.dir)
		if err := os.Symlink(p.binary, filepath.Join(tf.dir, "terraform-provider-"+name)); err != nil {
			t.Fatal(err)
		}
	}
	tf.write("tofurc", []byte("provider_installation {\ndev_overrides {\n"+overrides+"}\n}\n"))
	for step := range steps {
		blocks := map[string]any{}
		for _, r := range resources {
			blocks[r.typ] = map[string]any{"it": w.config(t, r, step)}
		}
		tf.write("main.tf.json", toJSON(t, map[string]any{"terraform": map[string]any{"required_providers": required}, "provider": configs, "resource": blocks}))
		tf.run("plan", "-out=plan")
		all[step] = tf.planned()
		// PostgreSQL refuses concurrent changes to one catalog row.
		tf.run("apply", "-parallelism=1", "plan")
		tf.addStates(all[step])
	}
	tf.run("destroy", "-auto-approve", "-refresh=false", "-parallelism=1")
	return all
}

func (tf tofu) write(name string, data []byte) {
	if err := os.WriteFile(filepath.Join(tf.dir, name), data, 0o600); err != nil {
		tf.t.Fatal(err)
	}
}

func (tf tofu) run(args ...string) []byte {
	var stderr bytes.Buffer
	cmd := exec.Command(tool.Path(tf.t, "tofu"), args...)
	cmd.Dir, cmd.Stderr = tf.dir, &stderr
	cmd.Env = []string{"HOME=" + tf.dir, "TF_CLI_CONFIG_FILE=tofurc", "TF_CLI_ARGS=-no-color", "CHECKPOINT_DISABLE=1", "TF_DISABLE_PLUGIN_TLS=1", "TF_LOG_SDK=off", "GOGC=400"}
	out, err := cmd.Output()
	if err != nil {
		tf.t.Fatalf("tofu %s: %v\n%s", args[0], err, &stderr)
	}
	return out
}

type tofuChange struct {
	Actions       []string
	Before, After map[string]any
	AfterUnknown  map[string]any `json:"after_unknown"`
	ReplacePaths  [][]any        `json:"replace_paths"`
}

var tofuActions = map[string]string{"no-op": "none", "create": "create", "update": "update", "delete,create": "replace"}

func (tf tofu) planned() map[string]outcome {
	var plan struct {
		Changes []struct {
			Type   string
			Change tofuChange
		} `json:"resource_changes"`
	}
	fromJSON(tf.t, tf.run("show", "-json", "plan"), &plan)
	all := map[string]outcome{}
	for _, c := range plan.Changes {
		o := outcome{Action: tofuActions[strings.Join(c.Change.Actions, ",")], Changed: c.Change.changed()}
		for _, path := range c.Change.ReplacePaths {
			o.Forcing = append(o.Forcing, path[0].(string))
		}
		o.Forcing = sortedSet(o.Forcing)
		all[c.Type] = o
	}
	return all
}

func (c tofuChange) changed() (names []string) {
	for _, name := range slices.Concat(slices.Collect(maps.Keys(c.After)), slices.Collect(maps.Keys(c.AfterUnknown))) {
		if !reflect.DeepEqual(c.Before[name], c.After[name]) || bytes.Contains(marshalled(c.AfterUnknown[name]), []byte(":true")) || c.AfterUnknown[name] == true {
			names = append(names, name)
		}
	}
	return sortedSet(names)
}

func marshalled(v any) []byte {
	data, _ := json.Marshal(v)
	return data
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func (tf tofu) addStates(all map[string]outcome) {
	var state struct {
		Resources []struct {
			Type      string
			Instances []struct {
				Attributes    map[string]any
				SchemaVersion int64 `json:"schema_version"`
				Private       []byte
			}
		}
	}
	fromJSON(tf.t, session.Must(os.ReadFile(filepath.Join(tf.dir, "terraform.tfstate")))(tf.t), &state)
	for _, r := range state.Resources {
		o, instance := all[r.Type], r.Instances[0]
		o.State, o.SchemaVersion, o.Private = instance.Attributes, instance.SchemaVersion, string(instance.Private)
		all[r.Type] = o
	}
}
