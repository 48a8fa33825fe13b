//go:build e2e

// Suite: stack

package stack

import (
	"strings"
	"testing"
	"time"

	"github.com/graft-k8s/graft/internal/testing/testenv"
	"github.com/graft-k8s/graft/internal/testing/testenv/expect"
)

func TestExample(t *testing.T) {
	s := newShop(t, testenv.SharedCluster(t))
	manifests, flags := s.shuffled(1), s.flags(shopProviders...)

	fresh, code := s.plan(manifests, flags...)
	expect.Contains(t, fresh, "Plan: 9 to create.", "+ passwordSecretRef: (known after apply)", `+ owner: "shop_app"`,
		"Note: ClusterProviderConfig shop-app takes values from a resource that has yet to be created or changed")
	expect.Equal(t, "the exit code", code, 2)
	expect.Equal(t, "whether a create shows a former value in "+fresh, strings.Contains(fresh, "→"), false)

	s.startTogether()
	objects := s.up(manifests)
	same, code := s.plan(manifests, flags...)
	expect.Equal(t, "the plan of what was applied", strings.TrimSpace(same), "Plan: 9 unchanged.")
	expect.Equal(t, "the exit code", code, 0)

	// The rotation's ID is the second in which it was made.
	time.Sleep(time.Second)
	rotation := strings.Replace(s.file("password.yaml"), "{rotationDays: 30}",
		"{rotationDays: 30, triggers: {now: please}}", 1)
	rotated, _ := s.plan(rotation, flags...)
	expect.Contains(t, rotated, "Plan: 2 to update, 2 to replace.", "-/+ Password team/app: replace",
		"~ Role team/app: update (a dependant outside the manifests)", "~ SecretV2 team/database: update")
	s.apply(rotation)
	s.awaitNewLogin()
	s.awaitSettled(objects)

	s.checkSecrecy(fresh, same, rotated)
	s.down(manifests)
}
