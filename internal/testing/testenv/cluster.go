// Package testenv starts the real servers that tests run against, all on 127.0.0.1.
package testenv

import (
	"bytes"
	"errors"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/graft-k8s/graft/internal/command/controlplane"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// Cluster is a real etcd and kube-apiserver with an administrator's client.
type Cluster struct {
	*controlplane.Plane
	Client client.Client
}

// StartCluster starts a cluster that stops with the test. It costs seconds: share one between subtests.
// Flags are further ones for the API server, as name=value.
func StartCluster(t testing.TB, flags ...string) *Cluster {
	t.Helper()
	return StartClusterOn(t, "etcd", flags...)
}

// StartClusterOn is StartCluster with another of the pinned releases of etcd.
func StartClusterOn(t testing.TB, etcd string, flags ...string) *Cluster {
	t.Helper()
	c := startCluster(t, etcd, flags...)
	t.Cleanup(func() { c.stop(t) })
	return c
}

func (c *Cluster) stop(t testing.TB) {
	if err := c.Stop(); err != nil {
		t.Errorf("stopping the cluster: %v", err)
	}
}

func startCluster(t testing.TB, etcd string, flags ...string) *Cluster {
	t.Helper()
	log.SetLogger(logr.Discard())
	o := controlplane.Options{Etcd: tool.Path(t, etcd), APIServer: tool.Path(t, "kube-apiserver"), Flags: map[string]string{}}
	for _, flag := range flags {
		name, value, _ := strings.Cut(flag, "=")
		o.Flags[name] = value
	}
	plane, err := controlplane.Start(o)
	if err != nil {
		t.Fatal(err)
	}
	c, err := client.New(plane.Config, client.Options{})
	if err != nil {
		t.Fatal(errors.Join(err, plane.Stop()))
	}
	return &Cluster{Plane: plane, Client: c}
}

// Kubectl runs kubectl with that standard input, and returns all that it printed.
func (c *Cluster) Kubectl(t testing.TB, stdin string, args ...string) (string, error) {
	t.Helper()
	global := []string{"--kubeconfig", c.Kubeconfig, "--cache-dir", c.Kubeconfig + ".cache"}
	cmd := exec.Command(tool.Path(t, "kubectl"), append(global, args...)...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	return string(bytes.TrimSpace(out)), err
}

// Patience is how long a test waits for something that should happen, sized for a busy machine.
const Patience = 2 * time.Minute

// Eventually calls check until it returns nil, and fails the test with its last error after Patience.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", Patience, err)
		}
		time.Sleep(pause)
	}
}
