#!/usr/bin/env bash
# Usage: soak.sh DURATION
# Runs the tests that draw their cases, with seeds that are new on each run. The simulation goes on for DURATION.
# Each command is printed with its seed, or prints the seed of a failure. Two tests of the suites follow, at full length.
set -euo pipefail
cd "$(dirname "$0")/.."

status=0
run() {
	echo "== $*"
	"$@" || status=1
}

seed=$((RANDOM * 32768 + RANDOM))
read -ra properties < <(grep -rl --include='*_test.go' --exclude-dir={.tools,bench} '"pgregory.net/rapid"' . |
	sed 's|/[^/]*$||' | sort -u | paste -sd ' ' -)

run env RAPID_SEED=0 RAPID_CHECKS="${RAPID_CHECKS:-1000}" go test -count 1 -timeout 1h "${properties[@]}"
run env GRAFT_SIM_SEED=random GRAFT_SIM_FOR="$1" go test -count 1 -timeout 0 -v ./test/simulation -run 'TestSimulation$'
run env GRAFT_SIM_SEED=random GRAFT_SIM_HISTORIES=1000 go test -count 1 -timeout 1h -v ./test/simulation -run 'TestModules$'
run env GRAFT_SIM_SEED=random GRAFT_SIM_HISTORIES=500 go test -count 1 -timeout 1h -v ./test/simulation -run 'TestEdits'
run go test -count 1 -timeout 1h ./test/gen -run Random -seed "$seed" -seeds 50
run go test -count 1 -timeout 1h -tags e2e ./test/runtime -run 'TestSeeded(Faults|Histories)$' \
	-fault-seed "$seed" -faults 520 -first-history "$seed" -histories 1000
run go test -count 1 -timeout 1h -tags e2e ./test/stack -run 'TestExample(InOneProcess|WithAProcess)' -rounds 50
run go test -count 1 -timeout 1h -tags e2e ./test/runtime -run TestShortChildToken -token-for 5m
exit $status
