name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      matrix: ${{ steps.matrix.outputs.matrix }}
    steps:
      - uses: actions/checkout@v4
      - id: matrix
        run: |
          matrix=$(cargo xtask matrix all --mode all --github)
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"

  test:
    needs: plan
    name: ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    env:
      SHARD: ${{ matrix.shard }}
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
        with:
          cache-name: ${{ matrix.target }}
      - run: cargo xtask test-arch all --mode all --shard "$SHARD" --json "results/$TARGET.json"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.target }}
          path: results

  report:
    needs: test
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: results
          merge-multiple: true
      - run: |
          cargo xtask merge results/*.json --json report/results.json --html report/index.html \
            --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report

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
      - run: cargo xtask test-arch all --against openmpi
      - run: cargo xtask test-arch all --against ucx
      - run: cargo xtask test-arch all --against ucx-reloc
