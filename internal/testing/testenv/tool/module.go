package tool

import (
	"fmt"
	"path/filepath"
)

// Module is the path of graft's own module.
const Module = "github.com/graft-k8s/graft"

// Libraries are the folders that are modules of their own.
var Libraries = []string{"conversion", "webhook"}

// Replacements returns the lines for another module's go.mod with which it uses this checkout's modules.
func Replacements() string {
	lines := fmt.Sprintf("\nreplace %s => %q\n", Module, root)
	for _, library := range Libraries {
		lines += fmt.Sprintf("replace %s/%s => %q\n", Module, library, filepath.Join(root, library))
	}
	return lines
}
