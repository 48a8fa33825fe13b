name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  nightly:
    name: make ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        target: [soak, e2e, cover, fuzz, upjet-aws]
    steps:
      # Some tests build graft from a released commit.
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0
      - if: matrix.target == 'upjet-aws'
        uses: actions/checkout@v5
        with:
          persist-credentials: false
          repository: crossplane-contrib/provider-upjet-aws
          ref: 75a4c57162d00616f8fb480f9153df5fa55b5a26
          path: bin/provider-upjet-aws
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
          cache-dependency-path: "**/go.sum"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: .tools
          key: tools-${{ matrix.target }}-${{ runner.arch }}-${{ hashFiles('scripts/tools.lock', 'scripts/tools.sh') }}
      - run: make "$TARGET" SOAK_FOR=60m CHECKOUT=bin/provider-upjet-aws
        env:
          TARGET: ${{ matrix.target }}
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: failing-inputs-${{ matrix.target }}
          path: |
            **/testdata/rapid
            **/testdata/fuzz
