package pack

import (
	"context"
	"fmt"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/yaml"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/controller/admit"
	"github.com/graft-k8s/graft/internal/controller/register"
	"github.com/graft-k8s/graft/internal/crd"
	"github.com/graft-k8s/graft/internal/parallel"
)

// maxPackageYAML is as much as Crossplane reads of a package.
const maxPackageYAML = 200 << 20

// Crossplane finds a package's layer by an annotation, which its CLI restores from a label when it pushes a file.
const (
	xpkgAnnotation = "io.crossplane.xpkg"
	xpkgBase       = "base"
)

// packageImages adds what Crossplane reads to the image of each architecture.
func (b *builder) packageImages(ctx context.Context, runtimes []v1.Image, p part) ([]v1.Image, error) {
	stream, err := b.packageYAML(p)
	if err != nil {
		return nil, err
	}
	layer, err := newLayer(ctx, b.set.scratch, files{"/package.yaml": text(stream)})
	if err != nil {
		return nil, err
	}
	digest, err := layer.Digest()
	if err != nil {
		return nil, err
	}
	annotated := mutate.Addendum{Layer: layer, Annotations: map[string]string{xpkgAnnotation: xpkgBase}}
	return parallel.Map(ctx, runtimes, func(runtime v1.Image) (v1.Image, error) {
		image, err := mutate.Append(runtime, annotated)
		if err != nil {
			return nil, err
		}
		return editConfig(image, func(file *v1.ConfigFile) {
			file.Config.Entrypoint = append(file.Config.Entrypoint, p.arguments...)
			file.Config.Labels = map[string]string{xpkgAnnotation + ":" + digest.String(): xpkgBase, titleLabel: p.name}
		})
	}, parallel.Workers(1))
}

type providerMeta struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name        string            `json:"name"`
		Labels      map[string]string `json:"labels,omitempty"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		Capabilities []string     `json:"capabilities"`
		Crossplane   constraint   `json:"crossplane"`
		DependsOn    []constraint `json:"dependsOn,omitempty"`
	} `json:"spec"`
}

type constraint struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind,omitempty"`
	Package    string `json:"package,omitempty"`
	Version    string `json:"version"`
}

func (b *builder) meta(p part) *providerMeta {
	m := &providerMeta{APIVersion: "meta.pkg.crossplane.io/v1", Kind: "Provider"}
	m.Metadata.Name = p.name
	m.Metadata.Annotations = map[string]string{
		"meta.crossplane.io/description": "The " + providerNames(b.projects) + " provider, served by graft.",
	}
	// Before 2.0, Crossplane does not tell a provider that it runs it, nor lets it watch CRDs.
	m.Spec.Capabilities, m.Spec.Crossplane.Version = []string{"safe-start"}, ">=v2.0.0-0"
	if b.PerGroup {
		// The members of a family may read each other's objects, as references need.
		m.Metadata.Labels = map[string]string{"pkg.crossplane.io/provider-family": "provider-family-" + providerNames(b.projects)}
	}
	if p.group == "" {
		return m
	}
	version := ">=" + b.Tag.TagStr()
	if !isVersioned(b.Tag) {
		version = b.set.Packages[0].Digest.String()
	}
	m.Spec.DependsOn = []constraint{
		{APIVersion: "pkg.crossplane.io/v1", Kind: "Provider", Package: b.Tag.Context().Name(), Version: version},
	}
	return m
}

// packageYAML returns the package's description, CRDs and webhook configuration.
// Crossplane points the webhooks at the Service that it makes.
func (b *builder) packageYAML(p part) ([]byte, error) {
	stream, err := yaml.Marshal(b.meta(p))
	if err != nil {
		return nil, err
	}
	var definitions []func() (*crd.CRD, error)
	var admission *admissionv1.ValidatingWebhookConfiguration
	for _, project := range b.projects {
		api := project.API
		for _, c := range api.Configs {
			if p.group == "" {
				definitions = append(definitions, c.CRD)
			}
		}
		kinds := p.kinds[api]
		for _, k := range kinds {
			definitions = append(definitions, k.CRD)
		}
		if len(kinds) > 0 {
			admission = withWebhook(admission, p.name, api, kinds)
		}
	}
	for _, build := range definitions {
		c, err := build()
		if err != nil {
			return nil, err
		}
		if stream = c.AppendYAML(stream); len(stream) > maxPackageYAML {
			return nil, fmt.Errorf("the CRDs are over Crossplane's limit of %d MiB for a package; pass --per-group",
				maxPackageYAML>>20)
		}
	}
	if admission == nil {
		return stream, nil
	}
	document, err := yaml.Marshal(admission)
	return append(append(stream, "---\n"...), document...), err
}

// withWebhook adds a provider's webhook to a configuration, which may be nil. Crossplane takes one for each package.
func withWebhook(
	all *admissionv1.ValidatingWebhookConfiguration, name string, api *kind.API, kinds []*kind.Kind,
) *admissionv1.ValidatingWebhookConfiguration {
	client := register.Endpoint{Namespace: CrossplaneNamespace, Service: name}.ClientConfig(admit.Path(api), nil)
	own := admit.Configuration(name, api, kinds, client)
	if all != nil {
		own.Webhooks = append(all.Webhooks, own.Webhooks...)
	}
	return own
}

// CrossplaneNamespace is where Crossplane is usually installed.
const CrossplaneNamespace = "crossplane-system"
