// Package catalog defines every marker and command-line option of graft-gen. Help and docs/reference/markers.md are made from it.
package catalog

//go:generate go run ./reference ../../../docs/reference/markers.md

import (
	"slices"
	"sync"

	"github.com/graft-k8s/graft/internal/gen/marker"
)

// The generators' names.
const (
	CRD                = "crd"
	Object             = "object"
	Webhook            = "webhook"
	RBAC               = "rbac"
	SchemaPatch        = "schemapatch"
	ApplyConfiguration = "applyconfiguration"
	Docs               = "docs"
	Conversion         = "conversion"
)

// Markers returns the markers that any of the generators reads, or all if none is named.
func Markers(generators ...string) []*marker.Definition { return readBy(all(), generators) }

func readBy(definitions []*marker.Definition, generators []string) []*marker.Definition {
	return slices.DeleteFunc(slices.Clone(definitions), func(d *marker.Definition) bool {
		return len(generators) > 0 && !slices.ContainsFunc(d.Generators, func(g string) bool { return slices.Contains(generators, g) })
	})
}

var all = sync.OnceValue(func() []*marker.Definition {
	return slices.Concat(kindMarkers(), fieldMarkers(), validationMarkers(), topologyMarkers(), codeMarkers(),
		conversionMarkers(), webhookMarkers(), rbacMarkers())
})

// schemaGenerators are those that build schemas.
var schemaGenerators = []string{CRD, SchemaPatch, ApplyConfiguration, Docs}

const typeOrField = marker.Type | marker.Field

func category(name string, generators []string, definitions ...*marker.Definition) []*marker.Definition {
	for _, d := range definitions {
		d.Category, d.Generators = name, generators
	}
	return definitions
}

func define(name string, targets marker.Target, help string, args ...marker.Arg) *marker.Definition {
	return &marker.Definition{Name: name, Targets: targets, Help: help, Args: args}
}

func value(syntax marker.Syntax) marker.Arg { return marker.Arg{Syntax: syntax} }

func required(name string, syntax marker.Syntax, help string) marker.Arg {
	return marker.Arg{Name: name, Syntax: syntax, Help: help}
}

func optional(name string, syntax marker.Syntax, help string) marker.Arg {
	return marker.Arg{Name: name, Syntax: syntax, Help: help, Optional: true}
}
