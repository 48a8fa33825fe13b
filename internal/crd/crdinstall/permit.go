package crdinstall

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/graft-k8s/graft/internal/crd/crddiff"
	"github.com/graft-k8s/graft/internal/crd/migrate"
)

// permit says whether to update current to next. Its errors say what the user can do instead.
func (in *installer) permit(ctx context.Context, current, next *crddiff.CRD) (write bool, err error) {
	mark, ours := current.Annotations[Annotation]
	same := equality.Semantic.DeepEqual(current.Spec, next.Spec)
	switch {
	case current.DeletionTimestamp != nil:
		return false, nil // graft must run, or the objects keep their finalizers
	case ours && !strings.HasPrefix(mark, fmt.Sprint(format, "/")):
		return false, errors.New("a newer graft installed it; use that release")
	case same && ours:
		return mark != next.Annotations[Annotation], nil
	case same:
		return in.TakeOver, nil
	case !ours && !in.TakeOver:
		return false, errors.New("graft did not install it; " +
			"pass --take-over-crds to replace it, or --install-crds=false to use it as it is")
	case current.Spec.Scope != next.Spec.Scope || current.Spec.Names.Kind != next.Spec.Names.Kind:
		return false, fmt.Errorf("it holds the %s kind %s, which cannot become the %s kind %s; "+
			"set the kind or another plural in graft.yaml",
			current.Spec.Scope, current.Spec.Names.Kind, next.Spec.Scope, next.Spec.Names.Kind)
	}
	for _, stored := range current.Status.StoredVersions {
		if crddiff.Version(next, stored) != nil {
			continue
		}
		advice := fmt.Sprintf("run `graft migrate %s` first", current.Name)
		if stored == crddiff.StorageVersion(current) {
			advice = fmt.Sprintf("keep it in graft.yaml until another is the storage version "+
				"and `graft migrate %s` has run", current.Name)
		}
		return false, fmt.Errorf("objects may be stored as %s, which this release drops; %s; "+
			"for an older provider, start from the newer release's files and run `graft upgrade --downgrade`", stored, advice)
	}
	if !ours {
		return true, in.permitTakeOver(ctx, current, next)
	}
	if in.DropStatus {
		current = withoutStatus(current)
	}
	if loss := migrate.FindLoss(ctx, in.objects, current, next); loss != nil {
		return false, fmt.Errorf("%w; go back to the release that installed it, and change the provider or module "+
			"with `graft upgrade`, which keeps the released versions (for an older provider, add --downgrade)", loss)
	}
	return true, nil
}

// permitTakeOver lets fields of the status go: another controller wrote them, and graft writes the status anew.
func (in *installer) permitTakeOver(ctx context.Context, current, next *crddiff.CRD) error {
	if loss := migrate.FindLoss(ctx, in.objects, withoutStatus(current), next); loss != nil {
		return fmt.Errorf("%w; remove the field from the objects, "+
			"or use the provider's version that the CRD was made for", loss)
	}
	return nil
}

func withoutStatus(current *crddiff.CRD) *crddiff.CRD {
	current = current.DeepCopy()
	for _, v := range current.Spec.Versions {
		if v.Schema != nil && v.Schema.OpenAPIV3Schema != nil {
			delete(v.Schema.OpenAPIV3Schema.Properties, "status")
		}
	}
	return current
}
