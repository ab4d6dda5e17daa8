PYTHON ?= python3
# Where the CPU build of torch comes from, on Linux without a GPU. Empty: pip's usual index.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder

.PHONY: serve test pytest quick check format install

serve: install
	$(BIN)/c4league serve $(FLAGS)

test: check pytest

pytest: .venv/.dev
	command -v chromium-headless-shell || command -v chromium || command -v chromium-browser \
		|| $(BIN)/playwright install chromium
	@command -v firefox-esr || echo "There is no firefox-esr on the path, so the test in Firefox is skipped."
	$(PYTEST) $(FLAGS)

quick: .venv/.dev
	$(PYTEST) -m "not slow" $(FLAGS)

check: .venv/.dev
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	PYTHON="$(PYTHON)" TORCH_INDEX="$(TORCH_INDEX)" sh scripts/install.sh
	touch $@

.venv/.dev: .venv/.installed
	PYTHON="$(PYTHON)" TORCH_INDEX= EXTRAS='[dev]' sh scripts/install.sh
	@# Its ConnectX runner needs none of its other games' packages, whose pins clash with ours.
	$(BIN)/pip install --quiet --no-deps kaggle-environments==1.33.2
	touch $@
