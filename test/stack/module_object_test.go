//go:build e2e

// Suite: modules

package stack

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
)

func TestAModulesVariablesFollowTheSpec(t *testing.T) {
	s := newSafes(t)
	for _, c := range []struct{ spec, want string }{
		{"forProvider: {}, initProvider: {note: first}", "first"},
		{"forProvider: {}, initProvider: {note: second}", "first"},
		{"forProvider: {note: third}, ignoreChanges: [note]", "first"},
		{"forProvider: {note: third}", "third"},
		{"forProvider: {}, nullVariables: [note]", ""},
		{"forProvider: {}", "plain"},
	} {
		expect.Equal(t, c.spec, s.apply(safe("a", c.spec))["Safe/a"].AwaitReady().Field("status.atProvider.note"), c.want)
	}

	observer := s.apply(safe("a", "forProvider: {note: unseen}, managementPolicies: [Observe]"))["Safe/a"].AwaitReady()
	expect.Equal(t, "what is pending", observer.Field("status.pending"), "Update 1 (held by managementPolicies)")
	expect.Contains(t, s.planAll(), "Held back: spec.managementPolicies does not allow updates.")
	_, body := s.secret("a")
	expect.Contains(t, body, `"note":"plain"`)
}

func TestAModulesObjectKeepsItsPlaceInTheOrder(t *testing.T) {
	s := newSafes(t)
	a := s.create(safe("a", "forProvider: {}, dependsOn: [random_pet.base]"))
	top := s.create(manifest("random.random/Pet", "top", "forProvider: {}, dependsOn: [module.safe.a]"))
	a.AwaitReason("InputUnavailable")
	top.AwaitReason("InputUnavailable")
	base := s.create(manifest("random.random/Pet", "base", "forProvider: {}"))
	top.AwaitReady()

	base.Delete().AwaitReason("DependantsRemain")
	a.Delete().AwaitReason("DependantsRemain")
	status, _ := s.secret("a")
	expect.Equal(t, "Vault's answer", status, http.StatusOK)
	top.Delete().AwaitGone()
	base.AwaitGone()
	s.awaitNoRecords()
}

// records returns the names of the records whose line in the list matches.
func (s *safes) records(pattern string) (names []string) {
	for line := range strings.Lines(s.run("records", "list", "--namespace", s.home)) {
		if regexp.MustCompile(pattern).MatchString(line) {
			names = append(names, strings.Fields(line)[0])
		}
	}
	return names
}

func TestAModulesResourcesSurviveRenamesAndLosses(t *testing.T) {
	s := newSafes(t)
	records := func(verb string, args ...string) string {
		return s.run(append([]string{"records", verb, "--namespace", s.home}, args...)...)
	}
	const connection = "forProvider: {}, writeConnectionSecretToRef: {name: login}"
	old := s.create(safe("old", connection)).AwaitReady()
	hint := s.cluster.Secret(t, s.ns, "login").Data("attribute.hint")
	expectSame := func(namespace string) {
		t.Helper()
		_, body := s.secret("old")
		expect.Contains(t, body, `"version":1`)
		expect.Equal(t, "the password", s.cluster.Secret(t, namespace, "login").Data("attribute.hint"), hint)
		expect.Equal(t, "the owned records", len(s.records(" Owned ")), 3)
		expect.Equal(t, "the orphans", records("list", "--orphans", "-o", "name"), "")
	}

	out, _ := s.plan(safe("new", connection+", movedFrom: old"), s.flags...)
	expect.Contains(t, out, "Safe team/new: move from old", "Plan: 1 to move.")
	renamed := s.create(safe("new", connection+", movedFrom: old")).AwaitReady()
	old.Delete().AwaitGone()
	expect.Equal(t, "the path", renamed.Field("status.atProvider.path"), s.ns+"/old")
	expectSame(s.ns)
	instance := s.records("team/new random_password.this")[0]
	expect.Contains(t, records("delete", instance), "Safe team/new owns this record")
	expect.Contains(t, records("claim", instance, "--to", s.ns+"/other"), "one of a module's instances")

	// The object leaves its resources, and one in another namespace is given them.
	other := s.ns + "-other"
	s.kubectl("", "create", "namespace", other)
	renamed.Patch(`{"spec": {"managementPolicies": ["Observe"]}}`).Delete().AwaitGone()
	expect.Contains(t, records("claim", s.records("Released +module.safe")[0], "--to", other+"/third"), "claimed")
	third := s.create(strings.Replace(safe("third", connection), "team", other, 1)).AwaitReady()
	expectSame(other)
	third.Delete().AwaitGone()
	s.awaitNoRecords()
}

func TestAModulesInstancesAreClaimedAfterItsRecordIsLost(t *testing.T) {
	s := newSafes(t)
	a := s.create(safe("a", "forProvider: {}")).AwaitReady()
	s.graft.Stop()
	own := s.records(" module.safe ")[0]
	s.kubectl("", "patch", "secret", own, "-n", s.home, "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
	s.kubectl("", "delete", "secret", own, "-n", s.home)
	s.start(s.flags...)
	a.AwaitReason("RecordMissing")
	s.run("resolve", "module.safe/a", "-n", s.ns, "--create")
	expect.Contains(t, a.AwaitReason("RecordConflict"), "graft records claim")
	s.run(append([]string{"records", "claim", "--namespace", s.home}, s.records(" OtherToken ")...)...)
	a.AwaitReady()
	_, body := s.secret("a")
	expect.Contains(t, body, `"version":1`)
}
