PYTHON ?= python3
# deepface needs onnxruntime, which has no build for a later Python.
DEEPFACE_PYTHON ?= python3.14
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: run test demo lint accuracy auto compreface everyday speed interfaces memory fits papers safety lock

run: .venv/run.stamp  ## Start the service. Pass options as ARGS="--port 9000".
	$(BIN)/facespace serve $(ARGS)

test: .venv/dev.stamp
	$(BIN)/pytest --numprocesses=3 --dist=worksteal $(ARGS)

demo accuracy auto compreface everyday interfaces memory safety: .venv/dev.stamp
	$(BIN)/python -m benchmarks.$@ $(ARGS)

speed: .venv/dev.stamp .venv/deepface.stamp
	$(BIN)/python -m benchmarks.speed $(ARGS)

papers: .venv/papers.stamp
	$(BIN)/python -m benchmarks.papers $(ARGS)

fits: .venv/peers.stamp
	PYTHONPATH=.venv/peers $(BIN)/python -m benchmarks.fits $(ARGS)

lint: .venv/dev.stamp
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/venv.stamp: .python-version
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("Facespace needs Python 3.15 or later. Name one, as in: make run PYTHON=python3.15")'
	$(PYTHON) -m venv --clear .venv
	@touch $@

.venv/run.stamp: .venv/venv.stamp pyproject.toml requirements/build.txt requirements/run.txt
	$(PIP) -r requirements/build.txt -r requirements/run.txt
	$(PIP) --no-deps --no-build-isolation --editable .
	@touch $@

.venv/dev.stamp: .venv/run.stamp requirements/dev.txt
	$(PIP) -r requirements/dev.txt
	@touch $@

.venv/papers.stamp: .venv/dev.stamp requirements/papers.txt
	$(PIP) -r requirements/papers.txt
	@touch $@

# OpenCV's contrib build would overwrite the one that the service uses, so it gets its own folder.
.venv/peers.stamp: .venv/dev.stamp requirements/peers.txt
	$(PIP) --no-deps --upgrade --target .venv/peers -r requirements/peers.txt
	@touch $@

.venv/deepface.stamp: .venv/venv.stamp requirements/deepface.txt
	$(DEEPFACE_PYTHON) -m venv .venv/deepface
	.venv/deepface/bin/pip install --quiet --disable-pip-version-check -r requirements/deepface.txt
	@touch $@

COMPILE_FOR := uv pip compile --quiet --universal --no-header --no-annotate $(ARGS) --python-version
COMPILE := $(COMPILE_FOR) 3.15

lock:  ## Needs uv. ARGS=--upgrade moves to the newest versions.
	$(COMPILE) pyproject.toml --all-extras --group dev -o requirements/dev.txt
	$(COMPILE) pyproject.toml --all-extras -c requirements/dev.txt -o requirements/run.txt
	$(COMPILE) --group build -c requirements/dev.txt -o requirements/build.txt
	$(COMPILE_FOR) 3.14 --group deepface -o requirements/deepface.txt
	$(COMPILE) --group papers -c requirements/dev.txt -o requirements/papers.txt
	$(COMPILE) --group peers -c requirements/dev.txt --no-deps -o requirements/peers.txt
