package registry

import (
	"fmt"
	"os"
	"path/filepath"
)

// PublishModule adds a release of the module at an address such as acme/queue/aws. It has those files.
func (r *Registry) PublishModule(address, version string, files map[string][]byte) {
	api, file := "/v1/modules/"+address+"/", "/files/"+address+"/"+version+".zip"
	r.Put(file, Zip(r.t, files))
	r.PutJSON(api+version+"/download", object{"location": file})
	r.versions[address] = append(r.versions[address], object{"version": version})
	r.PutJSON(api+"versions", object{"modules": []object{{"versions": r.versions[address]}}})
}

// CLIConfig returns a value for TF_CLI_CONFIG_FILE under which the modules of the public registry come from here.
func (r *Registry) CLIConfig() string {
	file := filepath.Join(r.t.TempDir(), "tofurc")
	const form = "host \"registry.opentofu.org\" {\n  services = {\n    \"modules.v1\" = \"%s/v1/modules/\"\n  }\n}\n"
	must(r.t, os.WriteFile(file, fmt.Appendf(nil, form, r.URL), 0o644))
	return file
}
