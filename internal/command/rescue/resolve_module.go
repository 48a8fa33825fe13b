package rescue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/command/lookup"
	"github.com/graft-k8s/graft/internal/diag"
)

// instance returns the status of the instance at the request's address.
func (r Request) instance(obj lookup.Object) (managed.Resource, error) {
	if !obj.Of.IsModule() {
		return managed.Resource{}, errors.New("--address is for a module's object")
	}
	var addresses []string
	for _, resource := range obj.Status.Resources {
		if resource.Address == r.Address {
			return resource, nil
		}
		addresses = append(addresses, resource.Address)
	}
	return managed.Resource{}, diag.Diagnostic{
		Message:    "status.resources has no " + r.Address,
		Suggestion: cmp.Or(diag.DidYouMean(r.Address, addresses), "`graft status` on the object lists its instances"),
	}
}

// fitsInstance is fits for a request with an address.
func (r Request) fitsInstance(obj lookup.Object) error {
	instance, err := r.instance(obj)
	answers := managed.Resolutions[instance.Reason]
	switch deleted := obj.DeletionTimestamp != nil; {
	case err != nil:
		return err
	case slices.Contains(answers, r.Answer), r.Answer == managed.Forget && instance.Reason != "" &&
		(deleted || instance.Pending == string(managed.PlanDestroy) || instance.Reason == managed.ReasonInputUnavailable):
		return nil
	case managed.CorrectsName(instance.Reason, r.Answer) && obj.Named:
		return nil
	case r.Answer == managed.Replace && obj.Named && instance.Ready && !deleted:
		return nil
	case instance.Reason == "":
		return fmt.Errorf("%s is not stopped", r.Address)
	case len(answers) == 0:
		return fmt.Errorf("%s has the reason %s, which takes no answer", r.Address, instance.Reason)
	}
	return fmt.Errorf("%s is stopped with %s, which takes %s", r.Address, instance.Reason, asFlags(answers))
}

// needsAddress refuses an answer for a module's whole object where it is for single instances.
func (r Request) needsAddress(obj lookup.Object) error {
	var addresses []string
	for _, instance := range obj.Status.Resources {
		if r.Answer.NeedsApprover() && slices.Contains(managed.Resolutions[instance.Reason], r.Answer) {
			addresses = append(addresses, instance.Address)
		}
	}
	if len(addresses) == 0 {
		return nil
	}
	return fmt.Errorf("say with --address which instance the answer is for: %s", strings.Join(addresses, " or "))
}

// answerAsApprover leaves an answer in the status of a module's object.
func (r Request) answerAsApprover(ctx context.Context, obj lookup.Object) error {
	answer := managed.Answer{
		Resolution: r.Answer, Address: r.Address, ExternalName: r.ExternalName, Generation: obj.Generation,
	}
	if r.Answer == managed.Adopt && r.ExternalName == "" && r.Address != "" {
		instance, _ := r.instance(obj) // fits has found it
		if answer.ExternalName = instance.ExternalName; answer.ExternalName == "" {
			return fmt.Errorf("%s has no external name; give one with --external-name", r.Address)
		}
	}
	switch {
	case obj.Status.ObservedGeneration != obj.Generation:
		return errNotPlanned
	case r.ExternalName != "" && r.Address == "":
		return errors.New("on a module's object, --external-name needs --address")
	case r.DryRun:
		return nil
	}
	_, err := obj.Of.SetAnswer(ctx, obj.Object, answer)
	if apierrors.IsForbidden(err) {
		err = fmt.Errorf("on a module's object, --%s needs an approver's permission to patch the status: %w", r.Answer, err)
	}
	return err
}
