package runtime

import (
	"fmt"
	"testing"

	"github.com/graft-k8s/graft/internal/controller/record"
)

func TestSecretsThatLookLikeRecordsBlockNoStart(t *testing.T) {
	t.Parallel()
	l := prepareItems(t)
	for name, rest := range map[string]string{
		"opaque":  "type: Opaque",
		"empty":   "type: graft.dev/record",
		"damaged": "type: graft.dev/record, stringData: {record.json.gz: text}",
	} {
		ref := record.Ref{Group: "ledger.ledger.m." + l.domain, Kind: "Item", Namespace: l.ns, Name: name}
		l.cluster.Create(t, fmt.Sprintf("{apiVersion: v1, kind: Secret, %s, metadata: {namespace: %s, name: %s, "+
			"labels: {graft.dev/record: ledger}, annotations: {graft.dev/object: %s}}}", rest, l.ns, ref.RecordName(), ref))
	}
	l.start()
	l.configureLedger()
	l.item("empty", "", "").AwaitReady()
}
