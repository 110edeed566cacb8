"""What one seed draws: a bench, a small whole plan, and the troubles of each attempt at it."""

import random
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from saberkit.virtual.silicon import BUILT_IN, Die, SiliconProfile

OP, POWER_HZ = "keygen", 100e6
RTL_EVERY = 10  # seeds
INTERRUPTIONS = ("none", "none", "SIGINT", "SIGTERM", "SIGHUP", "kill", "full disk")

# Each fault of the virtual bench, and about how many occasions to strike a run offers it.
FAULTS = {
    **dict.fromkeys(("link-drop-byte", "link-repeat-byte", "link-zero-byte", "link-junk"), 150),
    **dict.fromkeys(("link-stolen-bytes", "link-drop-reply", "link-unplugged", "mcu-reboot"), 150),
    **dict.fromkeys(("late-reply", "dropped-reply", "garbled-reply", "ctrl-c-mid-query"), 1500),
    **dict.fromkeys(("hung-instrument@core", "hung-instrument@io", "hung-instrument@generator"), 300),
    **dict.fromkeys(("limit-reset", "error-803", "ignored-limit", "stuck-range"), 40),
    "loop-stops-early": 4,
    "slow-clock": 1,  # from the start only: in one fast run, 5 % is less than the tester can time
}
# These last until the bench is mended for the resume.
BROKEN_RAILS = ("core-open", "core-short", "io-short")
LOOSE_WIRES = (
    *(f"{name}:" for name in ("no-clock", *BROKEN_RAILS)),
    *(f"pin-stuck:pin={pin}," for pin in ("rst", "start", "done", "dout", "we", "din")),
)

# The front panel of each model, as the commands that do what its knobs and keys do.
_SMU = {"voltage": ":SOUR:VOLT {}", "limit": ":SENS:CURR:PROT {}", "off": ":OUTP OFF", "preset": "*RST"}
_GENERATOR = {"frequency": ":FREQ {}", "level": ":POW {}", "off": ":OUTP OFF", "preset": "*RST"}
PANELS = {
    "2400": _SMU,
    "b2902a": _SMU | {"null": ":CALC:OFFS:STAT ON"},
    "2450": _SMU | {"limit": ":SOUR:VOLT:ILIM {}", "null": ":SENS:CURR:REL:STAT ON"},
    "2602b": {
        "voltage": "smua.source.levelv = {}",
        "limit": "smua.source.limiti = {}",
        "off": "smua.source.output = 0",
    },
    "e36312a": {"voltage": "VOLT {},(@1)", "limit": "CURR {},(@1)", "off": "OUTP OFF,(@1)", "preset": "*RST"},
    "dp832": {"voltage": ":SOUR1:VOLT {}", "limit": ":SOUR1:CURR {}", "off": ":OUTP CH1,OFF"},
    "hmp4040": {"voltage": "VOLT {}", "limit": "CURR {}", "off": "OUTP OFF"},
    "spd3303x": {"voltage": "CH1:VOLT {}", "limit": "CH1:CURR {}", "off": "OUTP CH1,OFF"},
    "34465a": {"null": ":SENS:CURR:NULL:STAT ON", "range": ":SENS:CURR:RANG 1"},
    "dmm6500": {"null": ":SENS:CURR:REL:STAT ON", "range": ":SENS:CURR:RANG 1"},
    **dict.fromkeys(("smb100a", "n5171b", "ssg3032x"), _GENERATOR),
    "f4t": {"temperature": ":SOURCE:CLOOP1:SPOINT {}"},
}
_SMUS, _SUPPLIES = ("2450", "2450", "2400", "b2902a", "2602b"), ("e36312a", "dp832", "hmp4040", "spd3303x")
# Where a knob may come to rest. The voltages and the level reach a little past the chip's limits.
_TURNS = {
    ("core", "voltage"): (0.6, 1.44),
    ("io", "voltage"): (1.2, 2.78),
    ("core", "limit"): (0.002, 0.03),
    ("io", "limit"): (0.002, 0.01),
    ("generator", "frequency"): (50e6, 920e6),
    ("generator", "level"): (-20, 12.3),
    ("chamber", "temperature"): (30, 180),  # its link is in Fahrenheit
}
_MESSAGES = {"tester": 170, "core": 1300, "generator": 250}  # about how many a run sends on these links


class Knob(NamedTuple):
    """`command` reaches the instrument at `place` just before message number `at` on the link `cue`."""

    place: str
    name: str
    command: str
    cue: str
    at: int


