BIN := .venv/bin
PYTHON ?= python3

.PHONY: demo test test-mmpose lint

demo: .venv/installed
	$(BIN)/kinehub demo

test: .venv/installed
	$(BIN)/pytest -n 2 --dist loadfile

test-mmpose: .venv/installed
	$(BIN)/pytest tests/loaders/mmpose/check_mmpose.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -c constraints.txt -e '.[dev]'
	touch $@
