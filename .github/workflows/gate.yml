name: gate

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - id: python
        uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
      - uses: actions/cache@v4
        with:
          path: ~/.cache/route-parity
          # An environment links to the very Python that made it, patch version and all.
          key: engines-${{ steps.python.outputs.python-version }}-${{ hashFiles('harness/route_parity/**/locks/*', 'templates/*') }}
      - run: PATH="$RUNNER_TEMP/bin:$PATH" .ci/run
      - if: ${{ !cancelled() && hashFiles('reports/summary.md') != '' }}
        run: cat reports/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: reports/
