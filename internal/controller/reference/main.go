// Command reference writes the manual's pages of conditions and of metrics. It runs in its own folder, through
// go generate.
package main

//go:generate go run .

import (
	"embed"
	"log"
	"os"
	"strings"
	"text/template"

	"github.com/graft-k8s/graft/internal/docgen"
)

//go:embed *.md.tmpl
var templates embed.FS

const pageFolder = "../../../docs/reference/"

var pages = map[string]func() (string, error){"conditions.md": conditionsPage, "metrics.md": metricsPage}

func main() {
	for name, generate := range pages {
		text, err := generate()
		if err == nil {
			err = os.WriteFile(pageFolder+name, []byte(text), 0o644)
		}
		if err != nil {
			log.Fatal(err)
		}
	}
}

// render executes a page's template. source tells whoever opens the page where else its text comes from.
func render[T any](name, source string, data T) (string, error) {
	t, err := template.ParseFS(templates, name+".tmpl")
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = t.Execute(&text, data)
	return docgen.Header(source+" and from internal/controller/reference") + text.String(), err
}
