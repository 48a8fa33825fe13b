//go:build e2e

// Suite: changes

package runtime

import "testing"

func TestEverySetOfPolicies(t *testing.T) {
	t.Parallel()
	l := startItems(t)
	actions := []string{"Observe", "Create", "Update", "Delete", "LateInitialize"}
	for set := 1; set < 1<<len(actions); set++ {
		var allowed []string
		for bit, action := range actions {
			if set&(1<<bit) != 0 {
				allowed = append(allowed, action)
			}
		}
		l.checkPolicies(allowed...)
	}
}
