"""A whole bench on loopback sockets: instruments, tester, board and dies.

    with VirtualBench("sim:model") as virtual, virtual.open() as bench:
        bench.power_up(1.2)
        print(bench.tester.read(0, 4))
    assert virtual.abuses == virtual.near_misses == []

The host reaches it only through pyserial and PyVISA, as it does a real one.
"""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from saberkit import tomlfile
from saberkit.bench import Bench
from saberkit.bench.config import BenchConfig
from saberkit.errors import BenchError, InputError
from saberkit.usercode import is_code
from saberkit.virtual import backends, broken
from saberkit.virtual.abuse import Abuse
from saberkit.virtual.board import (
    COLDEST_C,
    CORE_RAIL,
    HOTTEST_C,
    IO_RAIL,
    LEAD_TOLERANCE_OHM,
    Board,
)
from saberkit.virtual.catalogue import faults_for
from saberkit.virtual.chamber import CHAMBERS
from saberkit.virtual.control import ControlEndpoint
from saberkit.virtual.faults import PLACES, FaultSet
from saberkit.virtual.instruments import make_instrument
from saberkit.virtual.link import TesterPort
from saberkit.virtual.logic import Trigger
from saberkit.virtual.model.commands import NEWEST_FIRMWARE
from saberkit.virtual.rtl.design import RtlDesign
from saberkit.virtual.server import HOST, Server
from saberkit.virtual.setup import Instruments, Setup
from saberkit.virtual.silicon import BUILT_IN, Die, SiliconProfile
from saberkit.virtual.silicon.die import BEST_CHIP
from saberkit.virtual.sma import CLOCK_DBM, MAX_CLOCK_DBM
from saberkit.virtual.standins import SimulatedClock, VirtualAttendant
from saberkit.virtual.timeline import Timeline
from saberkit.virtual.wiring import SourceState

_SWAP_S = 20.0


