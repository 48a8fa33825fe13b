package managed

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestOneMisfitDoesNotFailAList(t *testing.T) {
	var l list[Spec]
	err := json.Unmarshal([]byte(`{"items": [
		{"metadata": {"name": "spec"}, "spec": {"managementPolicies": "Observe"}, "status": {"observedGeneration": 2}},
		{"metadata": {"name": "status"}, "spec": {"deletionPolicy": "Orphan"}, "status": {"conditions": [{"lastTransitionTime": "x"}]}},
		{"metadata": {"name": "fine"}, "spec": {"forProvider": {}}}]}`), &l)
	if err != nil || len(l.Items) != 3 {
		t.Fatalf("got %d items, %v", len(l.Items), err)
	}
	spec, status, fine := l.Items[0], l.Items[1], l.Items[2]
	if spec.SpecErr == nil || !strings.HasPrefix(spec.SpecErr.Error(), "spec.managementPolicies ") {
		t.Errorf("the error is %v", spec.SpecErr)
	}
	if spec.Name != "spec" || spec.Status.ObservedGeneration != 2 || spec.Spec.Writes() {
		t.Errorf("an object whose spec does not fit reads as %+v", spec)
	}
	if status.SpecErr != nil || status.Spec.DeletionPolicy != "Orphan" || status.Status.Conditions != nil {
		t.Errorf("an object whose status does not fit reads as %+v", status)
	}
	if fine.SpecErr != nil || !fine.Spec.Writes() {
		t.Errorf("their neighbour reads as %+v", fine)
	}
}
