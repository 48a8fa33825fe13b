# One set of build flags for tests and releases, so that they share the build cache.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath
# Property tests draw the same cases on every run. RAPID_SEED=0 draws new ones.
export RAPID_SEED ?= 1

PLANE := etcd kube-apiserver kubectl
providers = $(addprefix terraform-provider-,$(1))
TEST_TOOLS := $(PLANE) kube-controller-manager tofu vault postgres helm \
	$(call providers,random random-3.1.0 null local time tls tls-3.1.0 vault postgresql restapi kubernetes helm helm-2.17.0)
E2E_TOOLS := $(TEST_TOOLS) moto_server crossplane prometheus $(call providers,aws aws-6.4.0 azuread azurerm google grafana keycloak)

DIST_PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: build dist demo test race e2e fuzz bench lint generate

build:
	go build -o bin/ ./cmd/graft ./cmd/graft-gen

demo:
	@scripts/tools.sh $(PLANE) terraform-provider-random
	go build -o bin/ ./cmd/graft
	@scripts/demo.sh

dist:
	@scripts/dist.sh $(DIST_PLATFORMS)

test:
	@scripts/tools.sh $(TEST_TOOLS)
	go test -timeout 20m ./...

# The race detector needs a C compiler. The tests build the graft that they start with it too, which makes them slow,
# so RACE_TESTS picks those in which most goes on at once. RACE_TESTS=. runs all. The scheduler's own tests
# get one CPU, as with more the detector crashes on their simulated clock: https://go.dev/issue/78156.
RACE_TESTS ?= ^Test(Lifecycle|SeededFaults|Misses|References|Replacement|Shards|OrderOfDeletion|RepointedConfiguration|HungApplies.*)$$
race:
	@scripts/tools.sh $(TEST_TOOLS)
	CGO_ENABLED=1 go test -race -vet=off -cpu 1 ./internal/api/mirror ./internal/controller/schedule
	CGO_ENABLED=1 go test -race -vet=off -timeout 30m ./test/runtime -run '$(RACE_TESTS)' -parallel 4

e2e:
	@scripts/tools.sh $(E2E_TOOLS)
	go test -tags e2e -p 1 -timeout 3h ./...

FUZZTIME ?= 30s
fuzz:
	@scripts/fuzz.sh -fuzztime $(FUZZTIME)

bench:
	@scripts/tools.sh $(E2E_TOOLS) etcd-3.7.5
	cd bench && go test -p 1 -timeout 3h -bench . -benchtime 1x ./...

lint:
	@scripts/tools.sh actionlint golangci-lint
	.tools/bin/actionlint
	go vet ./...
	.tools/bin/golangci-lint run ./...
	cd bench && ../.tools/bin/golangci-lint run ./...

generate:
	go generate ./...
