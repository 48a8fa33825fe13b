//go:build e2e && linux

// Suite: deploy

package ship

import (
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/graft-k8s/graft/internal/testing/testenv/manual"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// TestTutorial follows docs/getting-started/tutorial.md, and does itself only what the prose asks for and what a kubelet would.
func TestTutorial(t *testing.T) {
	if !isolated(t) {
		return
	}
	mirror := manual.NewMirror(t, t.TempDir(), "random", "tls", "vault")
	term := manual.NewTerminal(t, mirror)
	term.Run("ln -s '" + filepath.Join(tool.Root(), "charts") + "' .")
	var cluster *node
	var graft *pod
	for _, block := range manual.Read(t, "docs/getting-started/tutorial.md").Blocks {
		commands := block.Commands()
		if block.File() != "" {
			term.Save(block.File(), block.Text)
		} else if len(commands) == 0 {
			t.Fatalf("%s: the block is neither a file nor commands", block.Position)
		}
		for _, command := range commands {
			switch {
			case strings.HasPrefix(command.Text, "graft init --config app"):
				term.Servers[0].Stop()
			case strings.HasPrefix(command.Text, "graft package"):
				term.StopLast()
				cluster = startNode(t)
				term.Export("KUBECONFIG", cluster.Kubeconfig)
				term.Export("IMAGE", startRegistry(t)+"/graft")
			case strings.HasPrefix(command.Text, "kubectl rollout status"):
				graft = cluster.rollOut(mirror)
			}
			term.Type(command)
		}
	}
	if graft == nil {
		t.Fatal("the tutorial never reached a cluster")
	}
	graft.stop()
}

// rollOut starts a pod of the chart's Deployment, whose registry is the mirror, and reports the rollout as complete.
func (n *node) rollOut(mirror manual.Mirror) *pod {
	p := n.podOf("graft-system", "graft")
	p.shared = map[string]string{string(mirror): string(mirror)}
	container := &p.template.Spec.Containers[0]
	container.Env = append(container.Env, corev1.EnvVar{Name: "TF_CLI_CONFIG_FILE", Value: mirror.Config()})
	p.start()
	n.kubectl("", "patch", "deployment", "graft", "--namespace=graft-system", "--subresource=status", "--type=merge",
		"--patch=status: {observedGeneration: 1, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2}")
	return p
}
