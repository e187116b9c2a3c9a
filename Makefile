# Every target works in a fresh clone: the first one that needs Python packages puts them in $(VENV).
PYTHON ?= python3
VENV ?= build/venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed

.PHONY: help demo generate test lint format tools check-tools bench clean
.DELETE_ON_ERROR:

help: ## List these targets
	@sed -n 's/^\([a-z%-]*\):.*## \(.*\)/\1\t\2/p' Makefile | expand -t 14

demo: $(READY) ## Show a kernel's verdict coming true, and a PyTorch program, from bundled H100 reports
	$(BIN)/sassline report fixtures/reports/demo-before.ncu-rep.xz
	$(BIN)/sassline diff fixtures/reports/demo-before.ncu-rep.xz fixtures/reports/demo-after.ncu-rep.xz
	$(BIN)/sassline report fixtures/reports/torch-gpt2.ncu-rep.xz

generate: $(READY) ## Rewrite sections/, the rule entry points and the reference pages
	$(BIN)/python -m sassline.pack.generate
	$(BIN)/python -m tools.reference

test: $(READY) ## Run the tests that need no NVIDIA tools
	$(BIN)/pytest $(ARGS)

lint: $(READY) ## Check format, style, types and layers
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: $(READY) ## Reformat the code
	$(BIN)/ruff format

tools: $(READY) ## Fetch four versions of ncu and two of nvcc from conda-forge
	$(BIN)/python -m tools.fetch

check-tools: tools ## Run the tests that need those tools and a browser, but no GPU
	$(BIN)/pytest -m tools $(ARGS)

bench: bench-reports ## Measure time and memory on saved reports

bench-%: $(READY) ## Measure a speed: tools/bench/%.py
	$(BIN)/python -m tools.bench.$(subst -,_,$*) $(ARGS)

score-%: $(READY) ## Repeat a published accuracy figure: tools/score/%.py
	$(BIN)/python -m tools.score.$(subst -,_,$*) $(ARGS)

fit-%: $(READY) ## Derive a table of constants from the committed measurements: tools/fit/%.py
	$(BIN)/python -m tools.fit.$(subst -,_,$*) $(ARGS)

record-%: $(READY) ## Record fixtures on a GPU: tools/record/%.sh (DEST=folder keeps the committed ones)
	PATH="$(abspath $(BIN)):$$PATH" bash tools/record/$*.sh

clean: ## Remove build/
	rm -rf build

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
