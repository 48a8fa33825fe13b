//go:build e2e

// Suite: aws

package runtime

import (
	"fmt"
	"testing"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
	"github.com/graft-k8s/graft/internal/testing/testenv/service"
	"github.com/graft-k8s/graft/internal/testing/testenv/tool"
)

func TestOneAWSConfigurationNeedsOneProcessAndNoneBetweenPolls(t *testing.T) {
	moto, metrics := service.StartMoto(t), testenv.FreeAddress(t)
	l := prepare(t, "aws", tool.Provider(t, "aws"), "include: [aws_iam_user]\n",
		"--webhook-url", "https://"+testenv.FreeAddress(t), "--metrics-bind-address", metrics)
	l.start()
	l.configure(moto.ProviderConfig)
	l.config.Await("to be accepted", func() bool { return l.config.Condition("Ready").Status == "True" })
	for i := range 5 {
		l.create("iam/User", fmt.Sprint("user-", i), fmt.Sprintf("forProvider: {name: user-%d}", i)).AwaitReady()
	}
	if testenv.Metric(t, metrics, "controller_runtime_webhook_requests_total", "/validate/") == 0 {
		t.Fatal("no object went through admission")
	}
	expect.Equal(t, "the processes that were started", testenv.Metric(t, metrics, "graft_provider_starts_total", ""), 1)
	testenv.Eventually(t, func() error {
		if n := testenv.Metric(t, metrics, "graft_provider_processes", `"all"`); n > 0 {
			return fmt.Errorf("%v processes run with nothing to do", n)
		}
		return nil
	})
}
