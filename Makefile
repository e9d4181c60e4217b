PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadfile
KNOWN ?= known-drift.yaml

.PHONY: run test test-quick test-slow test-all lint verify nightly bench locks

run: $(INSTALLED)
	$(BIN)/route-parity run --known $(KNOWN) $(ARGS)

test: $(INSTALLED)
	$(PYTEST) $(ARGS)

test-quick: $(INSTALLED)
	$(PYTEST) -m 'not (engine or browser or slow)' $(ARGS)

test-slow: $(INSTALLED)
	$(PYTEST) -m slow -rfEs $(ARGS)

test-all: $(INSTALLED)
	$(PYTEST) -m 'slow or not slow' $(ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

verify: $(INSTALLED)
	$(BIN)/python tools/verify.py $(ARGS)

ENGINE ?= cuda
NIGHTLY ?= reports/nightly
RELEASES ?= 0.5.10.post1 0.5.20 0.5.23 1.0.1 latest

# last.json outlives a night that fails before it has a report.
nightly: $(INSTALLED)
	$(BIN)/route-parity run --engine $(ENGINE) $(addprefix --release ,$(RELEASES)) --known $(KNOWN) --out $(NIGHTLY) \
		$(addprefix --previous ,$(wildcard $(NIGHTLY)/last.json)) $(ARGS); \
	status=$$?; \
	if [ $$status -le 1 ] || [ ! -f $(NIGHTLY)/last.json ]; then cp $(NIGHTLY)/report.json $(NIGHTLY)/last.json; fi; \
	exit $$status

bench: $(INSTALLED)
	$(BIN)/python tools/bench.py $(REQUESTS) $(ARGS)

locks: $(INSTALLED)
	for script in tools/lock*.py; do $(BIN)/python $$script || exit; done

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable '.[dev]'
	$(BIN)/python -m compileall -q harness
	touch $@
