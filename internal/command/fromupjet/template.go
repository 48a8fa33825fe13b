package fromupjet

import (
	"slices"
	"strconv"
	"strings"

	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/command/fromupjet/checkout"
	"github.com/graft-k8s/graft/internal/command/fromupjet/symbolic"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
)

const externalNameAction = "{{ .external_name }}"

// template writes an ID as graft.yaml does. It fails if the ID is not known, or needs a value that graft does not have.
func (d *deriver) template(k *upjetKind, id []checkout.IDPart) (template string, ok bool) {
	for _, part := range id {
		if part.Symbol == "" {
			template += part.Literal
			continue
		}
		_, filter, filtered := strings.Cut(part.Symbol, "|")
		operands := d.operands(k, part.Part)
		if len(operands) == 0 {
			return "", false
		}
		for _, operand := range d.operands(k, part.Default) {
			if !slices.Contains(operands, operand) {
				operands = append(operands, operand)
			}
		}
		if len(operands) > 1 {
			operands = slices.Insert(operands, 0, "or")
		}
		if filtered {
			operands = append(operands, "|", filter)
		}
		template += "{{ " + strings.Join(operands, " ") + " }}"
	}
	return template, template != ""
}

// operands returns where graft finds a value, in the order to look.
func (d *deriver) operands(k *upjetKind, part symbolic.Part) (operands []string) {
	symbol, _, _ := strings.Cut(part.Symbol, "|")
	fact, isMetadata := strings.CutPrefix(symbol, "setup.client_metadata.")
	switch data := dialect.AccountSources[fact]; {
	case part.Literal != "":
		return []string{strconv.Quote(part.Literal)}
	case symbol == "external_name":
		return []string{".external_name"}
	case isMetadata && slices.Contains(d.schema.DataSourceNames(), data.DataSource):
		return []string{".data." + data.DataSource + "." + data.Attribute}
	}
	path, isParameter := strings.CutPrefix(symbol, "parameters.")
	path, isSetting := strings.CutPrefix(path, "setup.configuration.")
	own, shared := input(k.plain.Tree(), path), input(d.providerTree, path)
	if own != nil && (isParameter || isSetting) {
		operands = append(operands, ".parameters."+terraformPath(k.plain.Tree(), path))
	}
	// The provider's project or region is the default for the resource's own, whichever of the two Upjet looks at.
	inherits := own != nil && !own.Required && slices.Contains(dialect.InheritedAttributes, path)
	if shared != nil && (isSetting || isParameter && inherits) {
		operands = append(operands, ".setup.configuration."+path)
	}
	return operands
}

// input returns the top-level field that a path starts with, if the path leads to a value that is no secret.
func input(t *fieldtree.Type, path string) *fieldtree.Field {
	name, _, _ := strings.Cut(path, ".")
	if f := t.Field(name); f != nil && f.Input && !f.Sensitive && terraformPath(t, path) != "" {
		return f
	}
	return nil
}
