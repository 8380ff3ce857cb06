BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
PYTHON ?= python3

.PHONY: demo test test-all recordings test-mmpose lint docs bench

demo: .venv/installed
	$(BIN)/kinehub demo

test: .venv/installed
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

test-all: .venv/installed
	$(BIN)/pytest -n 2 --dist loadfile tests
	$(BIN)/pytest --doctest-modules kinehub --ignore kinehub/loaders/pose/workers

recordings: .venv/installed
	$(BIN)/python tests/fetch_recordings.py build/recordings

test-mmpose: .venv/installed
	$(BIN)/pytest tests/loaders/mmpose/check_mmpose.py

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/sphinx-build --fail-on-warning --fresh-env --quiet docs build/docs

# The peers pin other versions of NumPy, so they get an environment of their own.
BENCH := OMP_NUM_THREADS=1 .venv/bench/bin/python benchmarks
FORMATS = $(KINEHUB_SOURCES)/../formats

bench: .venv/bench/installed
	$(if $(KINEHUB_SOURCES),,$(error Set KINEHUB_SOURCES to the folder of real recordings))
	.venv/bench/bin/python benchmarks/interfaces.py
	.venv/bench/bin/python benchmarks/quick_peers.py
	$(BENCH)/quick_scale.py
	$(BENCH)/scores.py --peers
	$(BENCH)/channels.py
	$(BENCH)/reading.py $(FORMATS)/c3d/Walk1.c3d $(FORMATS)/bvh/test_mocapbank.bvh
	$(BENCH)/posture_speed.py
	$(BENCH)/profile_speed.py
	$(BENCH)/body_generators.py speed
	$(BENCH)/network_speed.py
	$(BENCH)/biomechanics_speed.py
	$(BENCH)/gait_speed.py
	$(BENCH)/own_recordings.py
	$(BENCH)/segment_accuracy.py
	$(BENCH)/transfer_accuracy.py few
	$(BENCH)/long_recordings.py speed scale stream
	$(BENCH)/measures.py
	$(BENCH)/deviations.py
	$(BENCH)/perception_study.py
	$(BENCH)/perception_continuum.py
	$(BENCH)/retime_accuracy.py
	$(BENCH)/hub_speed.py
	$(BENCH)/app.py
	tar -xf $(KINEHUB_SOURCES)/opencap-video/opencap-video.tar.xz -C .venv/bench opencap_lab_video/squat/video.mp4
	$(BENCH)/watch.py .venv/bench/opencap_lab_video/squat/video.mp4
	$(BENCH)/project.py
	KINEHUB_HOME=.venv/bench/store $(BENCH)/scale.py
	KINEHUB_HOME=.venv/bench/store $(BENCH)/workers.py

.venv/bench/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv/bench
	.venv/bench/bin/pip install -c constraints.txt -e '.[bench]'
	touch $@

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -c constraints.txt -e '.[dev]'
	touch $@
