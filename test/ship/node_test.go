//go:build e2e && linux

package ship

import (
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
)

// node stands in for a kubelet and kube-proxy. It needs a private network, in which Services have loopback addresses.
type node struct {
	*testenv.Cluster
	t *testing.T
	// routes holds, by Service address, where the newest pod behind it serves its webhooks.
	routes map[string]*atomic.Pointer[string]
}

func startNode(t *testing.T) *node {
	cluster := testenv.StartCluster(t, "service-cluster-ip-range=127.1.0.0/24",
		"enable-admission-plugins=OwnerReferencesPermissionEnforcement")
	return &node{Cluster: cluster, t: t, routes: map[string]*atomic.Pointer[string]{}}
}

func (n *node) kubectl(stdin string, args ...string) string {
	n.t.Helper()
	return kubectl(n.t, n.Cluster, stdin, args...)
}

// route forwards the connections to a Service's address.
func (n *node) route(service, pod string) {
	if target, ok := n.routes[service]; ok {
		target.Store(&pod)
		return
	}
	target := &atomic.Pointer[string]{}
	target.Store(&pod)
	n.routes[service] = target
	listener, err := net.Listen("tcp", service)
	must(n.t, err)
	n.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			in, err := listener.Accept()
			if err != nil {
				return
			}
			go forward(in, *target.Load())
		}
	}()
}

func forward(in net.Conn, address string) {
	defer func() { _ = in.Close() }()
	out, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(out, in)
		_ = out.Close()
	}()
	_, _ = io.Copy(in, out)
}
