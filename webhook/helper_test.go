package webhook

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"net/url"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// These tests cannot use graft's internal/testing: an operator's go mod tidy follows their imports.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// reserveAddress returns a free loopback address from below the kernel's own range. As in graft's other tests, holding
// the UDP port of the same number keeps other test processes off it.
func reserveAddress(t *testing.T) string {
	t.Helper()
	for range 100 {
		address := fmt.Sprint("127.0.0.1:", 10000+2*rand.IntN(10000))
		if lock, err := net.ListenPacket("udp", address); err == nil {
			t.Cleanup(func() { _ = lock.Close() })
			if listener, err := net.Listen("tcp", address); err == nil && listener.Close() == nil {
				return address
			}
		}
	}
	t.Fatal("there is no free port")
	return ""
}

// startCluster runs the API server that scripts/tools.sh has installed.
func startCluster(t *testing.T) *rest.Config {
	t.Helper()
	etcd := &envtest.Etcd{Path: "../.tools/bin/etcd", URL: &url.URL{Scheme: "http", Host: reserveAddress(t)}}
	etcd.Configure().Set("listen-peer-urls", "http://"+reserveAddress(t))
	server := &envtest.APIServer{Path: "../.tools/bin/kube-apiserver"}
	server.Address, server.Port, _ = net.SplitHostPort(reserveAddress(t))
	server.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	env := &envtest.Environment{
		ControlPlane:       envtest.ControlPlane{Etcd: etcd, APIServer: server},
		UseExistingCluster: new(false), ControlPlaneStartTimeout: patience, ControlPlaneStopTimeout: patience,
	}
	cfg, err := env.Start()
	if err != nil {
		t.Fatalf("starting the cluster; run scripts/tools.sh etcd kube-apiserver first: %v", err)
	}
	t.Cleanup(func() {
		if err := env.Stop(); err != nil {
			t.Error(err)
		}
	})
	return cfg
}

const patience = 2 * time.Minute

func eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", patience, err)
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// background runs a function until the test ends.
func background(t *testing.T, run func(context.Context) error) {
	done := make(chan error, 1)
	go func() { done <- run(t.Context()) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
}
