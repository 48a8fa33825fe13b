package manual

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/manual"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// These pages need no cluster.

var kinds = walk{prepare: func(r *reader) {
	binary := tool.Provider(r.t, "vault")
	r.Run(fmt.Sprintf("ln -s %q terraform-provider-vault", binary))
	r.Save("schema.json", string(session.NewTofu(r.t, map[string]string{"vault": binary}).Schema()))
	r.Save("graft.yaml", "provider: {path: terraform-provider-vault}\n")
}}

var upgrading = walk{
	prepare: func(r *reader) {
		r.Run("graft init hashicorp/tls --version 3.1.0 && graft freeze && graft generate --out old && git init && git add .")
	},
	blocks: map[string]func(*reader, manual.Block){
		"version v1alpha2": func(r *reader, b manual.Block) {
			expect.Contains(r.t, r.Run("cat graft.frozen/*"), strings.SplitAfter(b.Text, "\n")...)
		},
	},
}

var generate = walk{slow: true, prepare: func(r *reader) {
	r.useGo()
	r.Run(fmt.Sprintf("ln -s %q graft && mkdir provider && cd provider", tool.Root()))
	r.project("graft.yaml", "hashicorp/vault")
}}

const kettle = `// +groupName=example.org
package v1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +kubebuilder:rbac:groups=example.org,resources=kettles,verbs=get

// +kubebuilder:object:root=true
type Kettle struct {
	metav1.TypeMeta   'json:",inline"'
	metav1.ObjectMeta 'json:"metadata,omitempty"'
	Source            Source  'json:"source"'
	Backend           Backend 'json:"backend"'
}
`

var graftGen = walk{
	// The page's own types are the fields of the kind that its commands work on.
	prepare: func(r *reader) {
		tool.Build(r.t, "./cmd/graft-gen")
		r.useGo()
		r.Run(fmt.Sprintf("cp %q/go.{mod,sum} .", tool.Root()))
		r.Save("hack/boilerplate.go.txt", "// A licence.\n")
		r.Save("api/v1/kettle.go", strings.ReplaceAll(kettle, "'", "`")+r.block("type Source")+r.block("type Backend"))
	},
	commands: map[string]step{
		"go install": installedElsewhere,
		"rbac:roleName": func(r *reader, c manual.Command) {
			expect.Equal(r.t, "the warnings", r.Run(c.Text), "")
			expect.Contains(r.t, r.Run("graft check config/crd/bases && cat config/crd/bases/*"),
				"oneOf:", "format: ipv6", "maxLength: 255")
		},
	},
	blocks: map[string]func(*reader, manual.Block){
		"$(CONTROLLER_GEN)": func(r *reader, b manual.Block) {
			patched := regexp.MustCompile(`(?m)^(-.*\n|[ +])`).ReplaceAllString(b.Text, "")
			r.Save("Makefile", "LOCALBIN = bin\nCONTROLLER_GEN = bin/controller-gen\n"+patched)
			expect.Contains(r.t, r.Run("mkdir bin && make --silent && bin/controller-gen --help"), "graft-gen generates")
		},
	},
}

const backup = `// +groupName=example.org
// +kubebuilder:object:generate=true
package VERSION

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// +kubebuilder:object:root=true
// STORAGE
type Backup struct {
	metav1.TypeMeta   'json:",inline"'
	metav1.ObjectMeta 'json:"metadata,omitempty"'
	Spec              BackupSpec 'json:"spec"'
}

`

// The page's two specs are those of the kind that its command works on.
var conversions = walk{
	prepare: func(r *reader) {
		tool.Build(r.t, "./cmd/graft-gen")
		r.useGo()
		r.Run(fmt.Sprintf("cp %q/go.{mod,sum} .", tool.Root()))
		r.Save("api/v1alpha1/backup.go",
			strings.NewReplacer("'", "`", "VERSION", "v1alpha1").Replace(backup)+r.block("added=schedule"))
		r.Save("api/v1/backup.go", strings.NewReplacer("'", "`", "VERSION", "v1", "STORAGE", "+kubebuilder:storageversion").
			Replace(backup)+r.block("type Schedule"))
	},
	commands: map[string]step{"graft-gen": func(r *reader, c manual.Command) {
		expect.Equal(r.t, "the warnings", r.Run(c.Text), "")
		expect.Contains(r.t, r.Run("cat api/*/zz_generated.convert.go"), "Hub()", "ConvertTo(", "conversion.Seconds(")
	}},
}

var installedElsewhere = notRun("TestInstalledOutsideTheCheckout in test/ship does that")

// The names in the diagrams are those of the source.
var architecture = walk{blocks: map[string]func(*reader, manual.Block){
	"provider binary ─": func(r *reader, b manual.Block) {
		folders := r.Run(fmt.Sprintf("cd %q && find config conversion webhook internal -type d", tool.Root()))
		name := regexp.MustCompile(`─ ([a-z]+)(?: ─|  |\n)`)
		for _, match := range name.FindAllStringSubmatch(strings.ReplaceAll(b.Text, "─", "──"), -1) {
			expect.Contains(r.t, "/"+strings.ReplaceAll(folders, "\n", "\n/"), "/"+match[1]+"\n")
		}
	},
	"stateDiagram": func(r *reader, b manual.Block) {
		source := r.Run(fmt.Sprintf("cat %q/*.go", checkout("internal/controller/record")))
		for _, name := range regexp.MustCompile(`\b[A-Z]\w+`).FindAllString(b.Text, -1) {
			if !strings.Contains(source, "func "+name+"(") {
				r.t.Errorf("%s: package record has no transition %s", b.Position, name)
			}
		}
	},
}}
