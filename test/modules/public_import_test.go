//go:build checkout

package modules

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/session"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

var (
	callSource   = regexp.MustCompile(`(?m)^ +source += "(.+)"`)
	resourceType = regexp.MustCompile(`(?m)^resource "(aws_\w+)"`)
)

// serveWhatRootsCall gives a kind to the module that each root calls, and to the types of the roots' own resources.
func (c *cloud) serveWhatRootsCall() {
	t, types := c.t, []string{"aws_vpc"}
	hosts := "TF_CLI_CONFIG_FILE=" + writeFile(t, filepath.Join(c.dir, "tofurc"), c.hosts)
	for _, dir := range session.Must(filepath.Glob(filepath.Join(*publicModules, "roots", *publicRoots)))(t) {
		name, text := filepath.Base(dir), string(session.Must(os.ReadFile(filepath.Join(dir, "main.tf")))(t))
		c.roots[name] = dir
		check(t, c.addModule(kindOf(name), filepath.Join(dir, callSource.FindStringSubmatch(text)[1]), hosts))
		for _, match := range resourceType.FindAllStringSubmatch(text, -1) {
			types = append(types, match[1])
		}
	}
	c.binaries["aws"] = tool.Provider(t, "aws")
	settings := fmt.Sprintf("provider: {path: %q}\ndomain: %s\ninclude: %s\n",
		c.binaries["aws"], c.domain, toJSON(t, slices.Compact(slices.Sorted(slices.Values(types)))))
	c.configs = append(c.configs, "--config="+writeFile(t, filepath.Join(c.dir, "aws", "graft.yaml"), settings))
}

func TestPublicRootsComeInAndGoOut(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	c, moto, out := newCloud(t, "moving", "time", "random"), startMoto(t).Watch(t), t.TempDir()
	c.serveWhatRootsCall()
	tofu := c.newTofu()
	c.callAll(tofu, &service.Moto{ProviderConfig: moto.ProviderConfig})
	tofu.Run("apply", "-auto-approve")
	if len(moto.Writes()) == 0 {
		t.Fatal("the proxy has seen none of tofu's writes")
	}
	c.start()
	c.configure("aws", "default", string(moto.ProviderConfig))

	report := c.importFrom(tofu, out)
	t.Log(report)
	expect.Contains(t, report, "left out 0, failed 0")
	if strings.Contains(report, "allows no update") {
		t.Error("not all objects are fully managed")
	}
	calls := session.Must(filepath.Glob(filepath.Join(out, "module.*")))(t)
	expect.Equal(t, "the modules' objects", len(calls), len(c.roots))
	c.applyAndWait(out)

	exported := c.newTofu()
	c.expectEmptyExport(exported)
	expect.Equal(t, "the exported instances", len(stateAddresses(t, exported)), len(stateAddresses(t, tofu)))
	expect.Equal(t, "the writes to moto", fmt.Sprint(moto.Writes()), "[]")
}
