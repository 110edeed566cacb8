PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: setup demo test lint lint-python lint-rtl lint-c bench clean
.PHONY: kat rom cycles estimates signoff fpga fpga-kat firmware-emulated fuzz fab carrier board-plots

setup: .venv/.python-ready .venv/.verilator-tried

.venv/.python-ready: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "saberkit needs Python 3.11 or later; name one with PYTHON=...")'
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

.venv/.verilator-tried: scripts/install-eda.sh | .venv/.python-ready
	sh scripts/install-eda.sh .venv
	touch $@

demo: setup
	.venv/bin/saberkit demo

test: lint
	.venv/bin/pytest --numprocesses auto --dist loadfile

lint: lint-python lint-rtl lint-c

lint-python: setup
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/mypy benchmarks chip_rtl/syn chip_rtl/fpga
	.venv/bin/lint-imports

lint-rtl: setup
	@command -v verilator >/dev/null || { echo "Verilator is missing: the RTL is not linted"; test -z "$$CI"; exit; }; \
	for core in 0 1 2 3; do for gating in 1 0; do \
		verilator --lint-only -Wall --top-module saber_chip -GCore=$$core -GClockGating="1'b$$gating" \
			-F chip_rtl/saber_chip.f >/dev/null || exit; \
	done; done

lint-c: setup
	find chip_rtl firmware host -name '.*' -prune -o \( -name '*.[ch]' -o -name '*.cpp' \) -print0 \
		| xargs -0 .venv/bin/clang-format --dry-run --Werror

bench: setup
	@for script in benchmarks/bench_*.py; do echo "== $$script"; .venv/bin/python $$script || exit; done

clean:
	rm -rf build dist

# The chip

kat: setup
	CI=1 KAT_COUNT=100 .venv/bin/pytest --numprocesses auto chip_rtl/tb/test_chip_kem.py::test_known_answers

rom: setup
	rom=$$(.venv/bin/python -m saberkit.microcode.rom) && printf '%s\n' "$$rom" > chip_rtl/rtl/sequencer/saber_rom.sv

cycles: setup
	.venv/bin/python chip_rtl/tb/cycle_report.py

# Rewrites the tables and the plot of docs/estimates.md. RAM names the macros' folder if it is another.
LIBERTY ?= ../shared/liberty
estimates: setup
	.venv/bin/python chip_rtl/syn/compare_cores.py $(LIBERTY) $(RAM)

CORE ?= toomcook
signoff: setup
	.venv/bin/python chip_rtl/syn/signoff.py $(CORE) $(addprefix $(LIBERTY)/sg13g2_stdcell_, \
		typ_1p20V_25C.lib slow_1p08V_125C.lib fast_1p32V_m40C.lib)

# The FPGA. UNTIL=placement stops at an estimate of the speed.
DEVICE ?= 85F
UNTIL ?= bitstream
fpga: setup
	.venv/bin/python chip_rtl/fpga/build_fpga.py $(CORE) --device $(DEVICE) --until $(UNTIL) --out build/fpga/$(CORE)

VECTORS ?= 2
fpga-kat: setup
	.venv/bin/python chip_rtl/fpga/build_fpga.py $(CORE) --until netlist --out build/fpga/$(CORE)
	.venv/bin/saberkit kat --bench sim:rtl --rtl build/fpga/$(CORE)/rtl.toml --core $(CORE) --count $(VECTORS)

# The firmware

firmware-emulated: setup
	.venv/bin/python -m saberkit.virtual.elf

FUZZ_SECONDS ?= 60
fuzz:
	mkdir -p build/fuzz/corpus
	clang -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -DWITH_LIBFUZZER -Ifirmware/lib/saberkit \
		firmware/lib/saberkit/*.c firmware/test/fake_port.c firmware/test/fuzz.c -o build/fuzz/fuzz
	cd build/fuzz && ./fuzz -max_total_time=$(FUZZ_SECONDS) -max_len=2048 corpus

# The board

fab:
	PYTHONPATH=pcb $(PYTHON) -m boardtools.fab build/fab

# TABLE is a bond-out, as docs/carriers.md describes.
TABLE ?= pcb/carriers/dip28.csv
carrier: setup
	PYTHONPATH=pcb .venv/bin/python -m boardtools.carrier "$(TABLE)" build/fab

board-plots: setup
	PYTHONPATH=pcb .venv/bin/python -m boardtools.plots docs/images/board-simulations.png
