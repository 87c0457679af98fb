PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
RUNNABLE := .venv/.runnable

# Packages are compiled as they are first imported. With this set, every process would compile them again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo pipecat-bot livekit-agent test slow-tests live-tests service-tests browser-tests image-tests lint benchmark fuzz constraints

install: $(INSTALLED)

INSTALL = @$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "ringtest needs Python 3.11 or later: make PYTHON=python3.11")' \
	&& $(PYTHON) tools/install.py

# ringtest alone, with every kind of target
$(RUNNABLE): pyproject.toml constraints.txt
	$(INSTALL)
	@touch $@

# and with the tools for tests and examples
$(INSTALLED): pyproject.toml constraints.txt
	$(INSTALL) --dev
	@touch $@ $(RUNNABLE)

demo: $(RUNNABLE)
	@$(BIN)/ringtest demo

pipecat-bot: $(INSTALLED)
	$(BIN)/python -m examples.pipecat_bot --host 127.0.0.1

livekit-agent: $(INSTALLED)
	PATH="$(abspath $(BIN)):$$PATH" examples/livekit.sh

# The MALLOC settings keep glibc from handing Whisper's buffers back to the system after every clip.
PYTEST := OPENBLAS_NUM_THREADS=1 MALLOC_ARENA_MAX=1 MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=1073741824 \
	$(BIN)/pytest --dist worksteal

# Each of these two runs alone: its timers are real, and it already places many calls at once.
SIP_PEERS := tests/live/test_sip_peers.py
CONFORMANCE := tests/live/test_conformance.py
OFFLINE := tests/unit tests/virtual tests/recorded

test: $(INSTALLED)
	$(PYTEST) $(SIP_PEERS)
	$(PYTEST) --numprocesses auto -m 'not sweep and not slow' $(OFFLINE)

slow-tests: $(INSTALLED)
	$(PYTEST) --numprocesses auto -m 'slow or sweep' $(OFFLINE)

live-tests: $(INSTALLED)
	$(PYTEST) $(CONFORMANCE)
	$(PYTEST) --numprocesses 3 --ignore $(SIP_PEERS) --ignore $(CONFORMANCE) tests/live

service-tests: $(INSTALLED)
	$(PYTEST) --numprocesses 4 tests/service

browser-tests: $(INSTALLED)
	$(PYTEST) tests/browser

# Builds the image twice, so .ci/run leaves it out. BASE is an image, or stand-in where there is no registry.
image-tests: $(INSTALLED)
	RINGTEST_TEST_BASE=$(or $(BASE),default) $(PYTEST) tests/image

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(INSTALLED)
	$(BIN)/python -m benchmarks.demo --runs 3
	$(BIN)/python -m benchmarks.start
	$(BIN)/python -m benchmarks.service
	$(BIN)/python -m benchmarks.tool_cues
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.kills
	$(BIN)/python -m benchmarks.long_lines
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.secrets
	$(BIN)/python -m benchmarks.report
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.load
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.silero
	$(BIN)/python -m benchmarks.personas
	$(BIN)/python -m benchmarks.stimuli
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.batteries
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.languages
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.dialogues
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.replays
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.recordings
	$(BIN)/python -m benchmarks.revisions
	$(BIN)/python -m benchmarks.tool_claims
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.tool_battery
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.cues
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.cues --repeat 10 --runs 3
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.turn_ends
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.words
	$(BIN)/python -m benchmarks.livekit_error
	$(BIN)/python -m benchmarks.browser_error
	$(BIN)/python -m benchmarks.browser_agreement
	$(BIN)/python -m benchmarks.tools
	$(BIN)/python -m benchmarks.groups
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.groups --reference
	$(BIN)/python -m benchmarks.breakdown
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.probes --agents 50
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.hunts --agents 50 --seed 3000
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.compare --runs 50 --seed 1001
	$(BIN)/python -m benchmarks.real_experiments --out build/real-experiments
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m benchmarks.accuracy

fuzz: $(INSTALLED)
	$(BIN)/python -m pip install --quiet atheris
	mkdir -p build/fuzz
	$(BIN)/python -m tests.fuzz build/fuzz -artifact_prefix=build/ -max_total_time=600 -timeout=2

# Moves every pin to the newest version that pyproject.toml allows. Run it with the oldest supported Python.
constraints:
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt
