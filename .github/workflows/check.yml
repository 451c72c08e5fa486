name: Check

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: check-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: ./.github/actions/prepare
        with:
          cache-name: check
      - uses: taiki-e/install-action@nextest
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
