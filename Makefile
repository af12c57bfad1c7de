PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
PARTS := analysis cli extractors featurestore pipeline schemas

.PHONY: install demo test lint types

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP_INSTALL) .
	$(BIN)/python -m compileall -q $(PARTS)
	touch $@

.venv/installed-dev: .venv/installed
	$(PIP_INSTALL) ".[bayes,ray,train,dev]"
	touch $@

demo: install
	$(BIN)/python examples/make_corpus.py build/demo/sample
	$(BIN)/fx --store build/demo/store extract build/demo/sample
	$(BIN)/fx --store build/demo/store query "$$(cat examples/overview.sql)"

test: lint types
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --durations 15

lint: .venv/installed-dev build/layout/fx
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cd build/layout && ../../$(BIN)/lint-imports ../../pyproject.toml

types: .venv/installed-dev build/layout/fx
	cd build/layout && ../../$(BIN)/mypy --config-file ../../pyproject.toml -p fx

# mypy and import-linter read folders, so they need the parts laid out as they are installed.
build/layout/fx: Makefile
	rm -rf $@ && mkdir -p $@ && touch $@/__init__.py
	for part in $(PARTS); do ln -s ../../../$$part $@/$$part; done
