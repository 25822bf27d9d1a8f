PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PEERS := .venv-peers
CONSTRAINTS ?= constraints.txt
INSTALL := pip install --quiet --constraint $(CONSTRAINTS)

# Packages are installed uncompiled, to be compiled once as they are used.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: report test lint full peers bench docs site

## Write the report on the whole field.
report: $(VENV)/.base
	$(BIN)/rlgauge progress --out out/progress.html

## Run the tests. Those that need an extra, a program or the data folder skip without it.
test: $(VENV)/.test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile -q -rs --durations 8

lint: $(VENV)/.full
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy --strict src

## Install every extra, and the peers that tests and benchmarks are checked against.
full: $(VENV)/.full $(PEERS)/.rliable

bench: full
	RLGAUGE_PEER_PYTHON=$(abspath $(PEERS))/bin/python $(BIN)/python benchmarks/run_all.py

## Regenerate the references and the findings.
docs: $(VENV)/.full
	$(BIN)/python docs/make_reference.py
	$(BIN)/python docs/make_findings.py

## Build the manual and the report as a site in out/site, and check its links.
site: $(VENV)/.site
	$(BIN)/python docs/make_site.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/$(INSTALL) --editable .
	touch $@

$(VENV)/.test: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/$(INSTALL) --editable ".[test]"
	touch $@

$(VENV)/.site: $(VENV)/.base requirements-site.txt
	$(BIN)/$(INSTALL) --no-compile --requirement requirements-site.txt
	touch $@

$(VENV)/.full: pyproject.toml constraints.txt requirements-dev.txt | $(BIN)/python
	$(BIN)/$(INSTALL) --no-compile --editable ".[test,atari,control,figures,cluster,trackers,train]" --requirement requirements-dev.txt
	touch $@ $(VENV)/.test $(VENV)/.base

# rliable does not import with pandas 3, so it lives apart.
$(PEERS)/.rliable: requirements-peers.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --no-compile --requirement requirements-peers.txt
	touch $@
