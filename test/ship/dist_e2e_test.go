//go:build e2e && linux

// Suite: dist

package ship

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/graft-k8s/graft/internal/command/project"
	"github.com/graft-k8s/graft/internal/controller/roles"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

func TestDistBuildsTheImageAndTheChart(t *testing.T) {
	dir, image := t.TempDir(), startRegistry(t)+"/graft"
	succeed(t, tool.Root(), exec.Command("make", "dist", "DIST="+dir, "VERSION=v1.2.3", "IMAGE="+image, "PUSH=1",
		"DIST_PLATFORMS=linux/amd64 linux/arm64"))
	succeed(t, dir, exec.Command("sha256sum", "--check", "SHA256SUMS"))
	wantPlatforms(t, readIndex(t, dir, "graft_v1.2.3_image.tar"), "amd64", "arm64")
	contains(t, read(t, unpack(t, pull(t, image+":v1.2.3")), "usr/share/zoneinfo/UTC"), "TZif")
	contains(t, succeed(t, dir, helm(t, "template", "graft-1.2.3.tgz", "--set=providers.a.config.provider.path=/a")), image+":v1.2.3")
}

func TestRolesApplyForAllOfAWS(t *testing.T) {
	dir, cluster := t.TempDir(), testenv.StartCluster(t)
	write(t, filepath.Join(dir, "graft.yaml"), "scope: Both\ndataSources: ['*']\nprovider: {path: "+tool.Provider(t, "aws")+"}")
	graft(t, dir, "package", "--image", "registry.example.org/acme/provider-aws:v1.0.0", "--manifests", "deploy")
	kubectl(t, cluster, "", "create", "namespace", "graft-system")
	kubectl(t, cluster, "", "apply", "--warnings-as-errors", "-k", filepath.Join(dir, "deploy"))
	for _, request := range []string{"update crd/groups.xray.aws.graft.dev", "update crd/analyzers.accessanalyzer.aws.m.graft.dev"} {
		args := []string{"auth", "can-i", "--as=system:serviceaccount:graft-system:graft-aws"}
		contains(t, kubectl(t, cluster, "", append(args, strings.Fields(request)...)...), "yes")
	}

	// The chart's policy must be able to check that many names within the API server's limit on cost.
	succeed(t, dir, helm(t, "install", "charted", chartDir(), "--kubeconfig", cluster.Kubeconfig, "--namespace=graft-system",
		"--set-file=providers.aws.config=graft.yaml"))
	account := rest.CopyConfig(cluster.Config)
	account.Impersonate.UserName = "system:serviceaccount:graft-system:charted-graft"
	testenv.Eventually(t, func() error {
		out, _ := cluster.Kubectl(t,
			"{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: charted-graft-aws-viewer}}",
			"replace", "--as="+account.Impersonate.UserName, "--dry-run=server", "-f", "-")
		if !strings.Contains(out, "graft may") {
			return fmt.Errorf("the policy does not hold yet: %s", out)
		}
		return nil
	})
	aws, err := project.Load(t.Context(), project.Options{ConfigFile: filepath.Join(dir, "graft.yaml")})
	must(t, err)
	must(t, roles.Fill(t.Context(), account, "charted-graft", aws.API))
}
