"""Plots the board's simulations for the manual: `python -m boardtools.plots FILE.png`."""

import sys
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from boardtools.kicad import read_netlist
from boardtools.rails import USB_ON, simulate_rails, step
from boardtools.spice import CARRIER_CORNERS, simulate


def plot_clock(axes: Axes) -> None:
    hertz, typical, *_ = simulate("clock_fast")
    volts = 10 ** (2 / 20)  # The deck is for +10 dBm.
    swings = volts * np.array([simulate("clock_fast", **corner)[1] for corner in CARRIER_CORNERS])
    axes.fill_between(hertz / 1e6, swings.min(axis=0), swings.max(axis=0), alpha=0.25, label="all corners")
    axes.plot(hertz / 1e6, volts * typical, label="9 nH, 2.5 pF")
    axes.axhline(0.55, color="black", linestyle="--", label="needed for 0.7 V and 1.7 V")
    axes.set(title="clk2 at the die, +12 dBm", xlabel="MHz", ylabel="V peak", ylim=(0, 1.6))


def plot_rail(axes: Axes) -> None:
    hertz, socket, die, _ = simulate("core_rail")
    axes.loglog(hertz, socket, label="at the empty socket")
    axes.loglog(hertz, die, label="at the die, with the package")
    axes.set(title="Core rail impedance", xlabel="Hz", ylabel="Ω")


def plot_cutoff(axes: Axes) -> None:
    seconds, rail, _ = simulate("revision_a_cutoff", r_sense=0.2)
    axes.plot((seconds - 10e-6) * 1e3, rail, label="revision A")
    run = simulate_rails(read_netlist(), core=step(3e-3, 0, 2.5, 1e-3), r_sense=0.2, t_stop=4.2e-3)
    axes.plot((run.seconds - 3e-3) * 1e3, run.vcore, label="revision B")
    axes.set(
        title="Core rail, supply rising to 2.5 V, sense straps on", xlabel="ms", ylabel="V", xlim=(0, 1.2)
    )


def plot_usb(axes: Axes) -> None:
    five = [*USB_ON, *step(6e-3, 4.8, 0, 2e-3), *step(9e-3, 0, 4.8, 2e-3)]
    core, io = step(3e-3, 0, 1.2), step(4e-3, 0, 2.5)
    run = simulate_rails(read_netlist(), core=core, io=io, five=five, r_chip=12, t_stop=13e-3)
    milliseconds = (run.seconds - 5e-3) * 1e3
    axes.plot(milliseconds, np.interp(run.seconds, *np.transpose(five)), color="grey", label="+5 V")
    axes.plot(milliseconds, run.vio, label="I/O rail")
    axes.plot(milliseconds, run.vcore, label="core rail")
    axes.set(title="USB power lost and restored", xlabel="ms", ylabel="V", xlim=(0, 8))


def main(path: Path) -> None:
    figure = Figure(figsize=(10, 7), layout="constrained")
    figure.suptitle("Simulated in ngspice, with an estimated package")
    for index, plot in enumerate((plot_clock, plot_rail, plot_cutoff, plot_usb)):
        axes = figure.add_subplot(2, 2, index + 1)
        plot(axes)
        axes.grid(alpha=0.3)
        axes.legend(fontsize="small")
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
