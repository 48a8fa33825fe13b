package checkout

import (
	"maps"
	"strings"

	"github.com/graft-k8s/graft/internal/command/fromupjet/symbolic"
)

// This file states what the functions of Upjet and crossplane-runtime mean, as a checkout does not hold their source.

type value = symbolic.Value

// The symbols that the provider's functions are called with.
const (
	objectSymbol       = "object"
	stateSymbol        = "state"
	externalNameSymbol = "external_name"
	parametersSymbol   = "parameters"
	setupSymbol        = "setup"
)

// trimmed stands in a symbol between the path of an object's field and the prefix that is taken off it.
const trimmed = "|"

// The fields of Upjet's ExternalName.
const (
	setArgument      = "SetIdentifierArgumentFn"
	getID            = "GetIDFn"
	getExternalName  = "GetExternalNameFn"
	providerAssigned = "DisableNameInitializer"
)

func defineUpjet(m *symbolic.Module) {
	defineExtractors(m)
	defineExternalNames(m)
	for name, key := range map[string]symbolic.Text{
		"Endpoint": "endpoint", "Port": "port", "User": "username", "Password": "password",
		"Kubeconfig": "kubeconfig", "Token": "token",
	} {
		m.Foreign["common.ResourceCredentialsSecret"+name+"Key"] = key
		m.Foreign["core.CredentialsSecret"+name+"Key"] = key
	}
	// graft adds a prefix only to a name that lacks it, so that is the case to follow.
	hasPrefix, trimPrefix := m.Foreign["strings.HasPrefix"], m.Foreign["strings.TrimPrefix"]
	m.Foreign["strings.HasPrefix"] = symbolic.Builtin(func(args []value) []value {
		if path, _ := symbolic.Path(symbolic.At(args, 0)); path == externalNameSymbol {
			return []value{symbolic.Bool(false)}
		}
		return m.Call(hasPrefix, args...)
	})
	m.Foreign["strings.TrimPrefix"] = symbolic.Builtin(func(args []value) []value {
		path, _ := symbolic.Path(symbolic.At(args, 0))
		prefix, ok := symbolic.Literal(symbolic.At(args, 1))
		if ok && strings.HasPrefix(path, objectSymbol+".") && !strings.Contains(path, trimmed) {
			return []value{symbolic.Symbol(path + trimmed + prefix)}
		}
		return m.Call(trimPrefix, args...)
	})
}

// succeeding makes a function that returns a value and no error.
func succeeding(f func(args []value) value) symbolic.Builtin {
	return func(args []value) []value { return []value{f(args), symbolic.Nil{}} }
}

func constant(v value) symbolic.Builtin { return succeeding(func([]value) value { return v }) }

var indexes = strings.NewReplacer("[", ".", "]", "")

func defineExtractors(m *symbolic.Module) {
	part := func(of, path value) value {
		text, ok := symbolic.Literal(path)
		if !ok {
			return nil
		}
		v, _ := m.Index(of, symbolic.Text(indexes.Replace(text)))
		return v
	}
	getter := func(path string) symbolic.Builtin {
		return succeeding(func(args []value) value { return part(symbolic.At(args, 0), symbolic.Text(path)) })
	}
	first := succeeding(func(args []value) value { return symbolic.At(args, 0) })
	byPath := succeeding(func(args []value) value { return part(symbolic.At(args, 0), symbolic.At(args, 1)) })
	externalName := constant(symbolic.Symbol(externalNameSymbol))
	maps.Copy(m.Foreign, map[string]value{
		"fieldpath.Pave": first, "fieldpath.PaveObject": first,
		".GetString": byPath, ".GetValue": byPath,
		".GetID":                     getter("status.atProvider.id"),
		".GetObservation":            getter("status.atProvider"),
		".GetParameters":             getter("spec.forProvider"),
		"meta.GetExternalName":       externalName,
		"reference.ExternalName":     constant(externalName),
		"resource.ExtractResourceID": constant(getter("status.atProvider.id")),
		"resource.ExtractParamPath": symbolic.Func(func(args []value) value {
			if path, ok := symbolic.Literal(symbolic.At(args, 0)); ok {
				return getter("status.atProvider." + path)
			}
			return nil
		}),
	})
}

