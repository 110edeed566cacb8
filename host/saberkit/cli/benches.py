"""From the options that choose a bench to an open one."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from saberkit.attendant import ConsoleAttendant
from saberkit.cli.options import (
    BenchOption,
    CoreOption,
    FaultOption,
    OpenGatesOption,
    ProfileOption,
    RtlOption,
    SeedOption,
    SiliconOption,
)
from saberkit.cli.output import remark
from saberkit.errors import InputError

if TYPE_CHECKING:
    from saberkit.bench import Bench, BenchConfig
    from saberkit.profiles import Chip
    from saberkit.virtual import VirtualBench

    Source = BenchConfig | VirtualBench

DEFAULT_BENCH_FILE = Path("bench.toml")


@dataclass(frozen=True)
class BenchChoice:
    """The options of every command that uses a bench."""

    bench: BenchOption = None
    core: CoreOption = None
    profile: ProfileOption = None
    silicon: SiliconOption = None
    seed: SeedOption = None
    fault: FaultOption = None
    rtl: RtlOption = None
    open_gates: OpenGatesOption = False

    @property
    def is_virtual(self) -> bool:
        return (self.bench or "").lower().partition(":")[0] == "sim"

    def virtual_bench(self, temperature_c: float | None = None) -> "VirtualBench":
        from saberkit.virtual import VirtualBench

        given: dict[str, Any] = {
            "core": self.core,
            "chip_profile": self.profile,
            "silicon": self.silicon,
            "seed": self.seed,
            "faults": self.fault,
            "rtl": self.rtl,
            "open_gates": self.open_gates,
            "temperature_c": temperature_c,
        }
        return VirtualBench(
            (self.bench or "sim").lower(), **{k: v for k, v in given.items() if v is not None}
        )

    def load_file(self) -> "BenchConfig":
        from saberkit.bench.config import BenchConfig

        for name in ("silicon", "seed", "fault", "rtl"):
            if getattr(self, name) is not None:
                raise InputError(f"--{name} is for a virtual bench; use it with --bench sim, or `sim serve`")
        if not self.bench and not DEFAULT_BENCH_FILE.exists():
            raise InputError(
                "no bench is chosen. Give --bench FILE or --bench sim, set SABERKIT_BENCH, "
                "or write ./bench.toml with the help of `saberkit doctor`"
            )
        config = BenchConfig.load(self.bench or DEFAULT_BENCH_FILE)
        chip = config.chip.changed(core=self.core, profile=self.profile, open_gates=self.open_gates or None)
        return config.model_copy(update={"chip": chip})

    def source(self) -> "Source":
        return self.virtual_bench() if self.is_virtual else self.load_file()

    def as_model(self) -> "BenchChoice":
        """The same virtual bench on the backend that needs no build."""
        from saberkit.tomlfile import choose
        from saberkit.virtual.setup import BACKENDS

        choose("virtual bench", self.bench or "sim", BACKENDS)
        return replace(self, bench="sim:model", rtl=None)

    def chip(self) -> "Chip[Any, Any]":
        from saberkit.profiles import load_chip

        return load_chip(self.config().chip)

    def config(self) -> "BenchConfig":
        """The bench's settings and limits, with nothing connected or built."""
        if not self.is_virtual:
            return self.load_file()
        with self.as_model().virtual_bench() as virtual:
            return virtual.config


def takes_bench(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command all the options of `BenchChoice` in place of its parameter `choice`."""
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "choice"]
    shared = inspect.signature(BenchChoice).parameters.values()
    parameters = [p.replace(kind=inspect.Parameter.KEYWORD_ONLY) for p in (*own, *shared)]

    @functools.wraps(command)
    def with_choice(**options: Any) -> None:
        choice = BenchChoice(**{field.name: options.pop(field.name) for field in fields(BenchChoice)})
        command(choice=choice, **options)

    with_choice.__dict__["__signature__"] = inspect.Signature(parameters)
    with_choice.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_choice


@contextmanager
def unopened(source: "Source", before_prompt: Callable[[], None] = lambda: None) -> Iterator["Bench"]:
    """A bench that is yet to be entered. A virtual one is running meanwhile."""
    from saberkit.bench import Bench, BenchConfig

    if isinstance(source, BenchConfig):
        yield Bench(source, attendant=ConsoleAttendant(before_prompt))
        return
    with source as virtual:
        attendant = _Rehearsal(virtual, before_prompt)
        try:
            yield virtual.open(attendant=attendant)
        finally:
            for abuse in virtual.abuses:
                attendant.warn(f"a real chip could have been harmed: {abuse}")
            for near_miss in virtual.near_misses:
                attendant.warn(f"only the board's interlock protected the chip: {near_miss}")


@contextmanager
def connect(source: "Source", before_prompt: Callable[[], None] = lambda: None) -> Iterator["Bench"]:
    """Open a bench, and say so if it is simulated."""
    with unopened(source, before_prompt) as bench, bench:
        if bench.simulated:
            remark(f"SIMULATED: this is the virtual bench {bench.tester.greeting.platform}, not silicon.")
        try:
            yield bench
        finally:
            if bench.holds_stand_in:
                remark("FPGA: the design identified itself as the FPGA stand-in.")


@contextmanager
def open_bench(choice: BenchChoice, chip: str | None = None) -> Iterator["Bench"]:
    """The chosen bench, with `chip` in its socket."""
    from saberkit.experiments.plan_values import chip_names

    names = [] if chip is None else chip_names([chip])
    with connect(choice.source()) as bench:
        for name in names:
            bench.assume_chip(name)
        yield bench


class _Rehearsal(ConsoleAttendant):
    """The virtual bench swaps its own dies. Questions and warnings still reach the terminal."""

    def __init__(self, virtual: "VirtualBench", before_prompt: Callable[[], None]) -> None:
        super().__init__(before_prompt)
        self._virtual = virtual

    def swap_chip(self, chip: str | None) -> None:
        self._virtual.attendant.swap_chip(chip)
