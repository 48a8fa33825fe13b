package plugin

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"

	"github.com/go-logr/logr"
)

// Sandbox says which files a provider may use besides its binary, the system's libraries,
// certificates and resolver files, and a scratch folder of its own. The zero value confines it
// to those wherever the kernel has Landlock.
type Sandbox struct {
	// Disabled lets the provider use every file that graft can.
	Disabled bool
	// Required refuses to run a provider where there is no Landlock.
	Required bool
	// ReadPaths may be read and executed, WritePaths also changed, each with all that lies under it.
	// For a file that is replaced while the provider runs, such as a projected token, name its folder.
	ReadPaths, WritePaths []string
}

type schemaSandboxKey struct{}

// WithSchemaSandbox sets the sandbox in which a provider is asked for its schema. The default is the zero Sandbox.
func WithSchemaSandbox(ctx context.Context, s Sandbox) context.Context {
	return context.WithValue(ctx, schemaSandboxKey{}, s)
}

func schemaSandbox(ctx context.Context) (Sandbox, error) {
	s, _ := ctx.Value(schemaSandboxKey{}).(Sandbox)
	return s.resolve(logr.Discard())
}

// resolve checks the settings, and disables a sandbox that this machine cannot give and may do without.
func (s Sandbox) resolve(log logr.Logger) (Sandbox, error) {
	if s.Disabled {
		return s, nil
	}
	for _, path := range slices.Concat(s.ReadPaths, s.WritePaths) {
		if _, err := os.Stat(path); err != nil {
			return s, fmt.Errorf("a path for the provider's sandbox: %w", err)
		}
	}
	if err := SandboxAvailable(); err != nil {
		if s.Required {
			return s, fmt.Errorf("cannot confine the provider: %w; it could then read graft's token, "+
				"so pass --no-sandbox only if you trust all who can create objects", err)
		}
		log.Info("The provider is not confined and can read every file that graft can", "reason", err.Error())
		s.Disabled = true
	}
	return s, nil
}

// denial matches Go's words for a file that could not be used.
// A service's own "permission denied" names no such operation.
var denial = regexp.MustCompile(`\b(open|fork/exec|mkdir|remove|rename|symlink|link|truncate) [^:\n]+: permission denied`)

// explainDenials adds, to each error that the sandbox may have caused, the flag that would allow the access.
func (s Sandbox) explainDenials(ds Diagnostics) Diagnostics {
	for i, d := range ds {
		if match := denial.FindStringSubmatch(d.Message()); match != nil && !s.Disabled {
			ds[i].Detail += " (" + sandboxHint(match[1]) + ")"
		}
	}
	return ds
}

func sandboxHint(operation string) string {
	const cause = "graft's sandbox keeps the provider from paths that are not listed; "
	switch operation {
	case "open":
		return cause + "--sandbox-read PATH lets it read one, and --sandbox-write PATH change it"
	case "fork/exec":
		return cause + "--sandbox-read PATH lets it run a program"
	}
	return cause + "--sandbox-write PATH lets it change a folder"
}
