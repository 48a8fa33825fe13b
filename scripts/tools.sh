#!/usr/bin/env bash
# Installs the named tools of tools.lock and links each as .tools/bin/NAME.
# They come from conda-forge where micromamba is on the PATH, else from their makers.
set -euo pipefail

# Some tools are built in modules of their own below this checkout.
export GOWORK=off

here=$(cd "$(dirname "$0")" && pwd)
tools=$(dirname "$here")/.tools
os=$(go env GOHOSTOS)
arch=$(go env GOHOSTARCH)
mkdir -p "$tools/bin" "$tools/pkg"
tools=$(cd "$tools" && pwd -P)

die() {
	echo "tools.sh: $*" >&2
	exit 1
}

from_conda() {
	local specs
	case $program in
	kube-apiserver | kube-controller-manager) specs=("kubernetes-server=$version") ;;
	kubectl) specs=("kubernetes-client=$version") ;;
	tofu) specs=("opentofu=$version") ;;
	helm) specs=("kubernetes-helm=$version") ;;
	postgres) specs=("postgresql=$version") ;;
	moto_server) specs=("moto=$version" flask flask-cors) ;;
	*) specs=("$program=$version") ;;
	esac
	micromamba create --quiet --yes --prefix "$dir" --override-channels --channel conda-forge "${specs[@]}" >&2
}

unpack() {
	local archive=$dir/download
	curl --fail --silent --show-error --location --retry 3 --output "$archive" "$1"
	case $1 in
	*.zip) unzip -q "$archive" -d "$dir" ;;
	*.tar.gz) tar -xzf "$archive" -C "$dir" ;;
	*) install "$archive" "$dir/$program" ;;
	esac
	rm "$archive"
}

from_maker() {
	mkdir -p "$dir"
	local zip=${program}_${version}_${os}_$arch.zip
	case $program in
	etcd | kube-apiserver | kubectl)
		# The envtest bundle is the only build of the API server for macOS too.
		unpack "https://github.com/kubernetes-sigs/controller-tools/releases/download/envtest-v1.34.1/envtest-v1.34.1-$os-$arch.tar.gz"
		;;
	kube-controller-manager) unpack "https://dl.k8s.io/release/v$version/bin/$os/$arch/$program" ;;
	tofu) unpack "https://github.com/opentofu/opentofu/releases/download/v$version/$zip" ;;
	helm) unpack "https://get.helm.sh/helm-v$version-$os-$arch.tar.gz" ;;
	actionlint) unpack "https://github.com/rhysd/actionlint/releases/download/v$version/${zip%.zip}.tar.gz" ;;
	prometheus) unpack "https://github.com/prometheus/prometheus/releases/download/v$version/prometheus-$version.$os-$arch.tar.gz" ;;
	golangci-lint) unpack "https://github.com/golangci/golangci-lint/releases/download/v$version/$program-$version-$os-$arch.tar.gz" ;;
	moto_server) python3 -m venv "$dir" && "$dir/bin/pip" install --quiet "moto[server]==$version" ;;
	postgres)
		# PostgreSQL's makers publish source, not binaries.
		unpack "https://ftp.postgresql.org/pub/source/v$version.6/postgresql-$version.6.tar.gz"
		(cd "$dir/postgresql-$version.6" &&
			./configure --prefix="$dir" --without-icu --without-readline --without-zlib && make -j4 install) >/dev/null
		rm -r "$dir/postgresql-$version.6"
		;;
	*)
		if [ "${owner:-hashicorp}" = hashicorp ]; then
			unpack "https://releases.hashicorp.com/$program/$version/$zip"
		else
			unpack "https://github.com/$owner/$program/releases/download/v$version/$zip"
		fi
		;;
	esac
}

# Crossplane is released only as an image, so it is built from its module, with the Go that it asks for.
# Its CRDs and its chart are put beside the program.
build_crossplane() (
	local module=github.com/crossplane/crossplane/v2
	export GOTOOLCHAIN=go1.27.3
	mkdir -p "$dir/build"
	cd "$dir/build"
	go mod init tools
	go get -tool "$module/cmd/crossplane@v$version"
	go build -o "$dir/" -ldflags "-s -w -X github.com/crossplane/crossplane-runtime/v2/pkg/version.version=v$version" \
		"$module/cmd/crossplane"
	mkdir "$dir/crds"
	source=$(go list -m -f '{{.Dir}}' "$module")
	install -m 644 "$source"/cluster/crds/*.yaml "$dir/crds"
	cp -R "$source/cluster/charts/crossplane" "$dir/chart"
	chmod -R u+w "$dir/chart"
)

# Composition functions are released only as images too. This one gets the runtime of the pinned Crossplane.
build_function() (
	local module=github.com/crossplane-contrib/$program runtime
	runtime=$(sed -n 's/^crossplane //p' "$here/tools.lock")
	export GOTOOLCHAIN=go1.27.3
	mkdir -p "$dir/build"
	cd "$dir/build"
	go mod init tools
	go mod edit -require "$module@v$version" -require "github.com/crossplane/crossplane-runtime/v2@v$runtime"
	go build -mod=mod -o "$dir/" -ldflags "-s -w" "$module"
)

# conda-forge has no recent etcd, so that is built from its module.
build_etcd() (
	mkdir -p "$dir/build"
	cd "$dir/build"
	go mod init tools
	go get -tool "go.etcd.io/etcd/server/v3@v$version"
	go build -o "$dir/etcd" go.etcd.io/etcd/server/v3
)

installed() {
	find "$dir" -type f -perm -u+x \( -name "$program" -o -name "${program}_v*" \) 2>/dev/null | sort | head -n 1 || true
}

for name in "$@"; do
	read -r _ version owner < <(grep "^$name " "$here/tools.lock") || die "$name is not in scripts/tools.lock"
	program=${name%-"$version"}
	dir=$tools/pkg/$program-$version
	case $(readlink "$tools/bin/$name" || true) in "$dir"/*) [ -x "$tools/bin/$name" ] && continue ;; esac

	echo "installing $program $version" >&2
	rm -rf "$dir"
	if [ "$program" = crossplane ]; then
		build_crossplane >&2
	elif [[ $program = function-* ]]; then
		build_function >&2
	elif [ "$name" = "etcd-$version" ]; then
		build_etcd >&2
	elif command -v micromamba >/dev/null; then
		from_conda
	else
		from_maker
	fi
	file=$(installed)
	[ -n "$file" ] || die "the download of $program $version holds no such program"
	ln -sf "$file" "$tools/bin/$name"
done
