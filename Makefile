# `make run PROFILE=dev` leaves matchbook's own code unoptimised.
PROFILE ?= release
TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
BINARY := $(TARGET)/$(PROFILE:dev=debug)/matchbook
DEBUG_BINARY := $(TARGET)/debug/matchbook
PYTHON := target/python/bin
EXTENSION := python/matchbook/_native.abi3.so
MATURIN := target/maturin/bin/maturin
OIDC_PROVIDER := target/oidc/bin/oidc-provider-mock
FRONTEND_SOURCES := $(shell find frontend -type f -not -path '*/node_modules/*' -not -path 'frontend/dist/*') README.md $(wildcard docs/*)

# The extension takes Python's symbols from the process that loads it.
export PYO3_BUILD_EXTENSION_MODULE := 1

.PHONY: run build install python dist test test-browser test-python test-spark test-services test-install lint reference stress bench package

run: build ## Builds, runs the demo and serves the workbench
	$(BINARY) run demo
	$(BINARY) serve

build: frontend/dist/index.html
	cargo build --profile $(PROFILE) --locked

install: frontend/dist/index.html ## Puts matchbook in ~/.cargo/bin
	cargo install --locked --path .

python: frontend/dist/index.html ## An unoptimised Python package, to use with PYTHONPATH=python
	cargo build --locked --package matchbook-python
	install $(TARGET)/debug/lib_native.so $(EXTENSION)

dist: frontend/dist/index.html $(MATURIN) ## Writes the wheel, the source distribution and the binary's archive to dist/
	PATH=$(CURDIR)/$(dir $(MATURIN)):$$PATH python/dist.sh

test: frontend/dist/index.html ## Needs only Rust and Node
	cargo test --locked
	cd frontend && npm test

test-browser: $(DEBUG_BINARY) $(OIDC_PROVIDER) ## Needs Chromium, LibreOffice and Python
	cd frontend && MATCHBOOK_BIN=$(DEBUG_BINARY) npm run e2e
	cargo test --locked --test suite -- --ignored libreoffice

test-python: $(DEBUG_BINARY) python $(PYTHON)/ruff ## Tests the package, compares expressions and tables with Python's, matches the traps, and sends mail
	$(PYTHON)/python -m pytest --quiet
	python3 tests/python/compare_expressions.py $(DEBUG_BINARY)
	$(PYTHON)/python tests/python/exchange_tables.py $(DEBUG_BINARY)
	$(PYTHON)/python tests/python/withstand_traps.py $(DEBUG_BINARY)
	$(PYTHON)/python tests/python/send_mail.py $(DEBUG_BINARY)

test-spark: python $(PYTHON)/ruff ## Needs Java 17. Starts a local cluster of two executors
	$(PYTHON)/python -m pytest --quiet tests/python/spark

test-services: frontend/dist/index.html ## Installs and starts OpenSearch, Postgres, PgBouncer and SeaweedFS on loopback
	deploy/test-services.sh cargo test --locked --test services

test-install: ## Installs from the package, from git, with pip and in a fresh clone, and tries each
	tests/install.sh

lint: frontend/dist/index.html $(PYTHON)/ruff
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets --test services -- --deny warnings
	RUSTDOCFLAGS="--deny warnings" cargo doc --locked --no-deps --lib
	cd frontend && npm run lint && npm run typecheck
	$(PYTHON)/ruff format --check .
	$(PYTHON)/ruff check .
	$(PYTHON)/mypy

reference: $(DEBUG_BINARY) python $(PYTHON)/ruff ## Rewrites what is generated from the code
	$(DEBUG_BINARY) reference steps > docs/steps.md
	$(DEBUG_BINARY) reference functions > docs/functions.md
	$(DEBUG_BINARY) reference schema > docs/matchbook.schema.json
	python3 python/write_steps.py | $(PYTHON)/ruff format - > python/matchbook/_steps.py
	cd frontend && MATCHBOOK_BIN=$(DEBUG_BINARY) npm run api

stress: build $(PYTHON)/ruff ## The long tests: limits, load, fuzzing and kills, the quickest first
	python3 tests/stress/limits.py $(BINARY)
	$(PYTHON)/pip install --quiet schemathesis==4.32.5
	PATH=$(CURDIR)/$(PYTHON):$$PATH tests/stress/api.sh $(BINARY)
	python3 tests/stress/load.py $(BINARY) --seconds 600
	tests/stress/fuzz/run.sh 600
	MATCHBOOK_KILLS=200 cargo test --locked --test suite -- --test-threads 4 server::crashes server::whole_changes unattended::kills

bench: build $(PYTHON)/ruff ## Rewrites the table and chart of docs/performance.md
	$(PYTHON)/python bench/publish.py $(BINARY)
	$(PYTHON)/python bench/budgets.py $(BINARY)
	$(PYTHON)/python bench/deciding.py $(BINARY)

package: frontend/dist/index.html ## The archive carries the built workbench, which git ignores
	cargo package --locked --allow-dirty

.PHONY: $(DEBUG_BINARY)
$(DEBUG_BINARY): frontend/dist/index.html
	cargo build --locked

frontend/node_modules/.package-lock.json: frontend/package-lock.json
	@command -v npm >/dev/null || { echo "The workbench needs Node.js 20.19 or later, with npm." >&2; exit 1; }
	cd frontend && npm ci --include=dev --no-audit --no-fund

frontend/dist/index.html: frontend/node_modules/.package-lock.json $(FRONTEND_SOURCES)
	cd frontend && npm run build

$(PYTHON)/ruff: bench/requirements.txt
	python3 -m venv target/python
	$(PYTHON)/pip install --quiet --requirement $<
	touch $@

$(MATURIN): python/requirements.txt
	python3 -m venv target/maturin
	target/maturin/bin/pip install --quiet --requirement $<
	touch $@

$(OIDC_PROVIDER): frontend/e2e/requirements.txt
	python3 -m venv target/oidc
	target/oidc/bin/pip install --quiet --requirement $<
	touch $@

include deploy/compose.mk
