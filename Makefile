# Each target sets up what it needs in .venv, and rebuilds the kernels that have changed.
PYTHON ?= python3
BIN := .venv/bin
KERNELS := $(wildcard $(addprefix navkit/_core/*/*.,pyx pxi pxd h))
INSTALL := NAVKIT_COMPILED_IN_PLACE=1 PYTHONWARNINGS=ignore $(BIN)/python -m pip install -q --no-build-isolation -e
PYTEST := $(BIN)/python -m pytest -q -n auto --maxprocesses 8 --dist worksteal
ASV := $(BIN)/asv --config asv_bench/asv.conf.json
KERNEL_TESTS := $(addprefix tests/,core volume rules planning vehicles autopilots checking live \
	project/test_bad_input.py project/test_fuzz.py project/test_stress.py)
BUILD_FILES := setup.py pyproject.toml MANIFEST.in Makefile tests/mutants.py .ci/run $(wildcard .ci/*.py)
CHECKSUM := cksum $(sort $(KERNELS) $(BUILD_FILES)) | cksum

.PHONY: demo test lint docs bench build wheel check-install check-kernels kernels-are-checked sanitize mutants lowest clean

demo: build
	$(BIN)/navkit demo

test: build .venv/.test
	$(PYTEST) --doctest-modules $(ARGS)

# cython-lint looks at the code of a .pxi file only under another suffix.
lint: build .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lint && mkdir -p build/lint && cp -R navkit/_core/* build/lint
	for file in build/lint/*/*.pxi; do cp $$file $$file.pyx; done
	PATH="$(abspath $(BIN)):$$PATH" cython-lint navkit/_core/*/*.pxd navkit/_core/*/*.pyx build/lint/*/*.pxi.pyx
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest navkit._core --mypy-config-file pyproject.toml --allowlist .ci/stubtest-allowlist.txt
	$(BIN)/lint-imports

docs: build .venv/.dev
	$(BIN)/mkdocs build --strict -q -d build/docs

bench: build .venv/.dev
	$(ASV) machine --yes > /dev/null
	$(ASV) run --python=same --show-stderr $(ARGS)

build: .venv/.built

# An sdist, and a wheel from that alone. The other targets then run on that wheel's kernels.
wheel: | .venv/.tools
	$(BIN)/python -m pip install -q build
	rm -rf build/dist navkit.egg-info
	$(BIN)/python -m build --quiet --no-isolation --outdir build/dist
	$(BIN)/python .ci/unpack_wheel.py build/dist/*.whl
	@touch .venv/.compiled

# After `make wheel`.
check-install:
	$(BIN)/python .ci/check_install.py build/dist/*.whl

# CI runs these unless the checksum that they last passed with, which is to be committed, is still that of the files.
check-kernels: sanitize mutants lowest
	$(if $(ARGS),,$(CHECKSUM) > .ci/kernels-checked)

kernels-are-checked:
	@$(CHECKSUM) | cmp -s - .ci/kernels-checked

# In a folder of its own, so that the usual kernels stay as they are. The root conftest.py would import those.
sanitize: build .venv/.test
	NAVKIT_DEBUG=1 $(BIN)/python setup.py -q build --build-lib build/sanitized
	PYTHONPATH="$(abspath build/sanitized)" PYTHONSAFEPATH=1 ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 \
		LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
		$(PYTEST) --confcutdir tests --capture=sys -m "not unsanitized" $(or $(ARGS),$(KERNEL_TESTS))

mutants: build .venv/.test
	$(BIN)/python tests/mutants.py

lowest: | .venv/.tools
	$(BIN)/python .ci/check_install.py --lowest

clean:
	rm -rf .venv build navkit.egg-info
	find navkit -name '*.so' -delete

.venv/.tools:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "navkit needs Python 3.11 or later. Name one: make PYTHON=python3.12"; exit 1; }
	@$(PYTHON) .ci/check_compiler.py
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -q "setuptools>=77" "Cython>=3.1"
	@touch $@

.venv/.compiled: $(KERNELS) setup.py | .venv/.tools
	@$(BIN)/python .ci/check_compiler.py
	@echo "Compiling the kernels. The first time takes about a minute on two cores."
	$(BIN)/python setup.py -q build_ext --inplace
	@touch $@

.venv/.built: pyproject.toml | .venv/.compiled
	$(INSTALL) .
	@touch $@

.venv/.test .venv/.dev: pyproject.toml | .venv/.built
	$(INSTALL) ".[$(subst .,,$(@F))]"
	@touch $@
