PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: run test test-windows lint format bench wheel bundle bundle-windows qt-libraries

run: $(READY) qt-libraries
	@if [ "$$(uname)" = Linux ] && [ -z "$$DISPLAY$$WAYLAND_DISPLAY" ]; then \
		echo "There is no display, so the sample is segmented into sample-output/ instead."; \
		sample=$$($(BIN)/python -m vesselgui.io.sample sample-output) && \
		$(BIN)/vesselgui segment "$$sample" --out sample-output --overlays; \
	else $(BIN)/vesselgui; fi

test: lint qt-libraries
	OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses auto --maxprocesses 4

# Under Wine, and not part of CI. bundle/wine.sh says what it needs. The tests run away from the
# source, so that they use the installed package.
test-windows: $(READY)
	rm -rf build/tests && mkdir -p build/tests
	cp -r benchmarks docs pyproject.toml tests training build/tests
	cd build/tests && ../../bundle/wine.sh -m pytest -q $(TESTS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# DATA holds the folders CHASE_DB1, HRF, FIVES and IDRiD. docs/performance.md has the other benchmarks.
IN_WINDOW := xvfb-run -a -s "-screen 0 1920x1080x24" $(BIN)/python -m
bench: $(READY) qt-libraries
	$(BIN)/python -m benchmarks.inference "$(DATA)" $(if $(PEER),--peer "$(PEER)") \
		$(if $(KINDS_PEER),--kinds-peer "$(KINDS_PEER)")
	$(IN_WINDOW) benchmarks.window "$(DATA)"
	$(IN_WINDOW) benchmarks.features "$(DATA)"

wheel: $(READY)
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .

FREEZE := -m PyInstaller --noconfirm --log-level WARN bundle/vesselgui.spec
bundle: wheel qt-libraries
	$(BIN)/pip install --quiet --no-deps --upgrade --target build/installed dist/vesselgui-*.whl
	PYTHONPATH=build/installed $(BIN)/python -P $(FREEZE) --workpath build/linux --distpath dist/linux

bundle-windows: $(READY)
	bundle/wine.sh $(FREEZE) --workpath build/windows --distpath dist/windows

# torch comes first and pinned, so that no other package picks a different build of it.
$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt torch
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	@touch $@

QT_LIBRARIES := libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 fonts-dejavu-core \
	libxkbcommon0 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 \
	libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xinerama0 libxcb-xkb1
SUDO := $(if $(filter 0,$(shell id -u)),,sudo)

# Debian and Ubuntu only. Other desktops bring these along.
qt-libraries:
	@if command -v apt-get >/dev/null && ! LC_ALL=C apt-get install --simulate --no-upgrade \
		$(QT_LIBRARIES) 2>/dev/null | grep -q '^0 upgraded, 0 newly'; then \
		echo "Installing the system libraries that Qt needs."; \
		$(SUDO) apt-get update -qq && $(SUDO) env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y -qq --no-upgrade $(QT_LIBRARIES); fi
