package testenv

import (
	"strings"
	"sync"
	"testing"
)

// testsPerCluster bounds the CRDs that pile up in a shared cluster. Every graft lists them when it starts, for which the
// API server decodes them all, so with hundreds one start costs as much as a new cluster.
const testsPerCluster = 12

// sharedCluster counts the top-level tests that it was given to, and the calls whose tests have not ended.
type sharedCluster struct {
	*Cluster
	tests, users int
}

var shared = struct {
	sync.Mutex
	newest *sharedCluster
	byTest map[string]*sharedCluster
}{byTest: map[string]*sharedCluster{}}

// SharedCluster returns a cluster that other tests of the package use too. A test and its subtests get the same one
// for as long as any of them has it. The package's TestMain must call Main.
func SharedCluster(t testing.TB) *Cluster {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	test, _, _ := strings.Cut(t.Name(), "/")
	c := shared.byTest[test]
	if c == nil || c.retired() {
		if last := shared.newest; last == nil || last.tests == testsPerCluster {
			shared.newest = &sharedCluster{Cluster: startCluster(t, "etcd")}
			if last != nil && last.retired() {
				last.stop(t)
			}
		}
		c = shared.newest
		c.tests++
		shared.byTest[test] = c
	}
	c.users++
	t.Cleanup(func() {
		shared.Lock()
		c.users--
		retired := c.retired()
		shared.Unlock()
		if retired {
			c.stop(t)
		}
	})
	return c.Cluster
}

// retired says that no test has the cluster, and that none will get it.
func (c *sharedCluster) retired() bool { return c.users == 0 && c != shared.newest }

// Main runs a package's tests, and then stops the last shared cluster.
func Main(m *testing.M) {
	m.Run()
	if shared.newest != nil {
		if err := shared.newest.Stop(); err != nil {
			panic(err)
		}
	}
}
