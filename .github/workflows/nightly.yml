name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly

jobs:
  gpu:
    # The runner keeps its cache of environments and weights from night to night.
    runs-on: [self-hosted, linux, gpu]
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v4
      - name: Last night's report
        uses: actions/cache/restore@v4
        with:
          path: reports/nightly/last.json
          key: nightly-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nightly-
      - run: make nightly
        env:
          HF_TOKEN: ${{ secrets.HF_TOKEN }}
      - if: ${{ !cancelled() && hashFiles('reports/nightly/summary.md') != '' }}
        run: cat reports/nightly/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: reports/nightly/last.json
          key: nightly-${{ github.run_id }}-${{ github.run_attempt }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: nightly
          path: reports/nightly/

  slow-tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # These tests install more releases than the gate does, so they keep a cache of their own.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/route-parity
          key: slow-engines-${{ hashFiles('harness/route_parity/**/locks/*', 'templates/*') }}
          restore-keys: engines-${{ hashFiles('harness/route_parity/**/locks/*', 'templates/*') }}
      - run: make test-slow
