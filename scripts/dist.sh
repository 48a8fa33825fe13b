#!/usr/bin/env bash
# Builds a release archive for each platform given, such as linux/amd64, and a file of their checksums.
# They go into $DIST (default: dist) and are named after $VERSION (default: what git describe says).
set -euo pipefail

cd "$(dirname "$0")/.."
version=${VERSION:-$(git describe --tags --always --dirty)}
mkdir -p "${DIST:=dist}"
out=$(cd "$DIST" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

archives=()
for platform in "$@"; do
	name=graft_${version}_${platform/\//_}
	echo "building $name" >&2
	CGO_ENABLED=0 GOOS=${platform%/*} GOARCH=${platform#*/} go build -trimpath -buildvcs=false \
		-ldflags "-s -w -X github.com/graft-k8s/graft/internal/version.release=$version" \
		-o "$work/$name/" ./cmd/graft ./cmd/graft-gen
	cp LICENSE "$work/$name/"
	tar -C "$work" -czf "$out/$name.tar.gz" "$name"
	archives+=("$name.tar.gz")
done

cd "$out"
if command -v sha256sum >/dev/null; then sha256sum "${archives[@]}"; else shasum -a 256 "${archives[@]}"; fi >SHA256SUMS