func defineExternalNames(m *symbolic.Module) {
	nameAsID := succeeding(func(args []value) value { return symbolic.At(args, 1) })
	attribute := func(name value) symbolic.Builtin {
		return succeeding(func(args []value) value {
			v, _ := m.Index(symbolic.At(args, 0), name)
			return v
		})
	}
	idAsName := attribute(symbolic.Text("id"))
	named := func(argument value) *symbolic.Record {
		return &symbolic.Record{Copied: true, Fields: map[string]value{
			setArgument: filling(argument), getID: nameAsID, getExternalName: idAsName,
			providerAssigned: symbolic.Bool(false),
		}}
	}
	assigned := func() *symbolic.Record {
		e := named(symbolic.Text(""))
		e.Fields[providerAssigned] = symbolic.Bool(true)
		return e
	}
	maps.Copy(m.Foreign, map[string]value{
		"config.ExternalNameAsID":         nameAsID,
		"config.IDAsExternalName":         idAsName,
		"config.NopSetIdentifierArgument": filling(symbolic.Text("")),
		"config.NameAsIdentifier":         named(symbolic.Text("name")),
		"config.IdentifierFromProvider":   assigned(),
		"config.ParameterAsIdentifier": symbolic.Func(func(args []value) value {
			return named(symbolic.At(args, 0))
		}),
		"config.TemplatedStringAsIdentifier": symbolic.Func(func(args []value) value {
			e := named(symbolic.At(args, 0))
			template, _ := symbolic.Literal(symbolic.At(args, 1))
			e.Fields[getID] = succeeding(func([]value) value { return render(template, m.Absent) })
			if strings.Contains(template, "."+externalNameSymbol) {
				// The name is some part of the ID.
				e.Fields[getExternalName] = nil
			}
			return e
		}),
		"config.FrameworkResourceWithComputedIdentifier": symbolic.Func(func(args []value) value {
			e := assigned()
			e.Fields[getExternalName] = attribute(symbolic.At(args, 0))
			return e
		}),
		"config.NewExternalNameFrom":          symbolic.Func(func(args []value) value { return deriveFrom(m, args) }),
		"config.WithGetIDFn":                  replacing(getID),
		"config.WithGetExternalNameFn":        replacing(getExternalName),
		"config.WithSetIdentifierArgumentsFn": replacing(setArgument),
	})
}

// filling returns a SetIdentifierArgumentFn that puts the name in that argument, if there is one.
func filling(argument value) value {
	name, ok := symbolic.Literal(argument)
	if !ok {
		return nil
	}
	return symbolic.Builtin(func(args []value) []value {
		if base, ok := symbolic.At(args, 0).(*symbolic.Record); ok && name != "" {
			base.Fields[name] = symbolic.At(args, 1)
		}
		return nil
	})
}

// replacing returns an option of NewExternalNameFrom, as the field that it replaces and the new function.
func replacing(field string) symbolic.Builtin {
	return symbolic.Func(func(args []value) value { return symbolic.List{symbolic.Text(field), symbolic.At(args, 0)} })
}

// deriveFrom is NewExternalNameFrom, whose new functions take the parent's as their first argument.
func deriveFrom(m *symbolic.Module, args []value) value {
	e, ok := symbolic.Copy(symbolic.At(args, 0)).(*symbolic.Record)
	if !ok {
		return nil
	}
	for _, option := range args[1:] {
		pair, _ := option.(symbolic.List)
		field, ok := symbolic.Literal(symbolic.At(pair, 0))
		if !ok {
			return nil
		}
		parent := e.Fields[field]
		e.Fields[field] = symbolic.Builtin(func(args []value) []value {
			return m.Call(symbolic.At(pair, 1), append([]value{parent}, args...)...)
		})
	}
	return e
}
