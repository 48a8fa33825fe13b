package v1beta1

import (
	"context"

	next "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/kueue/pkg/util/tas"
)

func checksUp(_ context.Context, in *ClusterQueueSpec, out *next.ClusterQueueSpec) error {
	var rules []next.AdmissionCheckStrategyRule
	for _, name := range in.AdmissionChecks {
		rules = append(rules, next.AdmissionCheckStrategyRule{Name: next.AdmissionCheckReference(name)})
		out.AdmissionChecksStrategy = &next.AdmissionChecksStrategy{AdmissionChecks: rules}
	}
	return nil
}

var priorityClasses = map[string]func(name string) *next.PriorityClassRef{
	WorkloadPriorityClassSource: next.NewWorkloadPriorityClassRef,
	PodPriorityClassSource:      next.NewPodPriorityClassRef,
}

func priorityUp(_ context.Context, in *WorkloadSpec, out *next.WorkloadSpec) error {
	if newRef := priorityClasses[in.PriorityClassSource]; newRef != nil {
		out.PriorityClassRef = newRef(in.PriorityClassName)
	}
	return nil
}

func priorityDown(_ context.Context, in *next.WorkloadSpec, out *WorkloadSpec) error {
	for source, newRef := range priorityClasses {
		if ref := in.PriorityClassRef; *ref == *newRef(ref.Name) {
			out.PriorityClassSource, out.PriorityClassName = source, ref.Name
		}
	}
	return nil
}

func topologyUp(_ context.Context, in *TopologyAssignment, out *next.TopologyAssignment) error {
	plain := tas.TopologyAssignment{Levels: in.Levels}
	for _, d := range in.Domains {
		plain.Domains = append(plain.Domains, tas.TopologyDomainAssignment(d))
	}
	*out = *tas.V1Beta2From(&plain)
	return nil
}

func topologyDown(_ context.Context, in *next.TopologyAssignment, out *TopologyAssignment) error {
	*out = TopologyAssignment{Levels: in.Levels, Domains: []TopologyDomainAssignment{}}
	for d := range tas.InternalSeqFrom(in) {
		out.Domains = append(out.Domains, TopologyDomainAssignment(d))
	}
	return nil
}
