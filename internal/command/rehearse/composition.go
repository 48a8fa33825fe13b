package rehearse

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

const forProvider = "spec.forProvider."

// readsSpec matches the usual ways in which a template or a program reads under an object's spec.forProvider.
var readsSpec = regexp.MustCompile(`spec\W{1,4}forProvider["'\]?]*[ .\[]+["']?\w`)

// checkComposition finds where a Composition reads from an object's spec what only Upjet would have written there:
// the value of a reference, or a default. groups are those of the provider's kinds.
func checkComposition(c *unstructured.Unstructured, groups sets.Set[string]) (found []string) {
	for _, step := range objects(c.Object, "spec", "pipeline") {
		where := fmt.Sprintf("%s, step %s", nameOf(c), text(step, "step"))
		resources := objects(step, "input", "resources")
		for _, r := range resources {
			group, _, _ := strings.Cut(text(r, "base", "apiVersion"), "/")
			if !groups.Has(group) {
				continue
			}
			for _, path := range unsetReads(r, objects(step, "input", "patchSets")) {
				found = append(found, fmt.Sprintf("%s, resource %s: nothing sets %s; read status.atProvider.%s",
					where, text(r, "name"), path, strings.TrimPrefix(path, forProvider)))
			}
		}
		if len(resources) > 0 {
			continue
		}
		for _, line := range linesReadingSpec(step["input"]) {
			found = append(found, fmt.Sprintf("%s: check that the Composition itself sets what this reads: %s", where, line))
		}
	}
	if !mentionsGroup(c, groups) {
		return nil
	}
	return found
}

// unsetReads returns the paths under spec.forProvider that a resource of function-patch-and-transform reads, and that
// neither its base nor a patch sets.
func unsetReads(resource map[string]any, patchSets []map[string]any) []string {
	var reads, writes []string
	for _, patch := range patchesOf(resource, patchSets) {
		switch from := text(patch, "fromFieldPath"); text(patch, "type") {
		case "ToCompositeFieldPath", "ToEnvironmentFieldPath":
			reads = append(reads, from)
		case "CombineToComposite", "CombineToEnvironment":
			for _, variable := range objects(patch, "combine", "variables") {
				reads = append(reads, text(variable, "fromFieldPath"))
			}
		default:
			writes = append(writes, cmp.Or(text(patch, "toFieldPath"), from))
		}
	}
	for _, other := range slices.Concat(objects(resource, "connectionDetails"), objects(resource, "readinessChecks")) {
		reads = append(reads, text(other, "fromFieldPath"), text(other, "fieldPath"))
	}
	base, _ := resource["base"].(map[string]any)
	return slices.DeleteFunc(sets.List(sets.New(reads...)), func(path string) bool {
		_, missing := fieldpath.Pave(base).GetValue(path)
		patched := slices.ContainsFunc(writes, func(written string) bool { return within(path, written) || within(written, path) })
		return !strings.HasPrefix(path, forProvider) || missing == nil || patched
	})
}

func within(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

func patchesOf(resource map[string]any, patchSets []map[string]any) (patches []map[string]any) {
	for _, patch := range objects(resource, "patches") {
		if text(patch, "type") != "PatchSet" {
			patches = append(patches, patch)
		}
		for _, set := range patchSets {
			if text(set, "name") == text(patch, "patchSetName") {
				patches = append(patches, objects(set, "patches")...)
			}
		}
	}
	return patches
}

// linesReadingSpec is for any other function, whose input graft cannot follow.
func linesReadingSpec(input any) (lines []string) {
	for _, s := range stringsIn(input) {
		for line := range strings.Lines(s) {
			if readsSpec.MatchString(line) {
				lines = append(lines, fmt.Sprintf("%q", strings.TrimSpace(line)))
			}
		}
	}
	return lines
}

func mentionsGroup(c *unstructured.Unstructured, groups sets.Set[string]) bool {
	all := strings.Join(stringsIn(c.Object["spec"]), "\n")
	return slices.ContainsFunc(groups.UnsortedList(), func(group string) bool { return strings.Contains(all, group+"/") })
}

func stringsIn(value any) (all []string) {
	walk("", value, func(_ string, object map[string]any) {
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if s, ok := object[key].(string); ok {
				all = append(all, s)
			}
		}
	})
	return all
}
