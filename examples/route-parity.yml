# Copy this to .github/workflows/, and commit a route-parity.yaml beside your known-drift file and its baseline.
# The summary holds no text of your own requests. The artifacts do, and whoever can read the repository can fetch them.
name: route-parity

on:
  pull_request:
  # A pull request can read the default branch's cache, but not another pull request's.
  push:
    branches: [main]

permissions:
  contents: read

env:
  # A repository variable that says what to install, such as git+https://HOST/route-parity@COMMIT.
  ROUTE_PARITY: ${{ vars.ROUTE_PARITY }}

jobs:
  release:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        # Shards are cut release by release: list as many as you have releases.
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - id: python
        uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "${ROUTE_PARITY:?set the repository variable ROUTE_PARITY}"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/route-parity
          key: route-parity-${{ matrix.shard }}-${{ steps.python.outputs.python-version }}-${{ hashFiles('route-parity.yaml') }}-${{ vars.ROUTE_PARITY }}
      - name: Measure
        # The merge decides. A shard fails here only if it leaves no report.
        run: route-parity run --shard "$SHARD" --out shard || test -f shard/report.json
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard/report.json
          retention-days: 1

  merge:
    needs: release
    # A skipped job would count as passing.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$ROUTE_PARITY"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - run: route-parity report shards/*
      - if: ${{ !cancelled() && hashFiles('reports/summary.md') != '' }}
        run: cat reports/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: route-parity
          path: reports/
