#!/usr/bin/env bash
# Usage: e2e.sh SUITE [flags of go test]
# Runs the tests of the files that have the line "// Suite: SUITE", and none of their packages' quick tests.
set -euo pipefail
cd "$(dirname "$0")/.."

suite=$1
shift
files=$(grep -rlx --include='*_test.go' --exclude-dir=.tools "// Suite: $suite" . | sort) || {
	echo "e2e.sh: no test file has the line \"// Suite: $suite\"" >&2
	exit 1
}

# Packages take turns, as two may have tests of one name, and each keeps the machine busy.
status=0
for package in $(sed 's|/[^/]*$||' <<<"$files" | sort -u); do
	tests=$(grep -x "$package/[^/]*" <<<"$files" | xargs sed -n 's/^func \(Test[A-Za-z0-9_]*\)(t .*/\1/p' | paste -sd '|' -)
	go test -tags e2e -count 1 -timeout 30m -run "^($tests)\$" "$package" "$@" || status=1
done
echo "the suite $suite took $SECONDS s"
exit $status
