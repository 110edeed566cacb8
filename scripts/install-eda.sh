#!/bin/sh
# Puts Verilator in the virtual environment $1: from conda-forge (with Yosys and Icarus),
# else from the system's package manager. Finding neither is not an error: sim:model needs no compiler.
set -u
venv=$(cd "$1" && pwd)

from_conda() {
    conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    "$conda" create --yes --quiet --prefix "$venv/eda" --override-channels --channel conda-forge \
        'verilator=5.052' 'yosys=0.69' 'iverilog=13' || return 1
    # conda-forge's Verilator names compilers that only an activated environment has on its PATH.
    rules=$venv/eda/share/verilator/include/verilated.mk
    sed -E 's/^AR = .*/AR = ar/; s/^(CXX|LINK) = .*/\1 = c++/' "$rules" >"$rules.new" && mv "$rules.new" "$rules"
    for tool in verilator yosys yosys-abc iverilog vvp; do
        ln -sf "$venv/eda/bin/$tool" "$venv/bin/$tool"
    done
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

from_system() {
    if command -v verilator >/dev/null; then
        return 0
    elif command -v apt-get >/dev/null; then
        as_root apt-get update -qq && as_root apt-get install -y -qq verilator
    elif command -v dnf >/dev/null; then
        as_root dnf install -y verilator
    elif command -v pacman >/dev/null; then
        as_root pacman -S --noconfirm verilator
    elif command -v brew >/dev/null; then
        brew install verilator
    else
        return 1
    fi
}

if ! [ -x "$venv/bin/verilator" ] && ! from_conda && ! from_system; then
    echo "Verilator could not be installed from conda-forge or the system's packages." >&2
    echo "The demo will run on sim:model, and the RTL tests will be skipped." >&2
fi
