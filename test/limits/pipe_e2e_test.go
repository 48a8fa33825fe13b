//go:build e2e

// Suite: schemas

package limits

import (
	"strings"
	"testing"
)

// A pipe is read up to the limit before it can be refused.
func TestEndlessInputs(t *testing.T) {
	const capMiB = 3 << 10
	try(t, "import --dry-run --state state", map[string]input{
		"state": {files: files{"state": endless}, refusal: "limit of 512 MiB", capMiB: capMiB},
	})
	try(t, generate, map[string]input{
		"schema": {files: project("schema.json", endless), refusal: "limit of 512 MiB", capMiB: capMiB},
	})
}

func TestLargestInputs(t *testing.T) {
	try(t, "check m.yaml", map[string]input{
		"document of 31 MiB": {files: files{"m.yaml": text(crd, "a: ", strings.Repeat("x", 31<<20))}, capMiB: 1 << 10},
	})
	try(t, generate+" --provider-docs .", map[string]input{
		"page of 4 MiB": {files: project("docs/resources/b.md", text(strings.Repeat("* `c` - C\n  more\n", 240_000)))},
	})
}
