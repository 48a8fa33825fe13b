package convert_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

func TestSameResultsInAFifthOfTheLines(t *testing.T) {
	for _, p := range projects {
		t.Run(p.name, func(t *testing.T) {
			c := p.copy(t)
			markers := strings.Count(read("testdata", p.name, "markers.txt"), "\n")
			funcs, theirs := strings.Count(read("testdata", p.name, "funcs.go"), "\n"), 0
			for _, files := range p.byHand {
				for _, path := range c.files(files[0], files[1]) {
					theirs += strings.Count(read(path), "\n")
				}
			}
			t.Logf("%d markers and %d lines of Go, for their %d lines", markers, funcs, theirs)
			if 5*(markers+funcs) > theirs {
				t.Error("that is more than a fifth")
			}
			t.Log(c.run("go", "test", "-vet=off", "-timeout=1h", "-v", "./compare"))
		})
	}
}

// BenchmarkWebhook prints the results of the benchmark in testdata/compare.
func BenchmarkWebhook(b *testing.B) {
	for _, p := range projects {
		b.Run(p.name, func(b *testing.B) {
			fmt.Println(p.copy(b).run("go", "test", "-vet=off", "-run=^$", "-bench=.", "-benchtime=1x", "./compare"))
			b.ReportMetric(0, "ns/op")
		})
	}
}

const conversionGen = "k8s.io/code-generator/cmd/conversion-gen@v0.36.3"

// BenchmarkGenerate runs conversion-gen on the project's own package, and graft-gen on the copy.
func BenchmarkGenerate(b *testing.B) {
	bin := filepath.Join(tool.Root(), "bin", "bench")
	install := exec.Command("go", "install", conversionGen)
	install.Env = append(os.Environ(), "GOBIN="+bin)
	if out, err := install.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", install, err, out)
	}
	for _, p := range projects {
		b.Run(p.name, func(b *testing.B) {
			c := p.copy(b)
			graft := c.cpu("v1beta1/zz_generated.convert.go", tool.Build(b, "./cmd/graft-gen"), c.generateArgs()...)
			// conversion-gen writes into the package, so it gets a copy with the project's functions.
			c.run("cp", "-R", c.run("go", "list", "-find", "-f={{.Dir}}", p.api+"/v1beta1"), "theirs")
			c.run("chmod", "-R", "u+w", "theirs")
			peer := c.cpu("theirs/zz_generated.conversion.go", filepath.Join(bin, "conversion-gen"),
				"--output-file=zz_generated.conversion.go", "./theirs")
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(graft, "cpu-s")
			b.ReportMetric(peer, "peer-cpu-s")
			b.ReportMetric(peer/graft, "x-less-cpu")
		})
	}
}

// cpu returns the median CPU seconds of five runs that each write the output anew, after one that warms the caches.
func (c copyOf) cpu(output, binary string, args ...string) float64 {
	var seconds []float64
	for range 6 {
		if err := os.Remove(filepath.Join(c.dir, output)); err != nil {
			c.Fatal(err)
		}
		cmd := exec.Command(binary, args...)
		cmd.Dir = c.dir
		if out, err := cmd.CombinedOutput(); err != nil {
			c.Fatalf("%s: %v\n%s", cmd, err, out)
		}
		seconds = append(seconds, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds())
	}
	return slices.Sorted(slices.Values(seconds[1:]))[2]
}
