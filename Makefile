PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# Compiling every installed module takes minutes. Python compiles the few that get imported.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test lint bench

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python scripts/fetch_language_data.py spacy
	touch $@

demo: install
	$(BIN)/python scripts/demo_album.py build/demo/photos
	$(BIN)/photale tell build/demo/photos --store build/demo/store

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# make bench PHOTOS=a/folder/of/photos
bench: install
	$(BIN)/python benchmarks/speed.py $(PHOTOS)
