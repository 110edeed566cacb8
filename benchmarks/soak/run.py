"""Takes one trial through its attempts, and collects what went wrong."""

import os
import resource
import shutil
import signal
import tempfile
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

from saberkit import Bench, Plan, SaberkitError, Watcher, resume, run_plan
from saberkit.virtual import VirtualBench
from soak import judge
from soak.proxy import Noise, Proxy
from soak.trial import BROKEN_RAILS, OP, POWER_HZ, Knob, Trial, Troubles

LEFT_ON, HARM, CRASH = "outputs left on without a warning", "dies put at risk by the kit", "tracebacks"
KINDS = (judge.WRONG, judge.LOST, LEFT_ON, HARM, CRASH)
TIMEOUT_S = 0.05  # it passes in real time, at every lost reply

# A meter is in the core's lead, which its relays open for a moment at every change of range.
_WIRED_TO_THE_DIE = {"core", "meter", "io", "generator"}
_AT_ONCE_S = 1.0  # of bench time
# What the board must stop when a deaf instrument stays on, and the rails that can be reached go off.
_FORCED_BY = {"io": "io-without-core", "generator": "clock-unpowered"}


@dataclass
class Result:
    seed: int
    findings: list[judge.Finding] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)


class Saboteur(Watcher):
    """Notes each row that the run calls recorded, and interrupts the run at one of them."""

    def __init__(self, troubles: Troubles, folder: Path, reported: list[tuple[str, float]]) -> None:
        self.at_kill = folder.with_name("killed")
        self._troubles, self._folder, self._reported = troubles, folder, reported

    def recorded(self, row: Any) -> None:
        self._reported.append((row.table, row.time_s))
        how, table = self._troubles.interruption, f"{row.table}.csv"
        if how == "none" or len(self._reported) != self._troubles.at_row:
            return
        if how == "kill":  # the folder as a killed process leaves it, in the middle of its next row
            shutil.copytree(self._folder, self.at_kill)
            with (self.at_kill / table).open("a") as torn:
                torn.write(f"{row.step},{row.chip},0.")
            raise KeyboardInterrupt
        if how == "full disk":
            size = (self._folder / table).stat().st_size + 20
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))
        else:
            os.kill(os.getpid(), getattr(signal, how))


class Meddling:
    """A proxy on every link of a bench, and the bench file that leads through them."""

    def __init__(self, virtual: VirtualBench, troubles: Troubles, seed: str, stack: ExitStack) -> None:
        config, self._now = virtual.config, virtual.clock.now
        self.turned: list[Knob] = []
        self._touched_s: list[float] = []  # when a knob or a damaged command reached one wired to the die
        self.proxies: dict[str, Proxy] = {}
        sections = {}
        for place, section in {"tester": config.tester, **config.instruments}.items():
            key = "port" if place == "tester" else "resource"
            address = getattr(section, key)
            port = address.removesuffix("::SOCKET").rpartition(":")[2]
            commands, replies = (
                Noise(f"{seed} {place} {way}", troubles.damaged_share, 2.5 * TIMEOUT_S) for way in "<>"
            )
            proxy = self.proxies[place] = Proxy(int(port), commands, replies, in_lines=place != "tester")
            stack.enter_context(closing(proxy))
            sections[place] = section.model_copy(update={key: address.replace(port, str(proxy.port))})
        self.config = config.model_copy(update=sections)
        for place in _WIRED_TO_THE_DIE & self.proxies.keys():
            self.proxies[place].commands.striking = self._touch
        for knob in troubles.knobs:
            self.proxies[knob.cue].before[knob.at].append(partial(self._turn, knob))

    def _touch(self) -> None:
        self._touched_s.append(self._now())

    def _turn(self, knob: Knob) -> None:
        if knob.place in _WIRED_TO_THE_DIE:
            self._touch()
        if self.proxies[knob.place].interject(knob.command):
            self.turned.append(knob)

    def forced(self, time_s: float) -> bool:
        """Whether what befell the die then came straight after a knob or a damaged command."""
        return any(0 <= time_s - touched_s <= _AT_ONCE_S for touched_s in self._touched_s)

    def count(self, counts: Counter[str]) -> None:
        counts["knobs turned and keys pressed"] += len(self.turned)
        for place, proxy in self.proxies.items():
            link = "the tester's link" if place == "tester" else "the instruments' links"
            counts[f"messages damaged on {link}"] += (proxy.commands.struck + proxy.replies.struck).total()


