"""Holds a finished run against the dies' truth. It reads the folder as plain CSV and JSON."""

import csv
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from soak.trial import OP, Trial, die

WRONG, LOST = "wrong figures", "lost or doubled rows"
TABLES = ("leakage", "shmoo", "power")

Cells = dict[str, str]
Finding = tuple[str, str]  # its kind, and what was seen

_INTERVALS = 3  # of a figure's own 95 % interval, which chance alone does not leave in a million figures
_WIDEST = 0.15  # a wider interval would excuse anything
_EMPTY_BOARD_SIEMENS = 0.04e-6
# How far the pins may be from the set voltage with remote sense, and without.
_SENSED_V, _SUPPLY_ERROR_V, _LEADS_AND_SHUNT_OHM = 0.003, 0.02, 1.0


def tables(folder: Path) -> dict[str, list[Cells]]:
    files = {name: folder / f"{name}.csv" for name in TABLES}
    lines = {name: file.read_text().splitlines() if file.exists() else [] for name, file in files.items()}
    return {name: list(csv.DictReader(lines[name])) for name in TABLES}


def record(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / "run.json").read_text()))


class Judge:
    """`clean` is a power row from a sound bench, for what a die's truth lacks: cycles and I/O power."""

    def __init__(self, trial: Trial, clean: Cells) -> None:
        self.judged = 0
        self._plan, self._clean = trial.plan, clean
        self._sensed = "meter" not in trial.bench["instruments"]
        self._temperature_c = trial.plan.get("temperatures_c", [25.0])[0]

    def findings(self, folder: Path, reported: list[tuple[str, float]]) -> Iterator[Finding]:
        """`reported` has the table and the `time_s` of each row that the kit said it had stored."""
        stored, facts = tables(folder), record(folder)
        on_disk = Counter((name, float(row["time_s"])) for name, rows in stored.items() for row in rows)
        if gone := Counter(reported) - on_disk:
            yield LOST, f"rows that were reported are not in the folder: {sorted(gone)}"
        if facts["status"] != "complete" or facts.get("skipped"):
            yield LOST, f"the run is {facts['status']} ({facts.get('error')}), without {facts.get('skipped')}"
        for baseline in facts["baselines"]:
            true_a = _EMPTY_BOARD_SIEMENS * baseline["vdd_v"]
            slack_a = _INTERVALS * baseline["current_u95_a"] + _EMPTY_BOARD_SIEMENS * _SUPPLY_ERROR_V
            yield from self._near("baseline", baseline["current_a"], true_a, slack_a)
        for name, check in zip(TABLES, (self._leakage, self._shmoo, self._power), strict=True):
            rows = [row for row in stored[name] if row["outcome"] != "bench_error"]
            points = sorted((row["chip"], float(row["vdd_v"]), float(row.get("freq_hz", 0))) for row in rows)
            if points != self._points(name):
                yield LOST, f"{name} has {points}, not {self._points(name)}"
            for row in rows:
                for kind, seen in (*check(row), *self._temperature(row)):
                    yield kind, f"{name} of chip {row['chip']} at {row['time_s']} s: {seen}"

    def _points(self, name: str) -> list[tuple[str, float, float]]:
        step = self._plan["steps"][TABLES.index(name)]
        chips, clocks = step.get("chips", self._plan["chips"]), step.get("freq_hz", 0)
        if step.get("best"):
            chips = [min(chips, key=lambda chip: die(chip).leakage_a(step["vdd_v"]))]
        clocks = clocks if isinstance(clocks, list) else [clocks]
        return sorted((chip, step["vdd_v"], freq_hz) for chip in chips for freq_hz in clocks)

    def _near(self, name: str, found: float, true: float, slack: float) -> Iterator[Finding]:
        self.judged += 1
        if not abs(found - true) <= slack:
            yield WRONG, f"{name} is {found:.6g}, not {true:.6g} ± {slack:.2g}"

    def _figure(self, row: Cells, name: str, true: float) -> Iterator[Finding]:
        """A figure with an interval. An empty cell claims nothing."""
        if row[name]:
            stem, _, unit = name.rpartition("_")
            slack = min(_INTERVALS * float(row[f"{stem}_u95_{unit}"]), _WIDEST * true)
            yield from self._near(name, float(row[name]), true, slack)

    def _pins_v(self, row: Cells, current_a: float) -> tuple[float, float]:
        """The lowest and the highest that the pins may be at."""
        vdd_v = float(row["vdd_v"])
        if self._sensed:
            return vdd_v - _SENSED_V, vdd_v + _SENSED_V
        drop_v = _LEADS_AND_SHUNT_OHM * current_a + float(row.get("burden_v") or 0)
        return vdd_v - _SUPPLY_ERROR_V - drop_v, vdd_v + _SUPPLY_ERROR_V

    def _measured(self, row: Cells, figure: str) -> Iterator[Finding]:
        if row["outcome"] != "pass" or not row[figure]:
            yield WRONG, f"a good die gave {row['outcome']} ({row['detail']})"
            return
        low_v, high_v = self._pins_v(row, 2 * float(row["current_a"]))
        yield from self._near(
            "vdd_pin_v", float(row["vdd_pin_v"]), (low_v + high_v) / 2, (high_v - low_v) / 2
        )

    def _temperature(self, row: Cells) -> Iterator[Finding]:
        for name, slack_c in (("temperature_c", 0), ("measured_temperature_c", 2)):
            if row.get(name):
                yield from self._near(name, float(row[name]), self._temperature_c, slack_c)

    def _leakage(self, row: Cells) -> Iterator[Finding]:
        yield from self._measured(row, "current_a")
        true_a = die(row["chip"], self._temperature_c).leakage_a(float(row["vdd_v"]))
        yield from self._figure(row, "current_a", true_a)

    def _shmoo(self, row: Cells) -> Iterator[Finding]:
        true, freq_hz = die(row["chip"], self._temperature_c), float(row["freq_hz"])
        low_v, high_v = self._pins_v(row, true.current_a(OP, float(row["vdd_v"]), freq_hz))
        possible = ["pass"] * (true.error_rate(OP, high_v, freq_hz) < 1)
        possible += ["wrong", "hang"] * (true.error_rate(OP, low_v, freq_hz) > 0)
        self.judged += 1
        if row["outcome"] not in possible:
            yield WRONG, f"{freq_hz:g} Hz gave {row['outcome']}, not {' or '.join(possible)}"
        elif row["outcome"] == "pass":
            true_s = int(self._clean["cycles"]) / freq_hz
            yield from self._near("duration_s", float(row["duration_s"]), true_s, 0.02 * true_s + 3e-7)

    def _power(self, row: Cells) -> Iterator[Finding]:
        yield from self._measured(row, "power_w")
        if not row["power_w"]:
            return
        true, freq_hz = die(row["chip"], self._temperature_c), float(row["freq_hz"])
        pin_v, cycles = float(row["vdd_pin_v"]), int(self._clean["cycles"])
        power_w, static_w = true.power_w(OP, pin_v, freq_hz), pin_v * true.leakage_a(pin_v)
        yield from self._figure(row, "power_w", power_w)
        yield from self._figure(row, "static_w", static_w)
        yield from self._figure(row, "dynamic_w", power_w - static_w)
        yield from self._figure(row, "energy_j", power_w * cycles / freq_hz)
        yield from self._figure(row, "io_power_w", float(self._clean["io_power_w"]))
        slack_a = _INTERVALS * float(row["power_u95_w"]) / pin_v
        yield from self._near("current_a", float(row["current_a"]), power_w / pin_v, slack_a)
        yield from self._near("cycles", int(row["cycles"]), cycles, 0)
        yield from self._near("latency_s", float(row["latency_s"]), cycles / freq_hz, 1e-12)
        yield from self._near("measured_freq_hz", float(row["measured_freq_hz"]), freq_hz, 0.02 * freq_hz)
