//go:build e2e

// Suite: dist

package ship

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

func TestInstalledOutsideTheCheckout(t *testing.T) {
	t.Run("from a release archive", func(t *testing.T) {
		dir, name := t.TempDir(), fmt.Sprintf("graft_v1.2.3_%s_%s", runtime.GOOS, runtime.GOARCH)
		succeed(t, tool.Root(), exec.Command("make", "dist", "DIST="+dir, "VERSION=v1.2.3", "DIST_PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH))
		contains(t, read(t, dir, "SHA256SUMS"), fmt.Sprintf("%x  %s.tar.gz", sha256.Sum256([]byte(read(t, dir, name+".tar.gz"))), name))
		succeed(t, dir, exec.Command("tar", "-xzf", name+".tar.gz"))
		contains(t, succeed(t, dir, exec.Command(filepath.Join(dir, name, "graft"), "version")), "graft v1.2.3")
		checkMainJobs(t, filepath.Join(dir, name))
	})
	t.Run("from a clone", func(t *testing.T) {
		clone, bin := filepath.Join(t.TempDir(), "graft"), t.TempDir()
		succeed(t, "", exec.Command("git", "clone", "--quiet", "file://"+tool.Root(), clone))
		install := exec.Command("go", "install", "./cmd/graft", "./cmd/graft-gen")
		install.Env = append(os.Environ(), "GOBIN="+bin)
		succeed(t, clone, install)
		must(t, os.RemoveAll(clone))
		checkMainJobs(t, bin)
	})
}

// checkMainJobs has graft reconcile an object, and graft-gen write a CRD that the API server takes.
func checkMainJobs(t *testing.T, bin string) {
	cluster, dir := testenv.StartCluster(t), t.TempDir()
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, name), args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GRAFT_CACHE_DIR="+filepath.Join(dir, "cache"), "KUBERNETES_SERVICE_HOST=")
		return cmd
	}
	succeed(t, dir, command("graft", "init", tool.Provider(t, "random"), "--include", "random_pet"))
	process := testenv.Start(t, command("graft", "run", "--kubeconfig", cluster.Kubeconfig))
	pet := cluster.Create(t, "{apiVersion: random.random.m.graft.dev/v1alpha1, kind: Pet, metadata: {name: a, namespace: default}, spec: {forProvider: {prefix: my}}}")
	contains(t, pet.AwaitReady().Field("status.atProvider.id"), "my-")
	process.Stop()

	module := newModule(t)
	write(t, filepath.Join(module, "api/v1/types.go"), `// +groupName=example.org
package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +kubebuilder:object:root=true
type Widget struct {
	metav1.TypeMeta   `+"`json:\",inline\"`"+`
	metav1.ObjectMeta `+"`json:\"metadata,omitempty\"`"+`
}
`)
	succeed(t, module, command("graft-gen", "object", "crd", "paths=./...", "output:crd:dir=crds"))
	succeed(t, module, exec.Command("go", "vet", "./..."))
	contains(t, kubectl(t, cluster, "", "create", "-f", filepath.Join(module, "crds")), "widgets.example.org created")
}
