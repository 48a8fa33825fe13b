package module

import (
	"regexp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/graft-k8s/graft/internal/terraform/expression"
)

// BuiltIn is the source of the provider of terraform_data, which is part of graft.
const BuiltIn = "terraform.io/builtin/terraform"

// ProviderName is what a module calls a provider configuration.
type ProviderName struct{ Name, Alias string }

// String returns such as aws or aws.west.
func (p ProviderName) String() string { return strings.TrimSuffix(p.Name+"."+p.Alias, ".") }

// Requirement is what a module says of one provider.
type Requirement struct {
	// Source is in lower case, and has a host only if that is not a public registry's: hashicorp/aws.
	Source  string
	Version string
	// Aliases are the further configurations that the module expects from its caller.
	Aliases []string
}

// Source returns the source of the provider that has a local name in the module.
func (m *Module) Source(name string) string {
	if r := m.Requirements[name]; r != nil && r.Source != "" {
		return r.Source
	}
	if name == "terraform" {
		return BuiltIn
	}
	return "hashicorp/" + name
}

var sourceForm = regexp.MustCompile(`^([^/\s]+/)?([a-z0-9_-]+/)?[a-z0-9-]+$`)

func normalSource(source string) string {
	source = strings.ToLower(source)
	for _, host := range []string{"registry.terraform.io/", "registry.opentofu.org/"} {
		source = strings.TrimPrefix(source, host)
	}
	if !strings.Contains(source, "/") {
		return "hashicorp/" + source
	}
	return source
}

// FullSource returns a provider's source with its namespace and host, as providers are told of each other.
func FullSource(source string) string {
	if source = normalSource(source); strings.Count(source, "/") == 1 {
		return "registry.terraform.io/" + source
	}
	return source
}

func (d *decoder) providerName(e hcl.Expression) ProviderName {
	t, diags := hcl.AbsTraversalForExpr(unquoted(e))
	if diags.HasErrors() || len(t) > 2 || nameAt(t, len(t)-1) == "" {
		d.errs.Errorf(expression.Position(e.Range()),
			"a provider must be named as aws or aws.alias; graft does not support for_each on providers")
	}
	return ProviderName{nameAt(t, 0), nameAt(t, 1)}
}

// settings reads a terraform block. graft is neither Terraform nor OpenTofu, so required_version says nothing of it,
// and provider_meta only tells a provider's makers which module is in use.
func (d *decoder) settings(b *block) {
	b.take("required_version")
	b.take("language")
	b.takeBlocks("provider_meta")
	if d.Root {
		b.takeBlocks("backend")
		b.takeBlocks("cloud")
		b.takeBlocks("encryption")
	}
	for _, requirements := range b.takeBlocks("required_providers") {
		for _, a := range requirements.arguments {
			declare(d, d.module.Requirements, a.name, a.pos, d.requirement(a))
		}
	}
}

func (d *decoder) requirement(a *argument) *Requirement {
	pairs, diags := hcl.ExprMap(a.expr)
	if diags.HasErrors() {
		return &Requirement{Version: d.text(a)}
	}
	b := &block{kind: "required_providers", body: &body{}}
	for _, pair := range pairs {
		if key, _ := pair.Key.Value(nil); key.Type() == cty.String && key.IsKnown() && !key.IsNull() {
			b.arguments = append(b.arguments, &argument{key.AsString(), pair.Value, a.pos, a.inJSON})
		}
	}
	r := &Requirement{Version: d.text(b.take("version"))}
	if source := d.text(b.take("source")); source != "" {
		if r.Source = normalSource(source); !sourceForm.MatchString(r.Source) {
			d.errs.Errorf(a.pos, "%q is not the source of a provider", source)
		}
	}
	for _, item := range d.list(b.take("configuration_aliases")) {
		r.Aliases = append(r.Aliases, d.providerName(item).Alias)
	}
	d.finish(b)
	return r
}

// providerBlock accepts a block that only declares a name. Providers are configured in the cluster.
func (d *decoder) providerBlock(b *block) {
	d.text(b.take("alias"))
	b.take("version")
	if !d.Root && len(b.arguments)+len(b.blocks) > 0 {
		d.errs.Errorf(b.pos, "graft does not support a provider block with settings in a module; "+
			"remove it, and give the settings in a ProviderConfig")
	}
	b.body = &body{}
}
