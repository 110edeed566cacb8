"""Runs from a toy chip, for testing the analysis without a bench."""

import json
import math
import random

from saberkit_base.rows import LeakageRow, Outcome, PowerRow, ShmooRow
from saberkit_base.store import RunWriter

HOSTILE = '=1+1 </script><img src=x onerror="window.hacked=1"> $\\input{x}$ 50%_a|b'
OWN_CHIP = {"name": "Fir4", "operations": {"fir": "FIR filter", "iir": "IIR filter"}, "nominal_v": 0.9}
OPS = {"keygen": 1.08, "encaps": 1.0, "decaps": 1.17}
CYCLES = {"keygen": 3200, "encaps": 4200, "decaps": 4900}
VOLTAGES = [round(0.6 + 0.05 * step, 2) for step in range(17)]
FREQUENCIES = [10e6 * step for step in range(1, 91)]
LETTERS = {
    "P": Outcome.PASS,
    "F": Outcome.WRONG,
    "H": Outcome.HANG,
    "B": Outcome.BENCH_ERROR,
    "L": Outcome.CURRENT_LIMITED,
}


def write_run(
    folder,
    rows,
    steps=(),
    *,
    simulated=True,
    status="complete",
    temperature_c=25,
    variant="saber",
    **metadata,
):
    plan = {"name": folder.name, "variant": variant, "temperature_c": temperature_c, "steps": list(steps)}
    with RunWriter.create(folder, simulated=simulated, plan=plan, status=status, **metadata) as run:
        run.append(*rows)
    return folder


def shmoo_step(search="full", vdd_v=VOLTAGES, freq_hz=FREQUENCIES, **more):
    return {"test": "shmoo", "vdd_v": vdd_v, "freq_hz": freq_hz, "search": search, **more}


def line(cells, chip="A", op="keygen", vdd_v=1.2, step=0):
    """Attempts at 10, 20, 30... MHz from words such as "P . PF F": a letter each, and a dot for none."""
    return [
        ShmooRow(
            step=step,
            chip=chip,
            op=op,
            vdd_v=vdd_v,
            freq_hz=freq_hz,
            attempt=attempt,
            outcome=LETTERS[letter],
        )
        for freq_hz, word in zip(FREQUENCIES, cells.split(), strict=False)
        for attempt, letter in enumerate(word.strip("."))
    ]


def true_fmax(op, vdd_v, speed=1.0):
    return 1.245e9 * speed * OPS[op] * max(vdd_v - 0.62, 0) ** 0.75 / vdd_v**0.8


def shmoo_rows(chip, speed=1.0, edge=False, repeats=1):
    """The demo's grid. An edge search keeps the cells near the edge and a few others."""
    dice = random.Random(chip)
    for op in OPS:
        for vdd_v in VOLTAGES:
            fmax = true_fmax(op, vdd_v, speed)
            for index, freq_hz in enumerate(FREQUENCIES):
                near = fmax - 40e6 < freq_hz < max(fmax, 1e6) + 25e6
                if edge and not (
                    near or index in (0, 89 * (fmax > 9e8)) or (freq_hz < fmax and dice.random() < 0.05)
                ):
                    continue
                for attempt in range(3 if edge and near else repeats):
                    passes = freq_hz < fmax + dice.uniform(0, 3e6)
                    yield ShmooRow(
                        chip=chip,
                        op=op,
                        vdd_v=vdd_v,
                        freq_hz=freq_hz,
                        attempt=attempt,
                        outcome=Outcome.PASS if passes else Outcome.WRONG,
                        vector=dice.randrange(100),
                        wrong_bits=0 if passes else dice.randrange(1, 4000),
                        duration_s=CYCLES[op] / freq_hz,
                        time_s=dice.uniform(0, 1e4),
                        temperature_c=25.0,
                    )


def leakage_rows(dies=25, voltages=(1.2,), median_a=2.06e-4, step=0):
    dice = random.Random(3)
    for die in range(1, dies + 1):
        nominal = dice.lognormvariate(math.log(median_a), 0.19)
        for vdd_v in voltages:
            current = nominal * math.exp(3 * (vdd_v - 1.2))
            yield LeakageRow(
                step=step,
                chip=f"die{die}",
                vdd_v=vdd_v,
                current_a=current,
                current_u95_a=current / 300,
                temperature_c=25.0,
            )


def power_rows(chip, points=((1.2, 715e6), (1.2, 160e6), (0.7, 10e6)), static_a=2e-4, step=0):
    for vdd_v, freq_hz in points:
        for op, cycles in CYCLES.items():
            static, dynamic = static_a * vdd_v, 1.6e-10 * vdd_v**2 * freq_hz / OPS[op] ** 0.4
            power, latency = static + dynamic, cycles / freq_hz
            yield PowerRow(
                step=step,
                chip=chip,
                op=op,
                vdd_v=vdd_v,
                freq_hz=freq_hz,
                outcome=Outcome.PASS,
                power_w=power,
                power_u95_w=power / 200,
                static_w=static,
                dynamic_w=dynamic,
                energy_j=power * latency,
                energy_u95_j=power * latency / 200,
                cycles=cycles,
                latency_s=latency,
            )


def demo_run(folder, **options):
    rows = [*shmoo_rows("die1", edge=True), *leakage_rows(step=1), *power_rows("die1", step=2)]
    return write_run(folder, rows, [shmoo_step("edge"), {"test": "leakage"}, {"test": "power"}], **options)


def write_estimate(path, core="schoolbook"):
    """Three corners, in the format of `saberkit estimate --json`."""

    def at(vdd_v, speed, leak):
        energy = {op: 1.5e-10 * vdd_v**2 * cycles for op, cycles in CYCLES.items()}
        leakage_w = leak * vdd_v * math.exp(3 * (vdd_v - 1.2))
        return {
            "vdd_v": vdd_v,
            "fmax_hz": true_fmax("encaps", vdd_v, speed),
            "leakage_w": leakage_w,
            "dynamic_energy_j": energy,
        }

    corners = [
        {
            "name": name,
            "temperature_c": celsius,
            **at(vdd_v, *own),
            "scaling": [at(v, *own) for v in VOLTAGES[2:]],
        }
        for name, vdd_v, celsius, *own in (
            ("typ", 1.2, 25, 1, 1.8e-4),
            ("slow", 1.08, 125, 0.8, 2e-3),
            ("fast", 1.32, -40, 1.15, 4e-5),
        )
    ]
    path.write_text(json.dumps({"format_version": 1, "core": core, "cycles": CYCLES, "corners": corners}))
    return path
