# Each target makes the environment that it needs. PYTHON must be 3.11 or newer.
PYTHON ?= python3
RUN := .venv-run
DEV := .venv
CUDA := .venv-cuda

.PHONY: demo test lint check-wheel check-cuda

demo: $(RUN)/installed
	@$(RUN)/bin/sba-run examples/news.txt

test: $(DEV)/installed
	$(DEV)/bin/pytest --numprocesses 2 --dist loadfile

lint: $(DEV)/installed
	$(DEV)/bin/ruff check .
	$(DEV)/bin/ruff format --check .
	$(DEV)/bin/mypy

# The built wheel, installed alone and run from outside the checkout.
check-wheel: $(DEV)/installed
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(DEV)/bin/python -m build --outdir "$$scratch" . > /dev/null; \
	$(PYTHON) -m venv "$$scratch/env"; \
	"$$scratch/env/bin/pip" install --quiet "$$scratch"/*.whl; \
	$(DEV)/bin/sba-run examples/news.txt > "$$scratch/expected.txt"; \
	cd "$$scratch"; \
	env/bin/python -c "import importlib.util as u; assert not u.find_spec('torch')"; \
	env/bin/sba-run "$(CURDIR)/examples/news.txt" | diff - expected.txt

check-cuda: $(CUDA)/installed
	$(CUDA)/bin/sba-bench cuda $(TEXT)
	$(CUDA)/bin/sba-bench train --device cuda

$(DEV)/installed: EXTRAS := [dev]
$(CUDA)/installed: EXTRAS := [cuda,train,bench]
%/installed: pyproject.toml
	@echo "Installing into $* ..." >&2
	@$(PYTHON) -m venv $*
	@$*/bin/python -m pip install --quiet --disable-pip-version-check --editable ".$(EXTRAS)" >&2
	@touch $@
