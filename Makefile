# One set of build flags for tests and releases, so that they share the build cache.
export CGO_ENABLED := 0
export GOFLAGS := $(shell go env GOFLAGS) -trimpath
# Property tests draw the same cases on every run. RAPID_SEED=0 draws new ones.
export RAPID_SEED ?= 1

PLANE := etcd kube-apiserver kubectl
providers = $(addprefix terraform-provider-,$(1))
TEST_TOOLS := $(PLANE) kube-controller-manager tofu vault postgres helm \
	$(call providers,random random-3.1.0 null local time tls tls-3.1.0 vault postgresql restapi kubernetes helm helm-2.17.0)
AWS_TOOLS := moto_server $(call providers,aws)
LARGE_PROVIDERS := $(call providers,aws aws-6.4.0 azuread azurerm google grafana keycloak)

# The end-to-end suites, and what each needs besides TEST_TOOLS. A file joins one with the line "// Suite: NAME".
SUITES := aws changes crds deploy dist faults generate graphs histories importing language losses manual modules namesakes neighbours providers replacing schemas simulation stack switch terraform versions
aws_TOOLS := $(AWS_TOOLS)
crds_TOOLS := $(LARGE_PROVIDERS)
deploy_TOOLS := crossplane prometheus
dist_TOOLS := $(call providers,aws)
generate_TOOLS := $(call providers,aws)
importing_TOOLS := $(AWS_TOOLS)
manual_TOOLS := $(AWS_TOOLS) $(call providers,azurerm google)
namesakes_TOOLS := $(AWS_TOOLS)
replacing_TOOLS := $(AWS_TOOLS)
schemas_TOOLS := $(LARGE_PROVIDERS)
switch_TOOLS := crossplane function-go-templating

# Each folder of bench is a part of `make bench`.
BENCHES := $(patsubst bench/%/,%,$(wildcard bench/*/))

# The two libraries are modules of their own, which ./... leaves out.
PACKAGES := ./... ./conversion/... ./webhook/...

DIST_PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

.PHONY: build dist demo test cover race e2e upjet-aws public-modules soak fuzz bench bench-long lint generate tidy pin
.PHONY: $(SUITES:%=e2e-%) $(BENCHES:%=bench-%)
.NOTPARALLEL:

build:
	go build -o bin/ ./cmd/graft ./cmd/graft-gen

demo:
	@scripts/tools.sh $(PLANE) terraform-provider-random
	go build -o bin/ ./cmd/graft
	@scripts/demo.sh

dist:
	@scripts/dist.sh $(DIST_PLATFORMS)

# Go's cache of results does not know the sources of the programs that tests start, hence -count. Tests spend much of
# their time waiting for servers, so more run at once than a small machine has cores, and the longest package goes first.
TEST := -count 1 -vet=off -timeout 20m -p 4 -parallel 4
UNIT = $$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' $(PACKAGES) | grep -v /graft/test/)
PROGRAMS := ./cmd/graft ./cmd/graft-gen ./internal/testing/testprovider/terraform-provider-ledger
# The API server, kubectl and the linker then spend less on collecting garbage.
test cover: export GOGC ?= 300
test: export GRAFT_TEST_BUILT := $(PROGRAMS)
# Linking the tests takes minutes, and go test links none that it finds unchanged in the folder of -o. Some packages
# under test/ have the name of another, so they need a folder of their own.
test:
	@scripts/tools.sh $(TEST_TOOLS)
	go build -buildvcs=false -ldflags='-s -w' -o bin/test/ $(PROGRAMS)
	@status=0; \
	go test $(TEST) -ldflags='-s -w' -o bin/test/unit/ $(UNIT) || status=1; \
	go test $(TEST) -ldflags='-s -w' -o bin/test/integration/ ./test/runtime ./test/... || status=1; \
	exit $$status

cover:
	@scripts/tools.sh $(TEST_TOOLS)
	@scripts/cover.sh $(TEST) ./test/runtime $(PACKAGES)

# The race detector needs a C compiler. The tests build the graft that they start with it too, which makes them slow,
# so RACE_TESTS picks those of test/runtime in which most goes on at once. The scheduler's own tests
# get one CPU, as with more the detector crashes on their simulated clock: https://go.dev/issue/78156.
RACE_TESTS ?= ^Test(Lifecycle|SeededFaults|Misses|References|Replacement|Shards|OrderOfDeletion|RepointedConfiguration|HungApplies.*)$$
race:
	@scripts/tools.sh $(TEST_TOOLS)
	CGO_ENABLED=1 go test -race -vet=off -cpu 1 ./internal/api/mirror ./internal/controller/schedule
	CGO_ENABLED=1 go test -race -vet=off -count 1 -timeout 30m -tags e2e ./test/runtime -run '$(RACE_TESTS)' -parallel 4 -faults 12

# One suite's failure does not keep the others from running.
e2e:
	@$(MAKE) --no-print-directory --keep-going $(SUITES:%=e2e-%)

$(SUITES:%=e2e-%): e2e-%:
	@scripts/tools.sh $(TEST_TOOLS) $($*_TOOLS)
	scripts/e2e.sh $* $(FLAGS)

upjet-aws:
	$(if $(CHECKOUT),,$(error give a clone of crossplane-contrib/provider-upjet-aws as CHECKOUT=FOLDER))
	@scripts/tools.sh $(PLANE) tofu $(AWS_TOOLS)
	go test -count 1 -timeout 30m -tags checkout ./test/upjet -run TestTakeOverAWS -aws '$(abspath $(CHECKOUT))'

public-modules:
	$(if $(MODULES),,$(error give a folder of public modules as MODULES=FOLDER; test/modules/public_test.go describes it))
	@scripts/tools.sh $(TEST_TOOLS) $(AWS_TOOLS) $(call providers,cloudinit external)
	go test -count 1 -timeout 40m -tags checkout ./test/modules -modules '$(abspath $(MODULES))' $(FLAGS)

SOAK_FOR ?= 10m
soak:
	@scripts/tools.sh $(TEST_TOOLS)
	@scripts/soak.sh $(SOAK_FOR)

FUZZTIME ?= 30s
fuzz:
	@scripts/fuzz.sh -fuzztime $(FUZZTIME)

bench: $(BENCHES:%=bench-%)

BENCH ?= .
# `make bench` leaves these, the longest, to `make bench-long`.
LONG_BENCH := Scale|AWSAccounts|ModuleFleet|Soak|BesideCommit
BENCH_TOOLS ?= moto_server $(LARGE_PROVIDERS) etcd-3.7.5
$(BENCHES:%=bench-%): bench-%:
	@scripts/tools.sh $(TEST_TOOLS) $(BENCH_TOOLS)
	cd bench && go test -p 1 -timeout 3h -bench '$(BENCH)' $(if $(filter .,$(BENCH)),-skip '$(LONG_BENCH)') -benchtime 1x ./$*/... $(FLAGS)

bench-long:
	@$(MAKE) --no-print-directory bench-run BENCH='$(LONG_BENCH)'

# Cached findings name their files by absolute path, so those of another clone would be checked against its files.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache
lint:
	@scripts/tools.sh actionlint golangci-lint
	.tools/bin/actionlint
	go vet $(PACKAGES)
	.tools/bin/golangci-lint run $(PACKAGES)
	cd bench && ../.tools/bin/golangci-lint run ./...

generate:
	go generate ./...

tidy:
	for module in . conversion webhook bench; do (cd $$module && $(CURDIR)/scripts/modules.sh go mod tidy) || exit; done

pin:
	@scripts/modules.sh pin
