"""Checking a bench with every output off."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from saberkit import usercode
from saberkit.attendant import Attendant
from saberkit.bench.bench import Bench
from saberkit.bench.clocking import CoreClock
from saberkit.bench.config import BenchConfig
from saberkit.bench.devices import Devices
from saberkit.bench.rails import PROBE_V
from saberkit.bench.transcript import Transcript
from saberkit.clock import Clock
from saberkit.errors import BenchError, InputError, SaberkitError
from saberkit.instruments import Ammeter, Generator, SupplySetup
from saberkit.tester import Oscillator
from saberkit_base.units import format_quantity

TYPICAL_LEAKAGE_A = 0.2e-3
BOARD_CLOCK_DBM = 10.0
_MAX_LEAKAGE_ERROR = 0.10
_COARSE_SUPPLY_V = 0.01
_PINGS = 20


class Verdict(StrEnum):
    OK = "ok"
    WARNING = "warning"  # it works, but limits what can be measured
    MISTAKE = "mistake"  # in the bench file
    FAULT = "fault"  # of a device or its link


@dataclass(frozen=True)
class Finding:
    subject: str
    verdict: Verdict
    text: str


@dataclass(frozen=True)
class Examination:
    """`simulated` is None if the tester did not answer."""

    findings: tuple[Finding, ...]
    simulated: bool | None

    def require_pass(self) -> None:
        """Raise `InputError` for a mistake in the bench file, or `BenchError` for a fault."""
        for verdict, kind in ((Verdict.MISTAKE, InputError), (Verdict.FAULT, BenchError)):
            if found := [finding for finding in self.findings if finding.verdict is verdict]:
                raise kind("\n".join(f"{finding.subject}: {finding.text}" for finding in found))


Notes = Iterator[tuple[Verdict, str]]


def examine(
    config: BenchConfig,
    clock: Clock,
    attendant: Attendant,
    transcript: Callable[[str], None] = lambda line: None,
) -> Examination:
    """Reach every device, carrying on past those that fail, and try each setting with the output off.

    Nothing is switched on, and whatever is found on is switched off in order. Nobody is prompted to set
    a manual instrument.
    """
    bench = Bench(config, clock=clock, attendant=attendant, transcript=_Forwarding(transcript))
    config, devices = bench.config, bench.devices
    with bench.connected():
        devices.await_connections()
        findings = _collect("chip", _chip(bench)) + _collect("outputs", _outputs(bench))
        link = "link" if devices.has_own_link else "tester"
        findings += _collect(link, _own_link(bench) if devices.has_own_link else _tester(config, devices))
        for role in config.instruments:
            findings += _collect(config.label(role), _instrument(bench, role))
        simulated = None if link in devices.failures else bench.simulated
    return Examination(tuple(findings), simulated)


class _Forwarding(Transcript):
    def __init__(self, record: Callable[[str], None]) -> None:
        super().__init__()
        self._record = record

    def __call__(self, line: str) -> None:
        self._record(line)


def _collect(subject: str, notes: Iterable[tuple[Verdict, str]]) -> list[Finding]:
    findings = []
    try:
        for verdict, text in notes:
            findings.append(Finding(subject, verdict, text))
    except SaberkitError as error:
        verdict = Verdict.MISTAKE if isinstance(error, InputError) else Verdict.FAULT
        findings.append(Finding(subject, verdict, str(error)))
    return findings


def _chip(bench: Bench) -> Notes:
    name = bench.chip.name  # raises what is wrong with a lab's own file
    if usercode.is_code(bench.config.chip.profile):
        yield Verdict.OK, f"{name}, from {bench.config.chip.profile}"
    if not bench.config.supplies:
        yield Verdict.WARNING, "with no supplies in the bench file, only a board that powers itself will run"


def _outputs(bench: Bench) -> Notes:
    config, devices = bench.config, bench.devices
    outputs = [*config.supplies, *(["generator"] if config.generator else [])]
    labels = {role: config.label(role) for role in outputs if not devices.needs_person(role)}
    states: dict[str, bool] = {}
    for role, label in labels.items():
        with suppress(SaberkitError):  # the instrument's own finding gives the cause
            states[label] = (
                devices.generator if role == "generator" else devices.supply(role)
            ).output_is_on()
    unknown = [label for label in labels.values() if label not in states]
    if found_on := [label for label, on in states.items() if on]:
        yield Verdict.WARNING, f"found the {' and the '.join(found_on)} on, and switched off in order"
        with suppress(BenchError):  # it has warned
            bench.power_down()
        unknown = bench.unknown_outputs
    if unknown:
        yield Verdict.FAULT, f"the state of the {' and the '.join(unknown)} is unknown"
    elif labels:
        yield Verdict.OK, f"confirmed off: {', '.join(labels.values())}"


def _own_link(bench: Bench) -> Notes:
    yield Verdict.OK, f"the chip's own link is open, and its far end is {bench.link.basis}"


def _tester(config: BenchConfig, devices: Devices) -> Notes:
    tester = devices.tester
    greeting = tester.greeting
    kind = f"SIMULATED ({greeting.platform})" if greeting.simulated else greeting.platform
    yield Verdict.OK, f"{kind}, firmware {greeting.firmware}, at {tester.baud} baud"
    if config.virtual and not greeting.simulated:
        yield Verdict.MISTAKE, "the bench file has a [virtual] section, but the tester is real; remove it"
    for _ in range(_PINGS):
        tester.ping()
    if retries := tester.statistics.retries:
        yield Verdict.WARNING, f"{retries} requests had to be sent again: try another cable, or a lower baud"
    if greeting.oscillator is Oscillator.HSI:
        tolerance = f"{greeting.timebase_tolerance:.1%}"
        yield (
            Verdict.WARNING,
            f"it runs on its internal oscillator, so its timing is good to {tolerance} only",
        )


def _instrument(bench: Bench, role: str) -> Notes:
    config, devices = bench.config, bench.devices
    if config.instruments[role].manual:
        yield Verdict.WARNING, "worked by hand, so it is not checked, and the kit cannot switch it off"
        return
    instrument = devices.instrument(role)
    yield Verdict.OK, f"{instrument.identity} (driver {instrument.driver})"
    if role == "generator":
        yield from _generator(config, devices.generator, bench.clk2)
    elif role == "meter":
        yield from _ammeter(devices.core_ammeter)
    elif role == "chamber":
        air_c, set_point_c = devices.chamber.read()
        yield Verdict.OK, f"it is at {air_c:g} °C, and set to {set_point_c:g} °C"
    elif role in config.resources:
        devices.own(role).configure(config.resources[role].limits)
        devices.own(role).make_safe()
        yield Verdict.OK, "it takes its limits, and is safe"
    else:
        yield from _supply(config, devices, role)


def _supply(config: BenchConfig, devices: Devices, role: str) -> Notes:
    section, supply, limits = config.supplies[role], devices.supply(role), config.rail_limits(role)
    max_v, max_a = limits.max_v, limits.max_a
    supply.configure(SupplySetup(min(PROBE_V, max_v), max_a, max_v, section.remote_sense))
    yield Verdict.OK, f"channel {section.channel} reads back its limits, {max_v:g} V and {max_a * 1000:g} mA"
    if role == "io":
        devices.require_separate_outputs()
    if role != "core":
        return
    if (error_v := supply.setting_accuracy.limit(config.chip.nominal_v)) > _COARSE_SUPPLY_V:
        yield (
            Verdict.WARNING,
            f"it may be off by {format_quantity(error_v, 'V', 2)}, too much for a fine shmoo",
        )
    if not section.remote_sense and not section.lead_ohm:
        yield (
            Verdict.WARNING,
            "with neither remote_sense nor lead_ohm, the drop in the leads counts as the chip's",
        )
    if config.meter is None:
        yield from _ammeter(devices.core_ammeter)


def _ammeter(ammeter: Ammeter) -> Notes:
    usable = (chosen for chosen in ammeter.ranges if chosen.full_scale_a > TYPICAL_LEAKAGE_A)
    share = min(chosen.accuracy.limit(TYPICAL_LEAKAGE_A) for chosen in usable) / TYPICAL_LEAKAGE_A
    leakage = format_quantity(TYPICAL_LEAKAGE_A, "A")
    if share > _MAX_LEAKAGE_ERROR:
        yield (
            Verdict.WARNING,
            f"it cannot resolve a leakage of {leakage}: use an SMU, or add a [meter] in series",
        )
    else:
        yield Verdict.OK, f"it measures a leakage of {leakage} to {share:.2%}"


def _generator(config: BenchConfig, generator: Generator, clk2: CoreClock) -> Notes:
    assert config.generator
    level_dbm, ceiling_dbm = config.generator.level_dbm, config.limits.clock_max_dbm
    generator.configure(level_dbm, ceiling_dbm)
    generator.set_frequency(config.chip.safe_freq_hz)
    yield Verdict.OK, f"it reads back {level_dbm:+g} dBm, capped at {ceiling_dbm:+g} dBm"
    if window := clk2.level_window_dbm:
        lowest_dbm, highest_dbm = window
        if level_dbm < lowest_dbm:
            needs = f"this board needs {lowest_dbm:+.1f} dBm to be sure of its fastest clocks"
            if level_dbm < BOARD_CLOCK_DBM:
                yield Verdict.WARNING, f"level_dbm is low: {needs}"
            else:
                yield Verdict.OK, f"that suits a typical package; with the worst, {needs}"
        if level_dbm > highest_dbm:
            yield (
                Verdict.WARNING,
                f"level_dbm will be lowered to the {highest_dbm:+.1f} dBm that a pad can take",
            )
    if (highest_hz := generator.frequency_range_hz[1]) < config.limits.clock_max_hz:
        yield Verdict.WARNING, f"it stops at {format_quantity(highest_hz, 'Hz')}, below limits.clock_max_hz"