@dataclass(frozen=True)
class Troubles:
    damaged_share: float = 0.0
    knobs: tuple[Knob, ...] = ()
    faults: tuple[str, ...] = ()
    loose_wire: str | None = None
    interruption: str = "none"
    at_row: int = 0


@dataclass(frozen=True)
class Trial:
    """After the `attempts`, the run is resumed on a sound bench if it is still unfinished."""

    seed: int
    backend: str
    bench: dict[str, Any]  # the options of `VirtualBench`
    safe_hz: float
    plan: dict[str, Any]
    attempts: tuple[Troubles, ...]


@cache
def die(chip: str, temperature_c: float = 25.0) -> Die:
    return Die(SiliconProfile.load(BUILT_IN[0]), chip, temperature_c)


def draw(seed: int) -> Trial:
    dice = random.Random(seed)
    models = {"core": dice.choice(_SMUS), "io": dice.choice(_SUPPLIES), "chamber": "f4t"}
    models["generator"] = dice.choice(("smb100a", "n5171b", "ssg3032x"))
    if dice.random() < 0.25:
        models |= {"core": dice.choice(_SUPPLIES), "meter": dice.choice(("34465a", "dmm6500"))}
    plan = _plan(dice)
    places = {
        place: model for place, model in models.items() if place != "chamber" or "temperatures_c" in plan
    }
    return Trial(
        seed,
        backend="sim:rtl" if seed % RTL_EVERY == RTL_EVERY - 1 else "sim:model",
        # Revision A has no monitors of its own, so there the kit has only the instruments' word.
        bench={"instruments": models, "board": dice.choice("AB"), "seed": seed},
        safe_hz=dice.choice((10e6, 20e6)),  # memory is reached on the tester's clock, or on the generator's
        plan=plan,
        attempts=(_troubles(dice, places, first=True), _troubles(dice, places, first=False)),
    )


def _plan(dice: random.Random) -> dict[str, Any]:
    """The shmoo's two clocks lie on either side of the dies' edges, where a small change turns a cell."""
    chips = [str(number) for number in dice.sample(range(1, 26), 2 + (dice.random() < 0.1))]
    vdd_v = dice.choice((0.9, 1.0, 1.1, 1.2))
    edges_hz = [die(chip).fmax_hz(OP, vdd_v) for chip in chips]
    freq_hz = [round(0.96 * min(edges_hz), -6), round(1.04 * max(edges_hz), -6)]
    which = {"best": True} if dice.random() < 0.2 else {"chips": [dice.choice(chips)]}
    steps = [
        {"test": "leakage", "vdd_v": vdd_v},
        {"test": "shmoo", "ops": OP, "vdd_v": vdd_v, "freq_hz": freq_hz, "search": "full"},
        {"test": "power", "ops": OP, "vdd_v": vdd_v, "freq_hz": POWER_HZ, **which},
    ]
    return {"chips": chips, "steps": steps} | ({"temperatures_c": [40]} if dice.random() < 0.1 else {})


def _troubles(dice: random.Random, models: dict[str, str], first: bool) -> Troubles:
    names = dice.sample(sorted(FAULTS), dice.choice((0, 0, 1, 2)) * first)
    loose = first and dice.random() < 0.08
    return Troubles(
        damaged_share=dice.choice((0.0003, 0.001, 0.003)),
        knobs=tuple(_knob(dice, models) for _ in range(dice.randint(1, 4))),
        faults=tuple(
            f"{name}:after={dice.randrange(FAULTS[name])},times={dice.choice((1, 1, 2, 6))}" for name in names
        ),
        loose_wire=f"{dice.choice(LOOSE_WIRES)}after={dice.randrange(150)}" if loose else None,
        interruption=dice.choice(INTERRUPTIONS) if first else "none",
        at_row=dice.randint(1, 7),
    )


def _knob(dice: random.Random, models: dict[str, str]) -> Knob:
    place = dice.choice(["core", "core", "generator", *models])
    panel = PANELS[models[place]]
    (name,) = dice.choices(list(panel), [3 if name in ("voltage", "frequency") else 1 for name in panel])
    value = round(dice.uniform(*_TURNS.get((place, name), (0, 0))), 3)
    # The tester's link is busy while a row is being taken, so a knob that it cues falls within one.
    cue = dice.choice(["tester", *_MESSAGES])
    return Knob(place, name, panel[name].format(value), cue, dice.randrange(_MESSAGES[cue]))
