"""Recognizing a RAM macro. Liberty marks its buses and its clock, but not what its control pins mean."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from saberkit import tomlfile
from saberkit.errors import InputError
from saberkit.estimate.cells import Ram
from saberkit.estimate.liberty import Group


def _control(text: str) -> str:
    if not re.fullmatch(r"!?[\w\[\]]+", name := text.replace(" ", "")):
        raise InputError(f"expected one pin's name, with ! before it if it is active low, not {text!r}")
    return name


_Control = Annotated[str, AfterValidator(_control)]


class RamPins(tomlfile.Section):
    """A `!` before a name makes the pin active low. Inputs that are not named here are tied low."""

    enable: _Control
    write: _Control
    read: _Control | None = None
    high: tuple[str, ...] = ()  # pins or buses, such as write masks

    @classmethod
    def load(cls, path: Path) -> "RamPins":
        return tomlfile.load(cls, path)

    @property
    def controls(self) -> list[str]:
        return [name.removeprefix("!") for name in (self.enable, self.write, self.read) if name]


def read_ram(cell: Group, pins: list[Group], given: RamPins | None) -> Ram | None:
    """The cell's one port that both reads and writes, if it has `given` pins, or else IHP's."""
    ports = [
        (data_in, write, data_out)
        for data_in in cell.each("bus")
        for write in data_in.each("memory_write")
        for data_out in cell.each("bus")
        for read in data_out.each("memory_read")
        if write.attributes.get("address") == read.attributes.get("address")  # not BIST
    ]
    if len(ports) != 1:
        return None
    data_in, write, data_out = ports[0]
    address, clock = (write.required(name) for name in ("address", "clocked_on"))

    def named(*buses: str) -> tuple[str, ...]:
        return tuple(pin.name for pin in pins if pin.name in buses or pin.name.partition("[")[0] in buses)

    if given and all(map(named, given.controls)):
        if missing := [name for name in given.high if not named(name)]:
            raise InputError(f"there is no pin {missing[0]} to tie high")
        chosen = given
    else:
        prefix = clock.removesuffix("CLK")
        enable, writing, reading, *high = (prefix + name for name in ("MEN", "WEN", "REN", "BM", "DLY"))
        chosen = RamPins.model_construct(enable=enable, write=writing, read=reading, high=tuple(high))
    if not {clock, *chosen.controls} <= {pin.name for pin in pins}:
        return None
    arcs = (arc for pin in pins if pin.name in named(data_out.name) for arc in pin.each("timing"))
    if any(arc.attributes.get("timing_type") == "falling_edge" for arc in arcs):
        raise InputError(
            "the data comes after a falling edge, but the chip needs it to hold for a whole cycle"
        )
    enable, writing, *reads = chosen.controls
    controls = filter(None, [chosen.enable, chosen.write, chosen.read])
    return Ram(
        clock=clock,
        enable=enable,
        write=writing,
        read=reads[0] if reads else None,
        address=named(address),
        data_in=named(data_in.name),
        data_out=named(data_out.name),
        tied_high=named(*chosen.high),
        active_low=tuple(name[1:] for name in controls if name.startswith("!")),
    )
