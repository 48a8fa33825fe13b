package inputs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/graft-k8s/graft/internal/api/kind"
	"github.com/graft-k8s/graft/internal/terraform/dialect"
)

// ownToken is the folder of graft's own token, which opens every record.
const ownToken = "/secrets/kubernetes.io/"

// environment returns the variables that a configuration's process gets beyond the built-in ones,
// and the files that they name.
func (r *Resolver) environment(k *kind.ConfigKind, source xpv2.CredentialsSource) (env, files []string) {
	injected := !k.Namespaced && source == xpv2.CredentialsSourceInjectedIdentity
	if !injected {
		env = append(env, dialect.DisableInstanceMetadata+"=true")
	}
	if k.Namespaced {
		return env, nil
	}
	for _, variable := range slices.Sorted(slices.Values(os.Environ())) {
		name, value, _ := strings.Cut(variable, "=")
		identity := injected && dialect.IsIdentityVariable(r.API.Name, name)
		if identity || slices.Contains(r.Policy.Env, name) {
			env = append(env, variable)
		}
		if identity {
			files = append(files, credentialFile(value)...)
		}
	}
	return env, files
}

// credentialFile returns what must be readable if value names a file.
func credentialFile(value string) []string {
	info, err := os.Stat(value)
	if !filepath.IsAbs(value) || err != nil || info.IsDir() || strings.Contains(value, ownToken) {
		return nil
	}
	// The kubelet rotates a projected file by swapping this link beside it.
	if _, err := os.Lstat(filepath.Join(filepath.Dir(value), "..data")); err == nil {
		return []string{filepath.Dir(value)}
	}
	return []string{value}
}
