"""How the report scales: 25 chips on the full grid, then ten times the rows, each way that they can grow.

Targets: 20 s and 500 MB for the first, and no more than ten times either for the others.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from saberkit_base.rows import LeakageRow, Outcome, ShmooRow
from saberkit_base.store import RunWriter
from saberkit_base.table import MAX_ROWS

VOLTAGES = [round(0.6 + 0.05 * step, 2) for step in range(17)]
FREQUENCIES = [10e6 * step for step in range(1, 91)]
SPEEDS = {"keygen": 1.08, "encaps": 1.0, "decaps": 1.17}


def attempts(chip: int, repeats: int) -> Iterator[ShmooRow]:
    for op, speed in SPEEDS.items():
        for vdd_v in VOLTAGES:
            fmax_hz = 1.2e9 * speed * (1 - chip % 25 / 200) * (vdd_v - 0.6) ** 0.8
            for count in range(len(FREQUENCIES) * repeats):
                freq_hz, attempt = FREQUENCIES[count // repeats], count % repeats
                passes = freq_hz < fmax_hz + 1e6 * attempt
                yield ShmooRow(
                    chip=str(chip),
                    op=op,
                    vdd_v=vdd_v,
                    freq_hz=freq_hz,
                    attempt=attempt,
                    outcome=Outcome.PASS if passes else Outcome.WRONG,
                    vector=count % 100,
                    wrong_bits=0 if passes else count * 7919 % 4000,
                    duration_s=4000 / freq_hz,
                    temperature_c=25.0,
                    time_s=chip * 1e3 + vdd_v * 100 + count * 0.0917,
                )


def write_run(folder: Path, chips: int, repeats: int) -> None:
    step = {"test": "shmoo", "search": "full", "vdd_v": VOLTAGES, "freq_hz": FREQUENCIES}
    with RunWriter.create(folder, simulated=True, plan={"steps": [step]}, status="complete") as run:
        for chip in range(1, chips + 1):
            run.append(
                *attempts(chip, repeats), LeakageRow(chip=str(chip), vdd_v=1.2, current_a=2e-4 + chip * 1e-6)
            )


def report(folder: Path, expected_status: int = 0) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes of `saberkit report`."""
    start = time.perf_counter()
    command = [sys.executable, "-c", "from saberkit.cli import main; main()", "report", str(folder), "--json"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != expected_status:
        sys.exit(f"saberkit report did not exit with status {expected_status}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes


def main() -> None:
    base = None
    print(f"{'run':24}{'rows':>11}{'wall':>9}{'CPU':>9}{'memory':>9}  against the first")
    for chips, repeats in ((25, 1), (250, 1), (25, 10)):
        with tempfile.TemporaryDirectory() as scratch:
            write_run(Path(scratch), chips, repeats)
            wall, cpu, megabytes = report(Path(scratch))
        base = base or (cpu, megabytes)
        rows = chips * repeats * len(SPEEDS) * len(VOLTAGES) * len(FREQUENCIES)
        print(
            f"{f'{chips} chips, {repeats} a cell':24}{rows:11,}{wall:7.1f} s{cpu:7.1f} s{megabytes:6.0f} MB"
            f"  {cpu / base[0]:.1f} x CPU, {megabytes / base[1]:.1f} x memory",
            flush=True,
        )
    with tempfile.TemporaryDirectory() as scratch:
        write_run(Path(scratch), 1, 1)
        table = Path(scratch, "shmoo.csv")
        header, row, _ = table.read_bytes().split(b"\n", 2)
        table.write_bytes(header + b"\n" + (row + b"\n") * (MAX_ROWS + 1))
        wall, cpu, _ = report(Path(scratch), expected_status=2)
        print(f"Refusing one row past the limit takes {wall:.1f} s ({cpu:.1f} s of CPU).")


if __name__ == "__main__":
    main()
