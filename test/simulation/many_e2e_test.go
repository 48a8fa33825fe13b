//go:build e2e

// Suite: simulation

package simulation

import "testing"

func TestTenTimesTheSeeds(t *testing.T) {
	scale = 10
	defer func() { scale = 1 }()
	t.Run("TestSimulation", TestSimulation)
	t.Run("TestModules", TestModules)
	t.Run("TestEditsInTheMiddleOfChanges", TestEditsInTheMiddleOfChanges)
	t.Run("TestEditsAroundModules", TestEditsAroundModules)
	t.Run("TestAnEditChangesAResourceOnce", TestAnEditChangesAResourceOnce)
	t.Run("TestASeedGivesOneTrace", TestASeedGivesOneTrace)
}
