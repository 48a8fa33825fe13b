package problem

import "testing"

func TestGist(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"RequestID: 5f1c2e9a-77b0-4c1d-9e3f-0a1b2c3d4e5f, denied", "RequestID: aaaabbbb-0c1d-4c1d-beef-ffffffff0123, denied", true},
		{"RequestID: 4442587FB7D0A2F9, HostID: Uuag1LuByRx9e6j5Onimru9pO4ZVKnJ2Qz7/C1NPcfTWAtRPfTaOFg==",
			"RequestID: 656C76696E672773, HostID: 1ef8yU9AS1ed4OpIszj7UDNEHGranGH2Qz7+C1NPc3fTWAt8PfTOFg==", true},
		{"read tcp 127.0.0.1:53124->127.0.0.1:8200: reset", "read tcp 127.0.0.1:40022->127.0.0.1:8200: reset", true},
		{"expired at 2026-03-01T10:00:00Z, 1m3.5s ago", "expired at 2026-03-02T11:30:09Z, 250ms ago", true},
		{"StatusCode: 403", "StatusCode: 500", false},
		{"dial tcp 127.0.0.1:8200: refused", "dial tcp 127.0.0.1:5432: refused", false},
		{"InvalidParameterCombinationException", "ProvisionedThroughputExceededException", false},
		{"GET /v1/sys/mounts/payments/tune", "GET /v1/sys/policies/acl/payments", false},
	} {
		if a, b := Gist(c.a), Gist(c.b); (a == b) != c.same {
			t.Errorf("the gists are %q and %q", a, b)
		}
	}
}
