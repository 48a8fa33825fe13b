//go:build e2e

// Suite: versions

package released

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// sharedStack is a chain that crosses from one process to another and back: the item top is built on the password
// middle, and that on the item base.
type sharedStack struct {
	site
	base, middle, top *testenv.Object
	// old is the process of the second release, and oldArgs are its arguments.
	old     *testenv.Process
	oldArgs []string
}

func newSharedStack(t *testing.T, binary, oldProvider string) sharedStack {
	s := sharedStack{site: site{second, t, testenv.StartCluster(t), ledger.New(t)}}
	args := secondArgs(t, s.book)
	first := slices.Index(args, "--config")
	for config := range slices.Chunk(args[first:], 2) {
		if own := slices.Concat(args[:first], config); strings.HasSuffix(config[1], oldProvider+".yaml") {
			s.old, s.oldArgs = startReleased(t, binary, s.cluster.Kubeconfig, own), own
		} else {
			startReleased(t, "", s.cluster.Kubeconfig, own)
		}
	}
	s.cluster.Create(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+s.namespace("ledger")+"}}")
	s.config("default", "config: {token: first}")
	const replaced = "replacementPolicy: DestroyFirst, "
	s.base = s.item("base", "zone: old", replaced)
	s.middle = s.cluster.Create(t, fmt.Sprintf("{apiVersion: random.random.m.%s/v1alpha1, kind: Password, "+
		"metadata: {name: middle, namespace: %s}, spec: {%s forProvider: {length: 24}, "+
		"valuesFrom: [{field: keepers, expression: '{base = ledger_item.base.id}'}]}}", s.domain, s.namespace("ledger"), replaced))
	s.top = s.item("top", "", replaced+"valuesFrom: [{field: zone, expression: random_password.middle.keepers.base}]").AwaitReady()
	return s
}

// applies returns what the ledger's provider has done since the two creates.
func (s sharedStack) applies() string {
	var done []string
	for _, e := range s.book.Entries()[2:] {
		done = append(done, string(e.Op)+" "+e.Name)
	}
	return strings.Join(done, ", ")
}

func (s sharedStack) replaceBase() { s.base.Patch("spec: {forProvider: {zone: new}}") }

func (s sharedStack) awaitTopOnNewBase() {
	testenv.Eventually(s.t, func() error {
		base, top := s.book.Named("base"), s.book.Named("top")
		if len(base) != 1 || len(top) != 1 || base[0].Zone != "new" || top[0].Zone != base[0].ID {
			return fmt.Errorf("the items are %+v and %+v", base, top)
		}
		return nil
	})
	s.top.AwaitReady()
}

func (s sharedStack) deleteFromBelow() {
	before := s.applies()
	expect.Contains(s.t, s.base.Delete().AwaitReason("DependantsRemain"), "middle")
	expect.Contains(s.t, s.middle.Delete().AwaitReason("DependantsRemain"), "top")
	s.top.Delete()
	s.base.AwaitGone()
	expect.Equal(s.t, "the destroys", strings.TrimPrefix(s.applies(), before), ", destroy top, destroy base")
}

// finishUpgraded lets this release take the old process's place until the change has gone through.
func (s sharedStack) finishUpgraded(binary string) {
	s.old.Stop()
	upgraded := startReleased(s.t, "", s.cluster.Kubeconfig, s.oldArgs)
	s.awaitTopOnNewBase()
	upgraded.Stop()
	startReleased(s.t, binary, s.cluster.Kubeconfig, s.oldArgs)
}

// A replacement waits for a dependant of the old process, and needs no person once that has been upgraded.
func TestStackSharedWithTheSecondRelease(t *testing.T) {
	binary := tool.BuildCommit(t, second.commit, "./cmd/graft")

	t.Run("the old process has the middle", func(t *testing.T) {
		s := newSharedStack(t, binary, "random")
		s.replaceBase()
		s.base.AwaitReason("AwaitingChange")
		expect.Equal(t, "the applies while the dependant cannot answer", s.applies(), "")
		s.finishUpgraded(binary)
		expect.Equal(t, "the applies", s.applies(), "destroy top, destroy base, create base, create top")
		s.deleteFromBelow()
	})

	// The old process asks no dependant before it replaces a resource.
	t.Run("the old process has both ends", func(t *testing.T) {
		s := newSharedStack(t, binary, "ledger")
		s.replaceBase()
		s.middle.AwaitReason("AwaitingChange")
		expect.Equal(t, "the applies while the dependant cannot answer", s.applies(), "destroy base, create base")
		s.finishUpgraded(binary)
		expect.Equal(t, "the applies", s.applies(), "destroy base, create base, destroy top, create top")
		s.deleteFromBelow()
	})
}
