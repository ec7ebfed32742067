# `make demo` and `make test` set up everything that they need in .venv.

VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet

ifdef ROS_DISTRO
# Use the sourced ROS 2, and keep to the NumPy that its packages were built against.
# Its Python is the usual one, which is looked up outside the reach of .python-version.
PYTHON ?= $(shell cd / && python3 -c 'import sys; print(sys.executable)')
VENV_FLAGS := --system-site-packages
CONSTRAINTS := $(addprefix --constraint ,$(wildcard constraints/$(ROS_DISTRO).txt))
else
PYTHON ?= $(shell command -v python$(file < .python-version) || echo python3)
ROS := --requirement constraints/rclpy.txt
endif

.PHONY: demo test lint

demo: $(VENV)/runtime.stamp
	$(BIN)/uw-restore demo $(if $(value INPUT),-- "$$DEMO_INPUT")
# Through the environment, so that no character of the file's name is read as code.
demo: export DEMO_INPUT := $(value INPUT)
unexport INPUT

test: $(VENV)/dev.stamp
	$(BIN)/python -m pytest

lint: $(VENV)/dev.stamp
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

$(VENV)/runtime.stamp: setup.py .python-version $(wildcard constraints/*)
	$(PYTHON) -m venv $(VENV_FLAGS) $(VENV)
	touch $(VENV)/COLCON_IGNORE
	$(PIP) --upgrade pip
	$(PIP) $(CONSTRAINTS) $(ROS) --editable .
	touch $@

$(VENV)/dev.stamp: $(VENV)/runtime.stamp
	$(PIP) $(CONSTRAINTS) --constraint constraints/test.txt --editable '.[train,photos,dev]'
	touch $@