@cache
def clean_power_row() -> judge.Cells:
    plan = Plan.of(steps=[{"test": "power", "ops": OP, "freq_hz": POWER_HZ}])
    with (
        tempfile.TemporaryDirectory() as scratch,
        VirtualBench("sim:model", instruments={"io": "2450"}) as sound,
    ):
        with sound.open() as bench:
            folder = run_plan(bench, plan, Path(scratch, "run"))
        return judge.tables(folder)["power"][0]


@contextmanager
def _surviving(result: Result) -> Iterator[None]:
    """A run may stop with an error that it explains. Any other is a finding."""
    size_limit = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        yield
    except (SaberkitError, KeyboardInterrupt):
        result.counts["attempts that stopped, and said why"] += 1
    except Exception:
        result.findings.append((CRASH, traceback.format_exc()))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, size_limit)


def _judge_bench(virtual: VirtualBench, meddling: Meddling, result: Result) -> None:
    left_on, warned = virtual.outputs_on, " ".join(virtual.attendant.warnings).lower().replace("/", "")
    result.findings += [(LEFT_ON, name) for name in left_on if f"the {name} " not in warned]
    result.counts["attempts that left a deaf instrument on, with a warning"] += bool(left_on)
    if audible := [name for name in left_on if not virtual.faults.struck(f"hung-instrument@{name}")]:
        result.findings.append((LEFT_ON, f"{audible}, which could have been reached: {warned}"))
    starved = any(map(virtual.faults.struck, (*BROKEN_RAILS, "limit-reset")))
    for miss in virtual.near_misses:
        if meddling.forced(miss.time_s) or starved or miss.kind in map(_FORCED_BY.get, left_on):
            result.counts["near misses that a knob, a damaged command or a failing part forced"] += 1
        else:
            result.findings.append((HARM, f"near miss: {miss}"))
    for abuse in virtual.abuses:
        if meddling.forced(abuse.time_s) and abuse.kind != "swap-powered":
            result.counts[f"abuses that a knob or a damaged command forced: {abuse.kind}"] += 1
        else:
            result.findings.append((HARM, str(abuse)))


def _attempt(trial: Trial, troubles: Troubles, folder: Path, saboteur: Saboteur, result: Result) -> None:
    faults = [*troubles.faults, *filter(None, [troubles.loose_wire])]
    timeout_s = None if troubles == Troubles() else TIMEOUT_S
    with VirtualBench(trial.backend, faults=faults, timeout_s=timeout_s, **trial.bench) as virtual:
        chip = virtual.config.chip.model_copy(update={"safe_freq_hz": trial.safe_hz})
        with ExitStack() as stack:
            meddling = Meddling(virtual, troubles, f"{trial.seed} {troubles.at_row}", stack)
            config = meddling.config.model_copy(update={"chip": chip})
            bench = Bench(config, clock=virtual.clock, attendant=virtual.attendant)
            with _surviving(result), bench:
                if (folder / "run.json").exists():
                    result.counts["resumes"] += 1
                    resume(bench, folder, watcher=saboteur)
                else:
                    run_plan(bench, Plan.of(**trial.plan), folder, watcher=saboteur)
        meddling.count(result.counts)
        _judge_bench(virtual, meddling, result)
        struck = sum(virtual.faults.struck(fault.partition(":")[0]) > 0 for fault in faults)
        result.counts["faults of the virtual bench that struck"] += struck


def run(trial: Trial, scratch: Path) -> Result:
    """Measure into `scratch / "run"` until the run is complete or the attempts are over, and judge it."""
    result, folder = Result(trial.seed), scratch / "run"
    reported: list[tuple[str, float]] = []
    for troubles in (*trial.attempts, Troubles()):
        saboteur = Saboteur(troubles, folder, reported)
        _attempt(trial, troubles, folder, saboteur, result)
        if saboteur.at_kill.exists():
            shutil.rmtree(folder)
            saboteur.at_kill.rename(folder)
        facts = judge.record(folder) if (folder / "run.json").exists() else {}
        if facts.get("skipped") and troubles.loose_wire is None and not result.counts["loose wires"]:
            result.findings.append((judge.WRONG, f"a good die counts against the yield: {facts['skipped']}"))
        result.counts["loose wires"] += troubles.loose_wire is not None
        if facts.get("status") == "complete":
            break
    if not facts:
        result.findings.append((judge.LOST, "the run never began"))
        return result
    verdict = judge.Judge(trial, clean_power_row())
    result.findings += verdict.findings(folder, reported)
    result.counts["figures judged"] += verdict.judged
    result.counts[f"runs on {trial.backend}"] += 1
    rows = (row for table in judge.tables(folder).values() for row in table)
    result.counts["rows recorded as bench errors"] += sum(row["outcome"] == "bench_error" for row in rows)
    return result
