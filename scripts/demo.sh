#!/usr/bin/env bash
# Runs the random provider on a throwaway control plane, and makes a password with it.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
export KUBECONFIG=$scratch/kubeconfig KUBECACHEDIR=$scratch/cache PATH=$PWD/bin:$PWD/.tools/bin:$PATH

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

dev=(graft dev --provider .tools/bin/terraform-provider-random)
printf '\n$ %s &\n' "${dev[*]}"
"${dev[@]}" --write-kubeconfig "$KUBECONFIG" >"$scratch/log" 2>&1 &
graft=$!
trap 'kill "$graft" 2>/dev/null || true; wait "$graft" || true; rm -rf "$scratch"' EXIT
until [ -e "$KUBECONFIG" ]; do
	kill -0 "$graft" 2>/dev/null || { cat "$scratch/log" >&2 && exit 1; }
	sleep 0.1
done

manifest=examples/demo/password.yaml
show cat $manifest
show kubectl apply -f $manifest
show kubectl wait --for=condition=Ready --timeout=60s -f $manifest
show kubectl get managed
show kubectl get secret database-password -o 'go-template={{index .data "attribute.result" | base64decode | println}}'
show kubectl delete -f $manifest
