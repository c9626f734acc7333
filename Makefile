PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
# The tests that start other programs, or install the package.
REAL := tests/real_celery tests/cli/test_installing.py tests/views/test_alerts.py \
	$(wildcard tests/*/test_real_*.py tests/deploy/test_shell_*.py)

.PHONY: demo test test-real test-celery-5.6 test-debian fuzz lint docs benchmark corpus

demo: .venv/.installed
	@echo "== fixtures/before"
	@cd fixtures/before && { "$(BIN)/celery-queue-lint" --no-cache; test $$? -eq 1; }
	@echo
	@echo "== a copy of it, migrated by fixtures/worksheet.csv"
	@copy=$$(mktemp -d) && trap 'rm -rf "$$copy"' EXIT && cp -R fixtures/before/. "$$copy" && \
		cd "$$copy" && set -- --no-cache --from "$(CURDIR)/fixtures/worksheet.csv" && \
		"$(BIN)/celery-queue-lint" plan --diff "$$@" 2>/dev/null && echo && \
		"$(BIN)/celery-queue-lint" plan --apply "$$@" && echo && \
		"$(BIN)/celery-queue-lint" --no-cache

test: .venv/.installed-dev
	"$(BIN)/pytest" -q -n auto $(addprefix --ignore=,$(REAL))

test-real: test-celery-5.6
	"$(BIN)/pytest" -q -n auto $(REAL)

# Debian 12's Python is 3.11.2, whose regular expressions differ from those of later releases.
test-debian:
	/usr/bin/python3 -m venv .venv-debian
	.venv-debian/bin/pip install -q -e ".[dev]"
	.venv-debian/bin/pytest -q -n auto tests/python tests/semantics tests/deploy tests/test_cases.py

test-celery-5.6: .venv/.installed-dev .venv-celery-5.6/.installed
	CELERY_PYTHON="$(CURDIR)/.venv-celery-5.6/bin/python" "$(BIN)/pytest" -q -n auto tests/real_celery

fuzz: .venv/.installed-dev
	"$(BIN)/python" -m tests.fuzz --seconds $(or $(SECONDS),60) --seed $(or $(SEED),0)

lint: .venv/.installed-dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

docs: .venv/.installed-dev
	"$(BIN)/python" -m tests.generated_docs

benchmark: .venv/.installed-dev
	"$(BIN)/pip" install -q celery-audit==0.1.0
	"$(BIN)/python" -m benchmarks $(PROJECTS)

corpus: .venv/.installed
	@"$(BIN)/python" -u -m corpus "$(CORPUS)" --only "$(ONLY)" \
		$(if $(OLD),--old "$(OLD)") $(if $(NEW),--new "$(NEW)")

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	"$(BIN)/pip" install -q -e .
	touch $@

.venv/.installed-dev: .venv/.installed
	"$(BIN)/pip" install -q -e ".[dev]"
	touch $@

.venv-celery-5.6/.installed:
	$(PYTHON) -m venv .venv-celery-5.6
	.venv-celery-5.6/bin/pip install -q "celery>=5.6,<5.7" django
	touch $@
