//go:build e2e

// Suite: schemas

package kind_test

import "testing"

func TestRoundTripOnLargeSchemas(t *testing.T) {
	testRoundTripOn(t, "aws", "azuread", "azurerm", "google", "grafana", "keycloak")
}
