# Each target sets up what it needs in .venv, and rebuilds the kernels that have changed.
PYTHON ?= python3
BIN := .venv/bin
KERNELS := $(wildcard navkit/_core/*/*.p[xy][dxi] navkit/_core/*/*.h)
INSTALL := NAVKIT_COMPILED_IN_PLACE=1 PYTHONWARNINGS=ignore $(BIN)/python -m pip install -q --no-build-isolation -e
PYTEST := $(BIN)/python -m pytest -q -n auto --maxprocesses 8 --dist worksteal
ASV := $(BIN)/asv --config asv_bench/asv.conf.json

.PHONY: demo test sanitize lint docs bench build clean

demo: build
	$(BIN)/navkit demo

test: build .venv/.test
	$(PYTEST) $(ARGS)

# In a folder of its own, so that the usual kernels stay as they are.
sanitize: build .venv/.test
	NAVKIT_DEBUG=1 $(BIN)/python setup.py -q build --build-lib build/sanitized
	PYTHONPATH="$(abspath build/sanitized)" PYTHONSAFEPATH=1 ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
		$(PYTEST) --capture=sys -m "not unsanitized" $(ARGS)

lint: build .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint navkit/_core
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest navkit._core --mypy-config-file pyproject.toml --allowlist .ci/stubtest-allowlist.txt
	$(BIN)/lint-imports

docs: build .venv/.dev
	$(BIN)/mkdocs build --strict -q -d build/docs

bench: build .venv/.dev
	$(ASV) machine --yes > /dev/null
	$(ASV) run --python=same --show-stderr $(ARGS)

build: .venv/.built

clean:
	rm -rf .venv build navkit.egg-info navkit/_core/*.so

.venv/.tools:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "navkit needs Python 3.11 or later. Name one: make PYTHON=python3.12"; exit 1; }
	@$(PYTHON) .ci/check_compiler.py
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q "setuptools>=77" "Cython>=3.1"
	@touch $@

.venv/.compiled: $(KERNELS) setup.py | .venv/.tools
	@$(BIN)/python .ci/check_compiler.py
	@echo "Compiling the kernels. The first time takes a minute or two."
	$(BIN)/python setup.py -q build_ext --inplace
	@touch $@

.venv/.built: pyproject.toml | .venv/.compiled
	$(INSTALL) .
	@touch $@

.venv/.test .venv/.dev: pyproject.toml | .venv/.built
	$(INSTALL) ".[$(subst .,,$(@F))]"
	@touch $@
