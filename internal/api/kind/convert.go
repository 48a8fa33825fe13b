package kind

import (
	"context"

	"github.com/graft-k8s/graft/conversion"
	"github.com/graft-k8s/graft/internal/api/fieldtree"
	"github.com/graft-k8s/graft/internal/crd"
	"github.com/graft-k8s/graft/internal/parallel"
)

// ProviderAnnotation holds the provider's name on those of graft's cluster-wide objects that belong to no one type.
const ProviderAnnotation = "graft.dev/provider"

// Convertible is a kind of either sort that has several versions.
type Convertible struct {
	Group, Kind, Plural string
	// TerraformName is empty for a provider configuration.
	TerraformName string
	// Describe builds the field trees, which is slow for a large kind.
	Describe func() conversion.Kind
}

// Convertibles returns the kinds that need a conversion webhook.
func (a *API) Convertibles() []Convertible {
	var all []Convertible
	for _, k := range a.Kinds {
		if len(k.Versions) > 1 {
			all = append(all, k.Convertible())
		}
	}
	for _, c := range a.Configs {
		if len(c.Versions) > 1 {
			all = append(all, c.Convertible())
		}
	}
	return all
}

// Convertible describes the kind's versions.
func (k *Kind) Convertible() Convertible {
	return Convertible{k.Group, k.Kind, k.Plural, k.TerraformName, k.describe}
}

func (k *Kind) describe() conversion.Kind {
	c := conversion.Kind{Group: k.Group, Kind: k.Kind, Storage: k.Storage.Name, Custom: k.Settings.Conversions}
	for _, v := range k.Versions {
		spec, status := v.shape(fieldtree.InSpec), v.shape(fieldtree.InStatus)
		if k.Module != nil {
			// All versions have the same outputs, and a variable's new name is not that of its namesake among them.
			status = &conversion.Shape{Type: conversion.Map, Elem: &conversion.Shape{Type: conversion.Any}}
		}
		c.Versions = append(c.Versions, conversion.Version{
			Name:         v.Name,
			Moves:        v.Moves,
			ForProvider:  spec,
			InitProvider: spec,
			AtProvider:   status,
		})
	}
	return c
}

// Convertible describes the configuration's versions.
func (c *ConfigKind) Convertible() Convertible {
	return Convertible{c.Group, c.Kind, c.Plural, "", c.describe}
}

func (c *ConfigKind) describe() conversion.Kind {
	k := conversion.Kind{Group: c.Group, Kind: c.Kind, Storage: c.Version}
	for _, v := range c.Versions {
		k.Versions = append(k.Versions, conversion.Version{
			Name:   v.Name,
			Moves:  v.Moves,
			Config: v.shape(fieldtree.InSpec),
		})
	}
	return k
}

// CheckRoundTrips runs conversion.Converter's check on every kind that has several versions.
func (a *API) CheckRoundTrips(ctx context.Context, seed uint64, n int) error {
	return parallel.Each(ctx, a.Convertibles(), func(k Convertible) error {
		converter, err := conversion.NewConverter(k.Describe())
		if err != nil {
			return err
		}
		return converter.CheckRoundTrips(seed, n)
	}, parallel.Progress("checking round trips"))
}

// ServiceName is the default name of the Service in front of the provider's webhooks.
func (a *API) ServiceName() string { return serviceName(a.Name) }

// ConversionPath is where the provider's conversion webhook is served.
func (a *API) ConversionPath() string { return conversionPath(a.Name) }

func serviceName(provider string) string    { return "graft-" + provider }
func conversionPath(provider string) string { return "/convert/" + provider }

// defaultConversion is nil for one version. Otherwise it holds until a running graft puts in its own address:
// with no webhook at all, the API server would relabel objects without converting them, and prune what differs.
func defaultConversion(provider string, versions []*Version) *crd.Conversion {
	if len(versions) < 2 {
		return nil
	}
	service := &crd.Service{
		Namespace: "graft-system",
		Name:      serviceName(provider),
		Path:      conversionPath(provider),
		Port:      443,
	}
	return &crd.Conversion{
		Strategy: "Webhook",
		Webhook: &crd.WebhookConversion{
			ClientConfig:             &crd.ClientConfig{Service: service},
			ConversionReviewVersions: []string{"v1"},
		},
	}
}
