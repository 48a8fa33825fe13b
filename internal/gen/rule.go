package gen

import (
	"cmp"
	"path/filepath"

	"github.com/graft-k8s/graft/internal/diag"
	"github.com/graft-k8s/graft/internal/gen/catalog"
	"github.com/graft-k8s/graft/internal/gen/gosource"
	"github.com/graft-k8s/graft/internal/gen/job"
	"github.com/graft-k8s/graft/internal/gen/marker"
)

// rule says where a generator's files go.
type rule struct {
	discard, print bool
	// config is the folder for manifests. code is that for Go files, which without it go to their packages.
	config, code string
}

func newRule(name string, option marker.Marker) rule {
	switch name {
	case "dir":
		dir := cmp.Or(option.Text(""), ".")
		return rule{config: dir, code: dir}
	case "artifacts":
		return rule{config: option.Text("config"), code: option.Text("code")}
	}
	return rule{discard: name == "none", print: name == "stdout"}
}

func (c *Command) rule(generator string) rule {
	r, ok := c.rules[generator]
	if !ok {
		r, ok = c.rules[""]
	}
	if !ok {
		r.config = filepath.Join("config", generator)
	}
	if generator == catalog.ApplyConfiguration {
		r.code = "" // its files import each other by their paths
	}
	return r
}

// placed is a file and its path, which is empty for standard output.
type placed struct {
	job.File
	path string
}

func (c *Command) place(j *job.Job, generator string, files []job.File) (result []placed) {
	r := c.rule(generator)
	if r.discard {
		return nil
	}
	packages := map[*gosource.Package]bool{}
	for _, f := range files {
		packages[f.Package] = true
	}
	crowded := !r.print && r.code != "" && len(packages) > 1 && files[0].Package != nil
	if crowded {
		j.Diagnostics.Warnf(diag.Pos{}, "%d packages have a %s, so each goes to a folder of its own in %s",
			len(packages), files[0].Name, r.code)
	}
	for _, f := range files {
		p := placed{File: f}
		switch {
		case r.print:
		case f.Package == nil:
			p.path = filepath.Join(r.config, f.Name)
		case crowded:
			p.path = filepath.Join(r.code, f.Package.Path, f.Name)
		case r.code != "":
			p.path = filepath.Join(r.code, f.Name)
		case f.Package.InModuleCache() && !c.Verify:
			j.Diagnostics.Errorf(diag.Pos{}, "%s would write into the module cache, for %s; give it an output rule such as output:stdout", generator, f.Package.Path)
		default:
			p.path = filepath.Join(f.Package.DisplayDir(), f.Name)
		}
		result = append(result, p)
	}
	return result
}
