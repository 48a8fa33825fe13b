package released

import (
	"maps"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testprovider/ledger"
)

// secondOutcomes are those of the objects that only the second release has stored.
var secondOutcomes = map[string]outcome{
	"aside": {synced, ""}, "unset": {synced, ""},
	"returned":   {"ResourceReturned", ""},
	"mismatched": {"ResourceMismatch", ""},
	"accepted":   {"ReplacementRequired", ""},

	"db": {synced, ""}, "app": {synced, ""}, "chained": {synced, ""}, "top": {synced, ""},
	"chooser": {synced, ""}, "chosen": {synced, ""}, "candidate": {synced, ""},
	"base":   {"DependantsRemain", ""},
	"forced": {gone, "destroy"}, "abandoned": {"InputUnavailable", ""},

	"vanished": {synced, "create"}, "proven": {synced, "create"},
	"doubted": {"AccountUnconfirmed", ""},

	"proposed":  {"ApprovalRequired", ""},
	"to-create": {synced, "create"}, "to-open": {synced, "create"}, "to-update": {synced, "update"},
	"to-replace": {synced, "destroy create"}, "to-depose": {synced, "create destroy"}, "to-destroy": {gone, "destroy"},
	"between": {synced, "create"}, "requested": {synced, "destroy create"},
}

func TestApprovalsStacksAndStandings(t *testing.T) {
	stored, s := load[snapshot](t, second, "ledger"), site{second, t, testenv.SharedCluster(t), ledger.New(t)}
	for _, item := range stored.Items {
		s.book.Put(item)
	}
	stored.restore(t, s.cluster, s.namespace("ledger"), s.home("ledger"))
	proposed := stored.object(t, s.cluster, "proposed")
	digest := proposed.Field("status.plan.digest")
	s.cluster.StartGraft(t, append(secondArgs(t, s.book), shortGraces...)...)

	all := maps.Clone(outcomes)
	maps.Copy(all, secondOutcomes)
	stored.checkOutcomes(t, s.cluster, s.book, all)
	expect.Equal(t, "a secret in a plain field", stored.object(t, s.cluster, "app").Reconcile().Field("status.atProvider.value"), "")

	s.command("", "approve", "proposed", "--digest", digest)
	proposed.AwaitReady()
	for _, name := range []string{"left", "imported"} {
		o := s.item(name, "", "").AwaitReady()
		expect.Equal(t, "the resource that "+name+" has taken", o.Field("status.atProvider.id"), s.book.Named(name)[0].ID)
		expect.Equal(t, "the applies for "+name, s.book.Count(ledger.Create, name)+s.book.Count(ledger.Update, name), 0)
	}
	stored.object(t, s.cluster, "top").Delete().AwaitGone()
	stored.object(t, s.cluster, "base").AwaitGone()
	expect.Equal(t, "the destroys of base", s.book.Count(ledger.Destroy, "base"), 1)
}

// The test above is worth only as much as its records differ.
func TestStoredRecordsAreOfEveryPhaseAndStanding(t *testing.T) {
	var all strings.Builder
	for _, u := range load[snapshot](t, second, "ledger").Objects {
		if isRecord(u) {
			all.WriteString(recordText(t, u))
		}
	}
	for _, phase := range []string{"creating", "updating", "replacing", "deleting", "finished"} {
		expect.Contains(t, all.String(), `"phase":"`+phase+`"`)
	}
	expect.Contains(t, all.String(), `"standing":"released"`, `"standing":"setAside"`)
	const fields = `since namespaceUID lastSeen returned userNamed formerName account instance claim owner claimed fitted
		denied attempt created unseen tainted imported replace replaceFor proposal sequel alone doomed unordered shape baseline
		baselineEnded initialPlaces deposed adoptedDiffs selections hidden echoes dependsOn configReads source`
	for field := range strings.FieldsSeq(fields) {
		if !strings.Contains(all.String(), `"`+field+`":`) {
			t.Errorf("no record has the field %s", field)
		}
	}
}
