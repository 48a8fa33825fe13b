// Package example writes a manifest for each kind, which the API server accepts and a user can start from.
package example

import (
	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/yamlnode"
)

// name is that of every example, and so of everything that an example refers to.
const name = "example"

// Version returns the version that examples use: the last one that is served and, if possible, not deprecated.
func Version(k *kind.Kind) *kind.Version {
	best := k.Storage
	for _, v := range k.Versions {
		if v.Served && (!v.Deprecated || best.Deprecated || !best.Served) {
			best = v
		}
	}
	return best
}

// Managed returns a manifest with the kind's required fields. The sample, an object of Terraform names or a null,
// gives further fields and better values; whatever in it does not fit the kind is left out.
func Managed(k *kind.Kind, sample cty.Value) ([]byte, error) {
	v := Version(k)
	w := writer{embedded: v.Embedded, namespaced: k.Namespaced}
	spec := mapping("forProvider", w.object(v.Tree(), sample, 0))
	manifest, err := document(k.Group+"/"+v.Name, k.Kind, name, k.Namespaced, spec)
	return append(manifest, specFooter...), err
}

// specFooter ends the spec.
const specFooter = `  # Any field can come from other objects instead, and any object can come first:
  # valuesFrom:
  #   - {field: FIELD, expression: TYPE.NAME.ATTRIBUTE}
  # dependsOn: [TYPE.NAME]
`

// Config returns the configuration that objects use when they name none.
func Config(c *kind.ConfigKind) ([]byte, error) {
	v := c.Versions[len(c.Versions)-1]
	w := writer{embedded: v.Embedded, namespaced: c.Namespaced}
	spec := mapping("config", w.object(v.Tree(), noSample, 0))
	if c.Shared() {
		add(spec, "namespaces", sequence(yamlnode.Text("default")))
	}
	return document(c.Group+"/"+c.Version, c.Kind, "default", c.Namespaced, spec)
}

func document(apiVersion, kindName, name string, namespaced bool, spec *yaml.Node) ([]byte, error) {
	metadata := mapping("name", yamlnode.Text(name))
	if namespaced {
		add(metadata, "namespace", yamlnode.Text("default"))
	}
	root := mapping("apiVersion", yamlnode.Text(apiVersion))
	add(root, "kind", yamlnode.Text(kindName))
	add(root, "metadata", metadata)
	add(root, "spec", spec)
	return yamlnode.Marshal(root)
}

func mapping(key string, value *yaml.Node) *yaml.Node {
	m := &yaml.Node{Kind: yaml.MappingNode}
	add(m, key, value)
	return m
}

func add(m *yaml.Node, key string, value *yaml.Node) {
	m.Content = append(m.Content, yamlnode.Text(key), value)
}

func sequence(items ...*yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.SequenceNode, Content: items}
}

func plain(s string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: s} }
