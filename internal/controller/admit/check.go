package admit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/api/managed"
	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/plugin"
	"github.com/graft-k8s/graft/internal/terraform/redact"
)

// check gathers what is said about one object.
type check struct {
	kind   *kind.Kind
	object *managed.Object
	// trustedConfig names the object's configuration if the API server sent the request and the namespace may use it.
	trustedConfig string

	faults   field.ErrorList
	warnings admission.Warnings
}

// warnf makes one line, as the API server drops a warning with a control character.
func (c *check) warnf(format string, args ...any) {
	c.warnings = append(c.warnings, strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " "))
}

func (c *check) fault(path, message string) {
	c.faults = append(c.faults, &field.Error{Type: field.ErrorTypeInvalid, Field: path, BadValue: field.OmitValueType{}, Detail: message})
}

func (c *check) refusal() error {
	if len(c.faults) == 0 {
		return nil
	}
	return apierrors.NewInvalid(schema.GroupKind{Group: c.kind.Group, Kind: c.kind.Kind}, c.object.Name, c.faults)
}

// noteUnsent warns whoever writes an older version of the values that the provider no longer takes.
func (c *check) noteUnsent(version string) {
	if slices.ContainsFunc(c.kind.Versions, func(v *kind.Version) bool { return v.Name == version && !v.Current }) {
		for _, path := range conversion.KeptFields(c.object.Annotations[conversion.Annotation]) {
			c.warnf("%s has no matching field in %s, so it is kept but not sent to the provider",
				path, c.kind.Reconcile.Name)
		}
	}
}

// noteError takes the errors of decoding, which hold no values.
func (c *check) noteError(err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			c.noteError(inner)
		}
		return
	}
	if list, ok := errors.AsType[diag.List](err); ok {
		for _, d := range list.Sorted() {
			c.noteError(d)
		}
		return
	}
	if d, ok := errors.AsType[diag.Diagnostic](err); ok && d.Path != "" {
		c.fault(d.Path, diag.Diagnostic{Message: d.Message, Suggestion: d.Suggestion}.Error())
		return
	}
	c.fault("spec", err.Error())
}

func (c *check) noteDiagnostics(config cty.Value, diagnostics plugin.Diagnostics) {
	if len(diagnostics) == 0 {
		return
	}
	secrets := c.secrets(config)
	for _, d := range diagnostics {
		if path, message := c.path(d.Path), secrets.Text(d.Message()); d.Warning {
			c.warnf("%s: %s", path, message)
		} else {
			c.fault(path, message)
		}
	}
}

// secrets holds the sensitive values that are written in the object. Answers end up in audit logs.
func (c *check) secrets(config cty.Value) *redact.Set {
	screen := redact.NewScreen(c.kind.SensitivePaths, nil)
	screen.Learn(config)
	return &screen.Secrets
}

func (c *check) path(p cty.Path) string {
	return strings.TrimSuffix("spec.forProvider."+c.kind.Reconcile.FieldPath(p), ".")
}
