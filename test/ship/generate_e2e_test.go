//go:build e2e

// Suite: generate

package ship

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/graft-k8s/graft/internal/manifest"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/replicas"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

func TestRealProvidersGiveWorkingGoAndExamples(t *testing.T) {
	for _, name := range []string{"vault", "kubernetes", "aws"} {
		t.Run(name, func(t *testing.T) {
			module := newModule(t)
			graft(t, module, "generate", "--provider", tool.Provider(t, name), "--examples", "--reference", "--go")
			t.Run("examples", func(t *testing.T) { checkExamples(t, module) })
			t.Run("Go", func(t *testing.T) { checkGo(t, module) })
		})
	}
}

func TestGeneratedMainAnswersOnEveryReplica(t *testing.T) {
	module := newModule(t)
	write(t, filepath.Join(module, "graft.yaml"), "provider: {path: "+tool.Provider(t, "random")+"}"+replicas.Settings)
	graft(t, module, "generate", "--go")
	succeed(t, module, exec.Command("go", "build", "-ldflags=-s -w", "./cmd/provider"))
	replicas.Check(t, func(flags ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(module, "provider"), flags...)
		cmd.Dir, cmd.Env = module, testenv.Graft(t).Env
		return cmd
	})
}

func TestEveryShapeGivesWorkingGoAndExamples(t *testing.T) {
	module := newModule(t)
	graft(t, "", shapes(module, "--examples", "--go")...)
	checkExamples(t, module)
	checkGo(t, module)
}

// checkExamples has a real API server admit each example, strictly.
func checkExamples(t *testing.T, dir string) {
	groups, err := filepath.Glob(filepath.Join(dir, "examples/*"))
	if err != nil || len(groups) == 0 {
		t.Fatal(groups, err)
	}
	// An API server that holds all of AWS is slow, even to stop.
	for some := range slices.Chunk(groups, 50) {
		t.Run("from "+filepath.Base(some[0]), func(t *testing.T) { checkGroups(t, dir, some) })
	}
}

func checkGroups(t *testing.T, dir string, folders []string) {
	var crds []string
	for _, folder := range folders {
		files, _ := filepath.Glob(filepath.Join(dir, "crds", filepath.Base(folder)+"_*"))
		crds = append(crds, files...)
	}
	cluster := testenv.StartCluster(t)
	kubectl(t, cluster, "", "create", "--validate=false", "-f", strings.Join(crds, ","))
	examples, err := manifest.Read(t.Context(), folders...)
	if must(t, err); len(examples) != len(crds) {
		t.Errorf("%d examples for %d CRDs", len(examples), len(crds))
	}
	for _, example := range examples {
		object := &unstructured.Unstructured{}
		must(t, object.UnmarshalJSON(example.JSON))
		testenv.Eventually(t, func() error {
			err := cluster.Client.Create(t.Context(), object, client.DryRunAll, client.FieldValidation("Strict"))
			if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
				t.Errorf("%s: %v", example.Pos(""), err)
				return nil
			}
			return err
		})
	}
}

// checkGo wants the code formatted, vetted, and able to hold and copy every field of the CRDs.
func checkGo(t *testing.T, module string) {
	if out := succeed(t, module, exec.Command("gofmt", "-l", ".")); out != "" {
		t.Errorf("not as gofmt leaves it:\n%s", out)
	}
	write(t, filepath.Join(module, "check/roundtrip_test.go"), read(t, "testdata/roundtrip_test.go.txt"))
	succeed(t, module, exec.Command("go", "vet", "./..."))
	succeed(t, module, exec.Command("go", "test", "-vet=off", "./check"))
}
