package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/graft-k8s/graft/webhook"
)

// Policy is the dependency that the server injects into both handlers.
type Policy struct{ Registry, Team string }

type needsPolicy struct{ policy *Policy }

// SetPolicy is called before the handler's first request.
func (n *needsPolicy) SetPolicy(p *Policy) { n.policy = p }

// +kubebuilder:webhook:name=team.example.org,path=/mutate-pods,mutating=true,groups="",versions=v1,resources=pods,verbs=create,failurePolicy=fail,sideEffects=None,admissionReviewVersions=v1

type teamLabeller struct{ needsPolicy }

// Mutate gives a Pod the default team.
func (l *teamLabeller) Mutate(_ context.Context, r webhook.Request[corev1.Pod]) (admission.Warnings, error) {
	if metav1.HasLabel(r.New.ObjectMeta, "team") {
		return nil, nil
	}
	metav1.SetMetaDataLabel(&r.New.ObjectMeta, "team", l.policy.Team)
	return admission.Warnings{"the Pod names no team, so it belongs to " + l.policy.Team}, nil
}

// +kubebuilder:webhook:name=images.example.org,path=/validate-pods,mutating=false,groups="",versions=v1,resources=pods,verbs=create;update,failurePolicy=fail,sideEffects=None,admissionReviewVersions=v1

type imageChecker struct{ needsPolicy }

// Validate refuses an image from another registry.
func (c *imageChecker) Validate(_ context.Context, r webhook.Request[corev1.Pod]) (admission.Warnings, error) {
	for _, container := range slices.Concat(r.New.Spec.InitContainers, r.New.Spec.Containers) {
		if !strings.HasPrefix(container.Image, c.policy.Registry+"/") {
			return nil, fmt.Errorf("the image %q is not from %s", container.Image, c.policy.Registry)
		}
	}
	return nil, nil
}
