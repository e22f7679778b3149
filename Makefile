PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SERVICES ?= $(abspath build/services)

# Compiling every installed module takes minutes. Python compiles the few that get imported,
# and `install` has it do so for those that `tell` imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install services demo test test-all lint bench

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python scripts/fetch_language_data.py spacy
	$(BIN)/python scripts/precompile.py
	touch $@

demo: install
	$(BIN)/python scripts/demo_album.py build/demo/photos
	$(BIN)/photale tell build/demo/photos --store build/demo/store

# The servers that tests/machines runs. Without them its tests skip.
services:
	test -x $(SERVICES)/bin/weed || micromamba create --yes --quiet --prefix $(SERVICES) \
	    --channel conda-forge postgresql seaweedfs docker-compose

test: WHICH := -m 'not slow'
test test-all: install
	PATH="$(SERVICES)/bin:$$PATH" $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(WHICH)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# make bench [PHOTOS=a/folder/or/zip/of/JPEGs]
bench: install
	$(BIN)/python benchmarks/speed.py $(PHOTOS)
