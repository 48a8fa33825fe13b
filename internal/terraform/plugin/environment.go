package plugin

import (
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/graft-k8s/graft/internal/terraform/dialect"
)

// inherited are the only variables of graft's own environment that a provider sees.
var inherited = []string{
	"PATH", "TZ", "LANG", "LC_ALL", "SSL_CERT_FILE", "SSL_CERT_DIR", dialect.DisableInstanceMetadata,
	"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy",
}

// loggers are the provider libraries' loggers. Each traces every call unless it is turned off.
var loggers = []string{
	"SDK", "SDK_PROTO", "SDK_FRAMEWORK", "SDK_HELPER_SCHEMA", "SDK_HELPER_RESOURCE", "SDK_MUX", "PROVIDER",
}

// environment returns a provider's variables. Of two with one name, the later wins.
func environment(binary, scratch string, extra []string) []string {
	env := []string{
		"HOME=" + scratch, "TMPDIR=" + scratch, "CHECKPOINT_DISABLE=1",
		// The sandbox hides the files from which a provider would learn the container's CPU limit.
		"GOMAXPROCS=" + strconv.Itoa(runtime.GOMAXPROCS(0)),
		"TF_LOG_PROVIDER_" + loggerName(binary) + "=off",
	}
	for _, name := range loggers {
		env = append(env, "TF_LOG_"+name+"=off")
	}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return append(env, extra...)
}

// loggerName gives GOOGLE_BETA for terraform-provider-google-beta_v7.0.0.
func loggerName(binary string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(filepath.Base(binary), "terraform-provider-"), "_")
	return strings.ToUpper(strings.NewReplacer("-", "_", "=", "_").Replace(name))
}
