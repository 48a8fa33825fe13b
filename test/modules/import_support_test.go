//go:build e2e || checkout

package modules

import (
	"path/filepath"
	"slices"

	"github.com/graft-k8s/graft/internal/testing/testenv/session"
)

// importFrom imports a working folder with its configuration, and returns all that the command has printed.
func (s *site) importFrom(tofu session.Tofu, out string, flags ...string) string {
	s.t.Helper()
	report, err := s.cluster.RunGraft(s.t, slices.Concat([]string{
		"import", "--state", filepath.Join(tofu.Dir, "terraform.tfstate"), "--source", tofu.Dir, "--out", out,
		"--namespace", s.home, "--object-namespace", s.ns,
	}, s.configs, flags)...)
	if err != nil {
		s.t.Fatalf("graft import: %v\n%s", err, report)
	}
	return report
}

// applyAndWait applies a folder, and waits until all objects are ready.
func (s *site) applyAndWait(manifests string) {
	s.t.Helper()
	session.Must(s.cluster.Kubectl(s.t, "", "apply", "-f", manifests))(s.t)
	if out, err := s.cluster.RunGraft(s.t, "status", "-n", s.ns, "--wait", "2m"); err != nil {
		s.t.Fatal(out)
	}
}
