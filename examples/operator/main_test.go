package main

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	runtimeconversion "sigs.k8s.io/controller-runtime/pkg/webhook/conversion"
	"sigs.k8s.io/yaml"

	"github.com/graft-k8s/graft/conversion"
	v1 "github.com/graft-k8s/graft/examples/operator/api/v1"
	"github.com/graft-k8s/graft/examples/operator/api/v1alpha1"
	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/manual"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

// The README is followed in a copy of this folder, with a free port in place of 9443.
func TestReadme(t *testing.T) {
	cluster, address := testenv.StartCluster(t), testenv.FreeAddress(t)
	tool.Build(t, "./cmd/graft-gen")
	term := manual.NewTerminal(t, manual.Mirror(t.TempDir()))
	term.Export("KUBECONFIG", cluster.Kubeconfig)
	term.Export("GOMODCACHE", strings.TrimSpace(string(session.Must(exec.Command("go", "env", "GOMODCACHE").Output())(t))))
	term.Run(fmt.Sprintf("cp -R %q/examples/operator/* %[1]q/go.{mod,sum} .", tool.Root()))
	const source = "api/v1alpha1/backup.go"
	term.Save(source, strings.ReplaceAll(term.Run("cat "+source), "127.0.0.1:9443", address))

	get := func(path string) manual.Command {
		return manual.Command{Text: "kubectl get backups.v1.example.graft.dev nightly -o jsonpath='" + path + "'"}
	}
	for _, block := range manual.Read(t, "examples/operator/README.md").Blocks {
		for _, command := range block.Commands() {
			switch {
			case strings.HasPrefix(command.Text, "go run"):
				testenv.Background(t, func(ctx context.Context) error { return run(ctx, cluster.Config, address) })
				continue
			case strings.Contains(command.Text, "patch crd"):
				term.Type(manual.Command{Text: get("{.status}").Text, Output: `{"encryptedVolumes":1,"observedGeneration":3}`})
				expect.Contains(t, term.Run("kubectl get backups.v1alpha1.example.graft.dev nightly -o yaml"),
					"notify: ops@example.org", "timeout: 1h30m\n")
			}
			term.Type(command)
		}
	}
	if annotations := term.Run(get("{.metadata.annotations}").Text); strings.Contains(annotations, conversion.Annotation) {
		t.Errorf("the annotation has outlived its version: %s", annotations)
	}
	term.Type(manual.Command{Text: get("{.spec.schedule.cron}").Text, Output: "0 3 * * *"})
}

func TestControllerRuntimesWebhookServesTheSameTypes(t *testing.T) {
	scheme := runtime.NewScheme()
	v1.AddToScheme(scheme)
	scheme.AddKnownTypes(schema.GroupVersion{Group: "example.graft.dev", Version: "v1alpha1"}, &v1alpha1.Backup{})
	handler := runtimeconversion.NewWebhookHandler(scheme, runtimeconversion.NewRegistry())
	object := session.Must(yaml.YAMLToJSON(session.Must(os.ReadFile("backup.yaml"))(t)))(t)
	for _, leg := range [][2]string{{"v1", `"timeoutSeconds":5400,"mode":"Incremental"`}, {"v1alpha1", `"notify":"ops@example.org"`}} {
		review := fmt.Appendf(nil, `{"request":{"desiredAPIVersion":"example.graft.dev/%s","objects":[%s]}}`, leg[0], object)
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(review)))
		expect.Contains(t, answer.Body.String(), leg[1])
		for _, converted := range session.Must(conversion.Parse(answer.Body.Bytes()))(t).Get("response").Get("convertedObjects").Items() {
			object = converted.AppendJSON(nil)
		}
	}
}
