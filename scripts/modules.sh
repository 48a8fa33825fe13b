#!/usr/bin/env bash
# conversion and webhook are modules of their own. In a clone, go.work joins them to graft's. For go install, which
# refuses replace directives, each go.mod pins the commit that last changed the libraries that it uses.
#
#   modules.sh pin          brings the pins up to date, in one or two commits
#   modules.sh check        fails if they are not up to date
#   modules.sh go ARGS...   runs a go command that ignores go.work, such as get or mod tidy, in the present folder
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
self=github.com/graft-k8s/graft

die() {
	echo "modules.sh: $*" >&2
	exit 1
}

# wanted prints the version that the go command gives to the last commit that changed a library.
wanted() {
	local commit tag time
	commit=$(git log -1 --format=%H -- "$1")
	tag=$(git describe --tags --abbrev=0 --match "$1/v*" --exclude '*-*' "$commit" 2>/dev/null) || tag=
	time=$(TZ=UTC git log -1 --date=format-local:%Y%m%d%H%M%S --format=%cd "$commit")
	if [ -z "$tag" ]; then
		echo "v0.0.0-$time-${commit:0:12}"
	else
		tag=${tag#*/}
		echo "${tag%.*}.$((${tag##*.} + 1))-0.$time-${commit:0:12}"
	fi
}

pinned() { awk -v module="$self/$2" '$1 == module && $2 ~ /^v/ { print $2 }' "$1/go.mod"; }

# is_current goes by the commit alone, as a later tag changes the version's spelling.
is_current() { [[ $(pinned "$1" "$2") == *-$(git log -1 --format=%H -- "$2" | cut -c 1-12) ]]; }

# pin LIBRARY FOLDER...
pin() {
	local library=$1 folder version
	is_current . "$library" && return
	version=$(wanted "$library")
	go work edit -dropreplace "$self/$library@$(pinned . "$library")" -replace "$self/$library@$version=./$library"
	for folder in "${@:2}"; do
		go mod edit -require "$self/$library@$version" "$folder/go.mod"
	done
	git commit --quiet --all --message "Pin the module $library" --message "go install takes it from this commit."
}

case ${1:-} in
pin)
	cd "$root"
	git diff --quiet HEAD || die "commit your changes first"
	pin conversion . webhook bench
	pin webhook . bench
	;;
check)
	cd "$root"
	is_current . conversion && is_current webhook conversion && is_current . webhook ||
		die "a library has changed since it was pinned; run make pin"
	;;
go)
	replace=() drop=()
	for library in conversion webhook; do
		if [ -n "$(pinned . "$library")" ] && ! grep -q "$self/$library =>" go.mod; then
			replace+=("-replace=$self/$library=$root/$library") drop+=("-dropreplace=$self/$library")
		fi
	done
	if [ ${#replace[@]} -gt 0 ]; then
		trap 'go mod edit "${drop[@]}"' EXIT
		go mod edit "${replace[@]}"
	fi
	GOWORK=off "$@"
	;;
*)
	die "usage: modules.sh pin | check | go ARGS..."
	;;
esac
