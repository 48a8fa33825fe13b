//go:build e2e

// Suite: losses

package runtime

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

func TestDevSavesTheRecordsOfWhatItLeaves(t *testing.T) {
	t.Parallel()
	book := ledger.New(t)
	config := writeFile(t, fmt.Sprintf("{apiVersion: ledger.m.graft.dev/v1beta1, kind: ClusterProviderConfig, "+
		"metadata: {name: default}, spec: {namespaces: [default], config: {dir: %q}}}", book.Dir))
	item := writeFile(t, "{apiVersion: ledger.ledger.m.graft.dev/v1alpha1, kind: Item, metadata: {name: left}, "+
		"spec: {forProvider: {name: left}}}")
	// dev runs kubectl with each list of arguments, and returns what is left in the temporary folder after Ctrl-C.
	dev := func(commands ...[]string) (output string, left []string) {
		link, scratch, cache := filepath.Join(t.TempDir(), "kubeconfig"), t.TempDir(), t.TempDir()
		cmd := testenv.Graft(t, "dev", "--provider", tool.Build(t, testprovider.Main), "--sandbox-write", book.Dir,
			"--assets", filepath.Join(tool.Root(), ".tools", "bin"), "--write-kubeconfig", link)
		cmd.Env = append(cmd.Env, "TMPDIR="+scratch)
		graft := testenv.Start(t, cmd)
		graft.AwaitOutput("Ctrl-C")
		for _, args := range commands {
			kubectl := exec.Command(tool.Path(t, "kubectl"), append(args, "--kubeconfig", link, "--cache-dir", cache)...)
			if out, err := kubectl.CombinedOutput(); err != nil {
				t.Fatal(err, string(out))
			}
		}
		graft.Signal(syscall.SIGINT)
		expect.Equal(t, "the exit code", graft.Wait(), 0)
		return graft.Output(), session.Must(filepath.Glob(filepath.Join(scratch, "*")))(t)
	}
	apply := []string{"apply", "-f", config, "-f", item}
	await := []string{"wait", "--for=condition=Ready", "--timeout=2m", "-f", item}

	output, left := dev(apply, await)
	if len(left) != 1 {
		t.Fatalf("the files %q are left after:\n%s", left, output)
	}
	expect.Contains(t, output, "1 real resource", left[0])
	expect.Equal(t, "the file's mode", session.Must(os.Stat(left[0]))(t).Mode(), os.FileMode(0o600))

	_, left = dev([]string{"create", "-f", left[0]}, apply, await, []string{"delete", "-f", item})
	expect.Equal(t, "the creates", book.Count(ledger.Create, "left"), 1)
	expect.Equal(t, "the resources and files that are left", len(book.Items())+len(left), 0)
}
