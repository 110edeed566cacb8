"""Everything that a reader must know before quoting a figure."""

from collections.abc import Iterator

from saberkit_analysis.edges import FAILURES, in_order
from saberkit_analysis.leakage import NOMINAL_VDD_V
from saberkit_analysis.report.power_tables import unmeasured_points
from saberkit_analysis.run import Run
from saberkit_analysis.study import MAX_SERIES, Group, Study, chip_name, lookup
from saberkit_analysis.sweeps import plan_steps
from saberkit_analysis.wording import count, hertz, listing, volts
from saberkit_base.rows import Outcome

_SAME_TEMPERATURE_C = 5


def _about_run(run: Run) -> Iterator[str]:
    status, error = run.metadata.get("status", "complete"), run.metadata.get("error")
    if status in ("running", "interrupted", "failed"):
        state = "is still running, or was killed" if status == "running" else f"ended as {status}"
        cause = f" ({str(error).rstrip('.')})" if error else ""
        yield f"The run is unfinished: it {state}{cause}. This report shows what it has."
    elif status != "complete":
        yield f"The run's status is {status!r}, which this kit does not write, so it may be unfinished."
    if isinstance(skipped := run.metadata.get("skipped"), dict) and skipped:
        yield f"The run skipped {listing(f'{chip_name(chip)} ({why})' for chip, why in skipped.items())}."
    shmoos = [step for step in plan_steps(run.metadata) if step.get("test") == "shmoo"]
    if len({bool(step.get("at_speed")) for step in shmoos}) > 1:
        yield "Only some shmoo steps loaded the chip at speed. Where steps share a row, Fmax counts them all."
    for source in run.sources:
        if source.torn:
            yield f"The last row of {source.name} was cut short, and is left out."
    check = run.metadata.get("clock_check")
    if lookup(run.metadata, "clock_check", "agrees") is False and isinstance(check, dict):
        figures = [
            hertz(x) if isinstance(x := check.get(key), int | float) else "?"
            for key in ("set_hz", "measured_hz")
        ]
        yield "The generator was set to {} but timed at {}. Frequencies here are set values.".format(*figures)
    if spoiled := int((~run.shmoo["outcome"].isin([Outcome.PASS, *FAILURES])).sum()):
        yield f"The bench spoiled {count(spoiled, 'shmoo attempt')}, counted neither as pass nor as fail."


def _about_group(group: Group) -> Iterator[str]:
    if len(group.runs) > 1:
        yield f"The runs {listing(group.runs)} record the same conditions, so their dies are pooled."
    if holes := group.fmax["highest_pass_hz"].count():
        yield f"On {count(holes, 'shmoo row')} the chip passed again beyond a failure, where Fmax stops."
    if limited := int(group.fmax["bench_limited"].sum()):
        yield f"The bench, not the chip, limits Fmax on {count(limited, 'shmoo row')}."
    if not (spread := group.main_distribution):
        return
    if spread.vdd_v != NOMINAL_VDD_V:
        yield f"Leakage was not measured at the nominal {volts(NOMINAL_VDD_V)}."
    if missing := in_order(set(group.leakage["chip"]) - set(spread.dies["chip"])):
        yield f"No leakage at {volts(spread.vdd_v)} for {listing(map(chip_name, missing))}."
    if spread.fit and not spread.log_fit:
        yield "A leakage current is not above zero, so there is no log-normal fit."
    low, high = spread.dies["temperature_c"].agg(["min", "max"])
    if high - low > _SAME_TEMPERATURE_C:
        yield f"Leakage was measured between {low:g} and {high:g} °C, which widens its spread."


def _about_estimates(study: Study) -> Iterator[str]:
    for key in ("core", "variant"):
        measured = {group.conditions[key] for group in study.groups} - {""}
        estimated = {getattr(named.estimate, key) for named in study.corners}
        if measured and (others := estimated - measured):
            theirs, ours = listing(sorted(others)), listing(sorted(measured))
            yield f"An estimate is for the {key} {theirs}, but the data are of {ours}."


def cautions(study: Study) -> list[str]:
    several = len(study.runs) > 1
    found = [
        f"{name}: {text}" if several else text for name, run in study.runs.items() for text in _about_run(run)
    ]
    found += [
        f"{group.label}: {text}" if group.label else text
        for group in study.groups
        for text in _about_group(group)
    ]
    if lost := len(unmeasured_points(study)):
        found.append(f"{count(lost, 'leakage or power point')} gave no figure; a table lists them.")
    if len(study.groups) > MAX_SERIES:
        found.append(
            f"The findings cover the first {MAX_SERIES} of {len(study.groups)} groups; the tables, all."
        )
    return [*found, *_about_estimates(study)]
