# Copy this to .github/workflows/ in a fork of SGLang. It fails a pull request that changes any prompt, or any refusal.
name: prompts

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
  against-base:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        route: [chat, messages, responses]
    env:
      # Give both runs --family for the models that you serve, if the default eight are not those.
      ROUTES: ${{ matrix.route }}@./base,${{ matrix.route }}@./pull-request
    steps:
      # This is the pull request merged into its base, so the first parent is the base.
      - uses: actions/checkout@v4
        with:
          path: pull-request
          fetch-depth: 2
      - run: git -C pull-request worktree add --detach ../base 'HEAD^1'
      - id: python
        uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "${ROUTE_PARITY:?set the repository variable ROUTE_PARITY}"
      - uses: actions/cache@v4
        with:
          path: ~/.cache/route-parity
          key: route-parity-${{ steps.python.outputs.python-version }}-${{ hashFiles('pull-request/python/pyproject.toml') }}-${{ vars.ROUTE_PARITY }}
      - name: Record the base
        # A request that crashes both builds fails a run until it is accepted. The base's own crashes are accepted here.
        run: |
          git -C pull-request checkout --quiet --detach 'HEAD^1'
          route-parity run --routes "$ROUTES" --out on-base || test $? = 1
          route-parity accept on-base --known base.yaml --reason "As on the base."
          git -C pull-request checkout --quiet "$GITHUB_SHA"
      - name: Compare
        if: github.event_name == 'pull_request'
        run: route-parity run --routes "$ROUTES" --known base.yaml
      - if: ${{ !cancelled() && hashFiles('reports/summary.md') != '' }}
        run: cat reports/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ failure() }}
        uses: actions/upload-artifact@v4
        with:
          name: prompts-${{ matrix.route }}
          path: reports/
