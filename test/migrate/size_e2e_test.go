//go:build e2e

// Suite: versions

package migrate

import "testing"

func TestMigrateManyObjects(t *testing.T) { testMigrate(t, 5000) }