class VirtualBench:
    """Starts on entering a `with` block, with chip "1" in the socket and every output off.

    The first argument is the backend; `level` is its older name, here and as an attribute.
    `faults` are texts as for `--fault`. `timeout_s` replaces every timeout of the bench file; those pass in
    real time, so a rehearsal that loses many replies wants a short one. With `served`, there is a control
    channel too, and bench time follows real time for as long as no client of that channel keeps it.
    """

    config: BenchConfig

    def __init__(
        self,
        level: str = "sim",
        *,
        backend: str | None = None,
        core: str = "schoolbook",
        chip_profile: str | Path = "saberkit",
        errata: Iterable[str] | None = None,
        silicon: str | Path | SiliconProfile = BUILT_IN[0],
        seed: int = 0,
        faults: Iterable[str] = (),
        instruments: Instruments | Mapping[str, object] | None = None,
        rtl: RtlDesign | str | Path | None = None,
        temperature_c: float = 25.0,
        board: str = "B",
        firmware: str = NEWEST_FIRMWARE,
        open_gates: bool = False,
        timeout_s: float | None = None,
        served: bool = False,
    ) -> None:
        asked = {
            "level": backend or level,
            "core": core,
            "chip_profile": chip_profile,
            "errata": None if errata is None else sorted(errata),
            "silicon": SiliconProfile.load(silicon) if isinstance(silicon, str | Path) else silicon,
            "seed": seed,
            "instruments": instruments or {},
            "rtl": RtlDesign.load(rtl) if isinstance(rtl, str | Path) else rtl,
            "temperature_c": temperature_c,
            "board": board,
            "firmware": firmware,
            "open_gates": open_gates,
        }
        setup = tomlfile.validate(Setup, asked)
        self.faults = FaultSet(faults_for(setup.decoder.operation_names))
        for text in faults:
            self.faults.arm_text(text)
        self.backend = self.level = backends.resolve(setup, bool(self.faults.detail(broken.FAULT)))
        if self.backend != "sim:model":
            del self.faults.catalogue[broken.FAULT]
        self._setup = setup.model_copy(update={"backend": self.backend})
        self._timeouts = {} if timeout_s is None else {"timeout_s": timeout_s}
        self._served = served
        self._timeline = Timeline()
        self._board = Board(self._timeline, self.faults, seed, not setup.instruments.core_is_smu, setup.board)
        self._board.set_temperature(setup.temperature_c)
        self._server = Server(self._timeline, self._follows_wall_clock if served else None)
        self._exit = ExitStack()
        self.clock = SimulatedClock(self._server, self._timeline)
        self.attendant = VirtualAttendant(lambda chip: self._server.call(lambda: self._swap(chip)))

    @classmethod
    def from_description(
        cls, description: Mapping[str, Any], faults: Iterable[str] = (), **options: Any
    ) -> Self:
        """The bench that `description` was taken from. `options` are `timeout_s` and `served`."""
        setup = tomlfile.validate(Setup, description, "the description of the virtual bench")
        arguments = {field.alias or name: getattr(setup, name) for name, field in Setup.model_fields.items()}
        return cls(**arguments, faults=faults, **options)

    @property
    def description(self) -> dict[str, Any]:
        """What this bench is, as JSON can hold it. Faults are no part of it."""
        described = self._setup.model_dump(mode="json", by_alias=True)
        if is_code(self._setup.chip_profile):
            del described["core"]  # which chooses between our own designs
        return described

    def __enter__(self) -> Self:
        if hasattr(self, "config"):
            raise BenchError("a virtual bench starts only once; make another")
        with ExitStack() as stack:
            mcu = backends.install(self._board, self._setup, stack)
            stack.callback(self._server.stop)
            self._board.insert(self.truth(BEST_CHIP))
            mcu.boot()
            self.config = self._listen(TesterPort(mcu, self._board, self._setup.seed))
            self._server.start()
            stack.callback(self._server.call, self._board.update)
            self._exit = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._exit.close()
        self._server.raise_failure()

    def open(self, **options: Any) -> Bench:
        """The host's `Bench` for this one, to be entered in its turn."""
        return Bench(self.config, **{"clock": self.clock, "attendant": self.attendant, **options})

    def truth(self, chip: str = BEST_CHIP, temperature_c: float | None = None) -> Die:
        """A die's true figures, to judge a measurement by. By default it is at the board's temperature."""
        return Die(self._setup.silicon, chip, self.temperature_c if temperature_c is None else temperature_c)

    @property
    def temperature_c(self) -> float:
        """Of the board and of the die in it. Setting it takes no bench time."""
        return self._board.temperature_c

    @temperature_c.setter
    def temperature_c(self, celsius: float) -> None:
        if not COLDEST_C <= celsius <= HOTTEST_C:
            raise InputError(f"a virtual die can be at {COLDEST_C} to {HOTTEST_C} °C, not {celsius:g}")
        self._server.call(lambda: self._board.set_temperature(celsius))

    @property
    def chip(self) -> str | None:
        """The chip in the socket."""
        die = self._board.die
        return die.chip if die else None

    @property
    def abuses(self) -> list[Abuse]:
        self._refresh()
        return list(self._board.abuses)

    @property
    def near_misses(self) -> list[Abuse]:
        """What would have been an abuse, had the board's interlocks not kept it from the die."""
        self._refresh()
        return list(self._board.near_misses)

    @property
    def outputs_on(self) -> list[str]:
        """Which of "core", "io" and "generator" are really on."""
        self._refresh()
        board = self._board
        states = {"core": board.core.source.on, "io": board.io.source.on, "generator": board.sma.on}
        return [name for name, on in states.items() if on]

    @property
    def clk1_edges(self) -> int:
        """The rising edges of clk1 that the tester has made."""
        return self._server.call(lambda: self._board.logic.clk1_edges)

    @property
    def trigger(self) -> Trigger:
        """What a scope on the tester's trigger output has seen."""
        return self._server.call(lambda: self._board.logic.trigger)

    def power_up(self, core_v: float = 1.2, freq_hz: float | None = 10e6) -> None:
        """Power the chip from ideal sources, without the instruments, to try the tester alone."""

        def drive() -> None:
            assert self.config.io
            for rail, volts in ((self._board.core, core_v), (self._board.io, self.config.io.voltage_v)):
                rail.drive(SourceState(True, volts, current_limit_a=0.5, remote_sense=True))
                self._timeline.sleep(0.001)
            self._board.sma.drive(freq_hz is not None, freq_hz or 0.0, CLOCK_DBM)

        self._server.call(drive)

    def _refresh(self) -> None:
        if self._server.running:
            self._server.call(self._board.update)

    def _swap(self, chip: str | None) -> None:
        if chip != self.chip:
            self._board.insert(None if chip is None else self.truth(chip))
            self._server.sleep(_SWAP_S)

    def _follows_wall_clock(self) -> bool:
        return not any(
            isinstance(end, ControlEndpoint) and end.keeps_time for end in self._server.endpoints()
        )

    def _listen(self, tester: TesterPort) -> BenchConfig:
        setup, chosen = self._setup, self._setup.instruments
        sections: dict[str, Any] = {place: self._plug_in(place) for place in PLACES if getattr(chosen, place)}
        sections["core"] |= {
            "remote_sense": chosen.core_is_sensed,
            "lead_ohm": CORE_RAIL.series_ohm,
            "lead_tolerance_ohm": LEAD_TOLERANCE_OHM,
        }
        sections["io"]["lead_ohm"] = IO_RAIL.series_ohm
        if chosen.generator:
            sections["generator"]["level_dbm"] = CLOCK_DBM
        if chosen.chamber:
            port = self._server.listen(CHAMBERS[chosen.chamber](self._board))
            address = {
                "resource": f"TCPIP::{HOST}::{port}::SOCKET",
                "driver": chosen.chamber,
                **self._timeouts,
            }
            # The die follows the air at once, so a short soak will do.
            sections["chamber"] = address | {"min_c": COLDEST_C, "max_c": HOTTEST_C, "soak_s": 30}
        if self._served:
            port = self._server.listen_shared(lambda: ControlEndpoint(self, self._server.drain))
            sections["virtual"] = {"control_port": port}
        sections |= {
            "temperature_c": setup.temperature_c,
            "tester": {"port": f"socket://{HOST}:{self._server.listen(tester)}", **self._timeouts},
            "chip": {"profile": setup.chip_profile, "core": setup.design, "open_gates": setup.open_gates},
            "limits": {"clock_max_dbm": MAX_CLOCK_DBM},
        }
        return tomlfile.validate(BenchConfig, sections)

    def _plug_in(self, place: str) -> dict[str, Any]:
        board = self._board
        instrument = make_instrument(
            getattr(self._setup.instruments, place),
            clock=self._timeline,
            faults=self.faults,
            seed=self._setup.seed,
            name=place,
            rails=None if place == "generator" else {1: board.io if place == "io" else board.core},
            clock_input=board.sma if place == "generator" else None,
            load_f=(IO_RAIL if place == "io" else CORE_RAIL).capacitance_f,
            sense_leads=[1] if place == "core" and self._setup.instruments.core_is_sensed else [],
        )
        return {"resource": f"TCPIP::{HOST}::{self._server.listen(instrument)}::SOCKET", **self._timeouts}
