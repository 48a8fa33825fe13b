// Command upjetledger makes an Upjet provider of the test provider, for the test of a switch in test/ship. Unlike the
// benchmark's, it has provider configurations, their usages and a reference.
//
// Run it in bench/run, with a file from `providers schema -json`, the path of graft-gen, and a folder. That gets the
// program "provider" and the folder "crds".
package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"text/template"

	"github.com/crossplane/upjet/v2/pkg/pipeline"
	"github.com/crossplane/upjet/v2/pkg/types"

	"github.com/graft-k8s/graft/bench/run/upjetconfig"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: upjetledger SCHEMA GRAFT-GEN FOLDER")
	}
	if err := build(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func build(schemaFile, graftGen, out string) error {
	dir, dirErr := filepath.Abs("_published")
	schema, err := os.ReadFile(schemaFile)
	if err := errors.Join(dirErr, err); err != nil {
		return err
	}
	run := func(name string, args ...string) error {
		cmd := exec.Command(name, args...)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w\n%s", cmd, err, output)
		}
		return nil
	}
	err = errors.Join(
		os.RemoveAll(dir),
		os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "published"))),
		os.WriteFile(filepath.Join(dir, "schema.json"), schema, 0o600),
		os.WriteFile(filepath.Join(dir, "boilerplate.go.txt"), nil, 0o600),
		// Upjet's pipeline runs it.
		run("go", "build", "-o", out, "golang.org/x/tools/cmd/goimports"),
		os.Setenv("PATH", out+string(os.PathListSeparator)+os.Getenv("PATH")),
	)
	if err == nil {
		err = generate(dir, schema)
	}
	if err == nil {
		err = run(graftGen, "object", "crd:allowDangerousTypes=true", "paths=./apis/ledger/v1alpha1", "paths=./apis/v1beta1",
			"output:crd:dir="+filepath.Join(out, "crds"))
	}
	if err != nil {
		return err
	}
	return run("go", "build", "-ldflags=-s -w", "-o", filepath.Join(out, "provider"), ".")
}

func generate(dir string, schema []byte) error {
	runner := pipeline.PipelineRunner{
		DirAPIs: filepath.Join(dir, "apis"), DirControllers: filepath.Join(dir, "controller"),
		DirExamples: filepath.Join(dir, "examples"), DirHack: dir, Scope: types.CRDScopeNamespaced,
		ModulePathAPIs: upjetconfig.PublishedModule + "/apis", ModulePathControllers: upjetconfig.PublishedModule + "/controller",
	}
	runner.Run(upjetconfig.Published(schema))
	var text bytes.Buffer
	methods, err := template.ParseFiles(filepath.Join("testdata", "upjet", "methods.go.tmpl"))
	if err == nil {
		err = methods.Execute(&text, []string{"Item", "Named"})
	}
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "apis", "ledger", "v1alpha1", "methods.go"), text.Bytes(), 0o600)
}
