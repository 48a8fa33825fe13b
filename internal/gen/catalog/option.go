package catalog

import (
	"slices"

	"github.com/graft-k8s/graft/internal/gen/marker"
)

// Options returns the command line's words: generators, paths and output rules.
func Options() []*marker.Definition {
	return slices.Concat(Generators(), category("Input", nil,
		define("paths", 0, "The packages to read: folders that start with . or /, or import paths. /... adds those below. It may be repeated; the default is the current folder.", value(marker.Strings)),
	), OutputRules("output:"))
}

// Generators returns the options that turn a generator on.
func Generators() []*marker.Definition {
	header := optional("headerFile", marker.String, "A file whose text starts each output.")
	year := optional("year", marker.String, "Replaces YEAR in the header.")
	maxDescLen := optional("maxDescLen", marker.Int, "Cuts descriptions to about this many bytes; 0 drops them.")
	embedded := optional("generateEmbeddedObjectMeta", marker.Bool, "Lists name, namespace, labels, annotations and finalizers in each nested ObjectMeta, which is otherwise emptied.")
	omitVersion := optional("omitToolVersion", marker.Bool, "Has no effect: graft-gen never writes its version.")
	return category("Generators", nil,
		define(CRD, 0, "Writes a CustomResourceDefinition for each kind.", header, year, maxDescLen, embedded,
			optional("allowDangerousTypes", marker.Bool, "Allows floating-point fields."),
			optional("ignoreUnexportedFields", marker.Bool, "Drops unexported fields also from types that marshal themselves."),
			optional("crdVersions", marker.Strings, "Only v1 exists."),
			optional("deprecatedV1beta1CompatibilityPreserveUnknownFields", marker.Bool, "Writes spec.preserveUnknownFields, to reset it on a CRD first made as v1beta1."),
			omitVersion),
		define(Object, 0, "Writes DeepCopy methods to zz_generated.deepcopy.go.", header, year),
		define(Conversion, 0, "Writes the conversions between each kind's versions to zz_generated.convert.go, and a test.", header, year,
			optional("convertible", marker.Bool, "false leaves out Hub, ConvertTo and ConvertFrom, so that the code does not import controller-runtime.")),
		define(Webhook, 0, "Writes the admission webhook configurations to manifests.yaml.", header, year),
		define(RBAC, 0, "Writes roles.", required("roleName", marker.String, "The name of the roles."),
			optional("fileName", marker.String, "The file; role.yaml by default."), header, year),
		define(ApplyConfiguration, 0, "Writes Go builders for server-side apply, beside each package that asks for them.", header, year,
			optional("externalApplyConfigurations", marker.Strings, "Builders that exist already, each as package.Type@builder-package."),
			omitVersion),
		define(Docs, 0, "Writes an API reference in Markdown: a page for each kind, and an index.",
			optional("title", marker.String, "The project's name, for the index's heading."), maxDescLen, embedded),
		define(SchemaPatch, 0, "Replaces the schemas in existing CRDs, and keeps the rest.",
			required("manifests", marker.String, "The folder of the CRDs' .yaml files."), maxDescLen, embedded),
	)
}

// OutputRules returns the output rules under a prefix: "output:" for all generators, or "output:crd:" for one.
func OutputRules(prefix string) []*marker.Definition {
	return category("Output rules (output:GENERATOR:RULE applies to one generator)", nil,
		define(prefix+"artifacts", 0, "Writes manifests to one folder and Go code to its package. The default is this rule with config/GENERATOR.",
			required("config", marker.String, "The folder for manifests."),
			optional("code", marker.String, "A folder for Go code, in place of its package.")),
		define(prefix+"dir", 0, "Writes all files to one folder.", value(marker.String)),
		define(prefix+"stdout", 0, "Prints all files, one after another."),
		define(prefix+"none", 0, "Checks the input and writes nothing."),
	)
}
