"""Virtual SCPI instruments.

Each speaks its model's dialect, refuses what the real one would, and errs within its data sheet by
amounts drawn from a seed. They share no code and no table with the drivers, so each tests the other.
"""

from collections.abc import Iterable, Mapping

from saberkit.clock import Clock
from saberkit.tomlfile import choose
from saberkit.virtual.faults import FaultSet
from saberkit.virtual.instruments import b2900, generators, keysight_supplies, meters, smus, supplies, tsp
from saberkit.virtual.instruments.base import Hookup, VirtualInstrument
from saberkit.virtual.instruments.catalogue import FAULTS
from saberkit.virtual.wiring import ClockInput, Rail

__all__ = ["FAULTS", "MODELS", "VirtualInstrument", "make_instrument"]

MODELS: dict[str, type[VirtualInstrument]] = {
    "e36312a": keysight_supplies.E36312A,
    "e36311a": keysight_supplies.E36311A,
    "e3631a": keysight_supplies.E3631A,
    "e3640a": keysight_supplies.E3640A,
    "e3646a": keysight_supplies.E3646A,
    "dp832": supplies.Dp832,
    "dp831a": supplies.Dp831A,
    "spd3303x": supplies.Spd3303x,
    "hmp4040": supplies.Hmp4040,
    "2400": smus.Keithley2400,
    "2410": smus.Keithley2410,
    "2450": smus.Keithley2450,
    "2461": smus.Keithley2461,
    "2602b": tsp.Keithley2602B,
    "2636b": tsp.Keithley2636B,
    "b2902a": b2900.B2902A,
    "b2901bl": b2900.B2901BL,
    "34465a": meters.Keysight34465A,
    "34401a": meters.Hp34401A,
    "34410a": meters.Agilent34410A,
    "dmm6500": meters.Dmm6500,
    "2000": meters.Keithley2000,
    "smb100a": generators.Smb100A,
    "smb100b": generators.Smb100B,
    "smc100a": generators.Smc100A,
    "n5171b": generators.N5171B,
    "n5172b": generators.N5172B,
    "n5181a": generators.N5181A,
    "n5182a": generators.N5182A,
    "e8257d": generators.E8257D,
    "ssg3032x": generators.Ssg3032X,
    "33522b": generators.Keysight33522B,
    "33622a": generators.Keysight33622A,
}


def make_instrument(
    model: str,
    *,
    clock: Clock,
    faults: FaultSet,
    seed: int,
    name: str,
    rails: Mapping[int, Rail] | None = None,
    clock_input: ClockInput | None = None,
    sense_leads: Iterable[int] = (),
    load_f: float = 0.0,
) -> VirtualInstrument:
    """An instrument in its power-on state.

    `name` is its place on the bench, for faults such as `late-reply@core`. `rails` maps each channel
    to its load; a meter takes the rail that it is in series with as channel 1. `sense_leads` lists the
    channels whose sense leads are plugged in, which is all that an HMP needs to use them. `load_f` is
    the capacitance on the rail, against which a low current range settles.
    """
    hookup = Hookup(name, clock, faults, seed, rails or {}, clock_input, frozenset(sense_leads), load_f)
    return MODELS[choose("virtual instrument", model, MODELS)](hookup)
