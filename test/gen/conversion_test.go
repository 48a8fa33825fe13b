package gen_test

import (
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/gen"
	"github.com/graft-k8s/graft/internal/gen/gentest"
)

// Each case has a test with examples, which runs beside the generated one.
func TestGeneratedConversions(t *testing.T) {
	files := gentest.Tree{}
	for _, c := range gentest.Cases(t) {
		for _, tree := range []gentest.Tree{c.Input, c.Want} {
			for name, content := range tree {
				if strings.HasPrefix(c.Name, "conversion/") {
					files[c.Name+"/"+name] = strings.ReplaceAll(content, gentest.Module+"/", gentest.Module+"/"+c.Name+"/")
				}
			}
		}
	}
	t.Chdir(files.Unpack(t))
	command, err := gen.Parse([]string{"object", "paths=./..."})
	must(t, err)
	must(t, command.Run(io.Discard).Err())
	out, err := exec.Command("go", "test", "-ldflags=-s -w", "./...").CombinedOutput()
	if err != nil || strings.Count("\n"+string(out), "\nok ") != 2 {
		t.Fatalf("%v\n%.8000s", err, out)
	}
}
