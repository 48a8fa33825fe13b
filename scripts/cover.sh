#!/usr/bin/env bash
# Runs go test with the arguments, and prints how many statements of the controller's packages ran, in the tests or in a
# graft that they started. The profile is left in bin/cover/profile, for go tool cover.
set -euo pipefail
cd "$(dirname "$0")/.."

out=$PWD/bin/cover
rm -rf "$out/counters"
mkdir -p "$out/counters"
# The simulation is a test's own code. tool.Build instruments graft for the packages in this variable.
GRAFT_TEST_COVER=$(go list ./internal/controller/... | grep -v /simulation | paste -sd , -)
export GRAFT_TEST_COVER

status=0
go test -covermode atomic -coverpkg "$GRAFT_TEST_COVER" -exec "env 'GOCOVERDIR=$out/counters'" "$@" \
	-args -test.gocoverdir="$out/counters" | sed 's/[[:space:]]*coverage: .*//' || status=1
go tool covdata textfmt -i "$out/counters" -pkg "$GRAFT_TEST_COVER" -o "$out/profile"

# A line of the profile has a block's place, its number of statements, and how often it ran.
awk -v module=github.com/graft-k8s/graft/ '
	function show(name, ran, all) { return sprintf("%-40s %5.1f%% of %5d statements", name, 100 * ran / all, all) }
	NR > 1 { size[$1] = $2; runs[$1] += $3 }
	END {
		for (block in size) {
			name = substr(block, length(module) + 1)
			sub("/[^/]*$", "", name)
			all[name] += size[block]; allTogether += size[block]
			if (runs[block]) { ran[name] += size[block]; ranTogether += size[block] }
		}
		for (name in all) print show(name, ran[name], all[name]) | "sort"
		close("sort")
		print show("together", ranTogether, allTogether)
	}' "$out/profile"
exit $status
