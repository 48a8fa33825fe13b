package module

import (
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/terraform/expression"
	"github.com/graft-k8s/graft/internal/textfile"
)

// extensions are those of a module's files, each with that of the file that takes its place if both are there.
var extensions = map[string]string{".tf": ".tofu", ".tf.json": ".tofu.json", ".tofu": "", ".tofu.json": ""}

// sourceFiles lists the files of a module in the order in which they are read.
func sourceFiles(at Location) (primary, overrides []string, err error) {
	entries, err := fs.ReadDir(at.Package.Files, at.Folder)
	if err != nil {
		return nil, nil, fmt.Errorf("the folder %s cannot be read", at.name("."))
	}
	present := map[string]bool{}
	for _, entry := range entries {
		present[entry.Name()] = !entry.IsDir()
	}
	for _, entry := range entries {
		for extension, preferred := range extensions {
			stem, ok := strings.CutSuffix(entry.Name(), extension)
			switch {
			case !ok || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") || preferred != "" && present[stem+preferred]:
			case stem == "override" || strings.HasSuffix(stem, "_override"):
				overrides = append(overrides, entry.Name())
			default:
				primary = append(primary, entry.Name())
			}
		}
	}
	if len(primary) == 0 {
		return nil, nil, fmt.Errorf("the folder %s has no .tf or .tofu file", at.name("."))
	}
	return primary, overrides, nil
}

// parseFiles returns the blocks of files of the module.
func (d *decoder) parseFiles(names []string) (blocks []*block) {
	for _, name := range names {
		file := d.module.Location.name(name)
		text, err := d.read(name)
		if err != nil {
			d.errs.Errorf(diag.Pos{File: file}, "%v", err)
			continue
		}
		b := d.parse(file, text)
		d.shapeBlocks(b, fileShapes)
		for _, a := range b.arguments {
			d.errs.Errorf(a.pos, "a file holds only blocks, and graft knows none named %s", a.name)
		}
		blocks = append(blocks, b.blocks...)
	}
	return blocks
}

func (d *decoder) read(name string) ([]byte, error) {
	at := d.module.Location
	file, err := at.Package.Files.Open(path.Join(at.Folder, name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, int64(min(MaxFileSize, max(0, MaxSourceSize-d.size))+1)))
	switch d.size += len(text); {
	case len(text) > MaxFileSize:
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", MaxFileSize>>20)
	case d.size > MaxSourceSize:
		return nil, fmt.Errorf("the files of all modules together exceed the limit of %d MiB", MaxSourceSize>>20)
	}
	return textfile.Decode(text), err
}

// parse returns an empty body if the file has an error.
func (d *decoder) parse(file string, text []byte) *body {
	if strings.HasSuffix(file, ".json") {
		return d.parseJSON(file, text)
	}
	if err := expression.CheckNesting(file, text); err != nil {
		d.add(err)
		return &body{}
	}
	parsed, diags := hclsyntax.ParseConfig(text, file, hcl.InitialPos)
	if d.addAll(file, diags) {
		return &body{}
	}
	return nativeBody(parsed.Body.(*hclsyntax.Body))
}

func (d *decoder) parseJSON(file string, text []byte) *body {
	if expression.JSONDepth(string(text)) > expression.MaxDepth {
		d.errs.Errorf(diag.Pos{File: file}, "the file is nested more than %d deep", expression.MaxDepth)
		return &body{}
	}
	root, diags := hcljson.ParseExpression(text, file)
	if d.addAll(file, diags) {
		return &body{}
	}
	parts, ok := jsonBlocks(&argument{expr: root}, 0)
	if !ok {
		d.errs.Errorf(diag.Pos{File: file, Line: 1}, "the file must hold an object")
	}
	whole := &body{}
	for _, part := range parts {
		whole.arguments = slices.Concat(whole.arguments, part.arguments)
	}
	return whole
}
