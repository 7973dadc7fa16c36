PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-slow test-lowest label-studio lint format manual calibration schema

demo: $(VENV)/.product
	$(BIN)/evenface demo

# A file stays with one worker, so that its tests share the runs that its fixtures render.
test: lint
	$(BIN)/pytest -n auto --dist loadfile --durations 20 -m "not slow"

test-slow: $(VENV)/.dev
	$(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder --durations 60 -m slow

test-lowest:
	timeout 600 .ci/lowest

# The slow tests would install it too, with one core idle meanwhile.
label-studio: $(VENV)/.dev
	$(BIN)/python -c "from detectors.system.files import cache_root; \
	from labeling.server import installed_server; installed_server(cache_root())"

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry .

format: $(VENV)/.dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

# A broken link is a warning, and any warning fails the build.
manual: $(VENV)/.dev
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs --doctree-dir build/doctrees . build/manual

schema: $(VENV)/.dev
	$(BIN)/python -m tests.support.json_schema >docs/reference/record.schema.json

calibration: $(VENV)/.dev
	OMP_NUM_THREADS=1 $(BIN)/python -m benchmarks.calibration

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable .
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --editable ".[dev]"
	touch $@ $(VENV)/.product
