PYTHON ?= python3
BIN := .venv/bin
BENCH := .bench/bin/python benchmarks
HELD_OUT := benchmarks/data/heldout
# 0.1.0, which the headline benchmark runs beside this version.
RELEASE := bd944dd
HOSTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 \
	@modelcontextprotocol/server-memory@2026.8.31
PLATFORMS := x86_64-unknown-linux-musl \
	$(foreach cpu,x86_64 aarch64,$(cpu)-unknown-linux-gnu $(cpu)-apple-darwin $(cpu)-pc-windows-msvc)

# Or each of pytest's workers compiles all the tests again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo quick test pytest lint hosts bench resolve marketplace

demo: .venv/installed
	@$(BIN)/memoryguard demo

test: lint pytest

# For each change. `tests/conftest.py` says which tests have these markers.
quick: lint
	$(BIN)/pytest -n auto --dist worksteal -m "not external and not slow"

pytest: .venv/installed-dev hosts
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	rm -rf build/layout && mkdir -p build/layout && cp -R memoryguard_hooks build/layout
	cp -R codegraph plugins providers templates build/layout/memoryguard_hooks
	cd build/layout && ../../$(BIN)/lint-imports --no-cache ../../pyproject.toml

# Benchmarks time a wheel: an editable install adds an import hook that users do not have.
bench: .venv/installed-dev hosts
	$(PYTHON) -m venv .bench
	rm -rf build
	.bench/bin/pip install --quiet ".[all,semantic]" pypdf pdfminer.six
	$(PYTHON) -m venv .bench/release
	.bench/release/bin/pip install --quiet "git+file://$(CURDIR)@$(RELEASE)"
	$(BENCH)/once.py $(HELD_OUT)/once-heldout.jsonl --jobs 4 \
		--systems ours release native peer --release .bench/release/bin/python
	$(BENCH)/speed.py --memories 1000
	$(BENCH)/speed.py
	$(BENCH)/speed.py --semantic --source
	$(BENCH)/scale.py --semantic --memories 1000 10000 50000
	$(BENCH)/peer.py
	$(BENCH)/judging.py $(HELD_OUT)/relations-heldout.jsonl
	$(BENCH)/enforcing.py $(HELD_OUT)/enforce-heldout-2.jsonl $(HELD_OUT)/enforce-heldout.jsonl
	$(BENCH)/moments.py $(HELD_OUT)/moments-heldout.jsonl
	$(BENCH)/screening.py $(HELD_OUT)/sensitive_heldout.py
	$(BENCH)/recall.py --semantic=Xenova/all-MiniLM-L6-v2 $(HELD_OUT)/recall-heldout
	$(BENCH)/recall.py --semantic=Xenova/all-MiniLM-L6-v2
	$(BENCH)/lessons.py $(if $(CHATS),--chats $(CHATS))
	$(BENCH)/codegraph.py
	$(BENCH)/codegraph_truth.py --bugs 90
	$(BENCH)/history.py
	$(BENCH)/handoff.py
	$(BENCH)/knowledge.py
	$(BENCH)/documents.py
	$(BENCH)/console.py
	$(BENCH)/vault.py
	$(BENCH)/vault.py --archive 1074
	$(BENCH)/portal.py
	$(BENCH)/relay.py
	$(BENCH)/sharing.py
	$(BENCH)/sync_speed.py
	$(BENCH)/sync_rounds.py --rounds=1000
	$(BENCH)/concurrency.py
	$(BENCH)/patterns.py
	$(BENCH)/long_lines.py
	$(BENCH)/soak.py
	MODEL_RUNS=500 MODEL_SEED=1 $(BIN)/pytest tests/governance/test_model.py
	$(if $(LOCOMO),$(BENCH)/locomo.py $(LOCOMO) --semantic,@echo "For LoCoMo, name its file: make bench LOCOMO=locomo10.zip")

# Needs uv. Wheels alone, since most users have no compiler.
resolve:
	for python in 3.11 3.12 3.13 3.14 3.15; do for platform in $(PLATFORMS); do \
		uv pip compile --quiet pyproject.toml --extra all --only-binary :all: \
			--python-version $$python --python-platform $$platform >/dev/null || exit; \
	done; done

marketplace: .venv/installed
	$(BIN)/python marketplace/generate.py

hosts: $(if $(shell command -v npm),.hosts/installed)

.hosts/installed: Makefile
	npm install --prefix .hosts --ignore-scripts --no-audit --no-fund $(HOSTS)
	touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11+ is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[all,semantic,dev]"
	@touch $@ .venv/installed
