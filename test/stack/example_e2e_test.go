//go:build e2e

// Suite: stack

package stack

import (
	"flag"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

var rounds = flag.Int("rounds", 10, "how often the example is brought up and deleted")

func TestExampleInOneProcess(t *testing.T) {
	s := newShop(t, testenv.StartCluster(t))
	s.startTogether()
	s.upAndDown()
}

func TestExampleWithAProcessForEachProvider(t *testing.T) {
	s := newShop(t, testenv.StartCluster(t))
	for _, name := range shopProviders {
		flags := append(s.flags(name), "--kubeconfig", s.installAccount(name), "--fill-roles", "graft-"+name,
			"--leader-elect",
			"--webhook-url", "https://"+testenv.FreeAddress(t))
		s.grafts = append(s.grafts, s.start(flags...))
	}
	answer, _ := s.cluster.Kubectl(t, "", "auth", "can-i", "get", "passwords.random.random.m.graft.dev", "-n", s.ns,
		"--as", s.account("postgresql"))
	expect.Equal(t, "one provider's right to another's objects", answer, "no")
	s.upAndDown()
}

func (s *shop) upAndDown() {
	for round := range *rounds {
		s.t.Log("round", round)
		manifests := s.shuffled(uint64(round))
		s.up(manifests)
		s.checkSecrecy()
		s.down(manifests)
	}
	// A destroy out of order would fail at first, and might still succeed later.
	for _, graft := range s.grafts {
		expect.Equal(s.t, "whether a graft has ended", graft.Ended(), false)
	}
	if events := s.kubectl("", "get", "events", "-n", s.ns); strings.Contains(events, "destroying") {
		s.t.Errorf("a destroy has failed:\n%s", events)
	}
}

func (s *shop) account(provider string) string {
	return "system:serviceaccount:" + s.home + ":graft-" + provider
}

// installAccount installs the chart for one provider, and returns a kubeconfig with the rights of its pods.
func (s *shop) installAccount(provider string) string {
	dir := s.t.TempDir()
	helm := exec.Command(tool.Path(s.t, "helm"), "install", "graft-"+provider,
		filepath.Join(tool.Root(), "charts", "graft"),
		"--kubeconfig", s.cluster.Kubeconfig, "--namespace", s.home,
		"--set-file", "providers."+provider+".config="+example("providers", provider, "graft.yaml"))
	helm.Env = []string{"HOME=" + dir}
	if out, err := helm.CombinedOutput(); err != nil {
		s.t.Fatalf("helm: %v\n%s", err, out)
	}
	kubeconfig, path := session.Must(clientcmd.LoadFromFile(s.cluster.Kubeconfig))(s.t),
		filepath.Join(dir, "kubeconfig")
	for _, user := range kubeconfig.AuthInfos {
		user.Impersonate = s.account(provider)
	}
	return write(s.t, path, string(session.Must(clientcmd.Write(*kubeconfig))(s.t)))
}

func TestExampleRotatesWhenItsTimeComes(t *testing.T) {
	s := newShop(t, testenv.StartCluster(t))
	s.startTogether("--poll", "5s")
	manifests := strings.Replace(s.shuffled(1), "rotationDays: 30", "rotationMinutes: 1", 1)
	objects := s.up(manifests)
	for range 2 {
		s.awaitNewLogin()
		s.awaitSettled(objects)
	}
	s.checkSecrecy()
	s.down(manifests)
}
