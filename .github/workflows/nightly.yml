name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  REQUEST: all --mode all

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      matrix: ${{ steps.plan.outputs.matrix }}
    steps:
      - uses: actions/checkout@v4
      - id: plan
        uses: ./
        with:
          step: plan
          args: ${{ env.REQUEST }}

  test:
    needs: plan
    name: ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          args: ${{ env.REQUEST }}
          shard: ${{ matrix.shard }}
          # The tools of so many targets would push each other out of the repository's cache.
          cache: false

  report:
    needs: test
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: ./
        with:
          step: merge

  extras:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
        with:
          cache-name: extras
      - run: |
          sudo apt-get update
          sudo apt-get install --yes podman mmdebstrap debian-archive-keyring
          cargo install --locked --version 0.2.5 cross
      - run: cargo test -p everyarch --test cross --test install
      - run: cargo xtask test-arch all --against llvm-libc
      - run: cargo xtask test-arch all --against openmpi
      - run: cargo xtask test-arch all --against ucx
      - run: cargo xtask test-arch all --against ucx-reloc

  # In groups, so that the tools fit on a runner's disk.
  targets:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        targets: [glibc, musl, bare-metal wasm32-wasip1 x86_64-windows]
    steps:
      - uses: actions/checkout@v4
      - run: scripts/bootstrap
      - run: cargo test -p everyarch --test every_target
        env:
          TARGETS: ${{ matrix.targets }}

  checkers:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
        with:
          cache-name: checkers
      - run: cargo xtask test-arch riscv64 --check all

  mutants:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        library: [arch, atomic, hook, reduce, selector]
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
        with:
          cache-name: mutants
      - run: cargo install --locked --version 27.1.0 cargo-mutants
      - run: scripts/mutants ${{ matrix.library }} --in-place

  census:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
        with:
          cache-name: census
      - run: cargo xtask census --shard ${{ matrix.shard }}/4
