"""Everything that a reader must know before quoting a figure. Each topic adds its own to those here."""

import math
from collections.abc import Iterator, Sequence

from saberkit_analysis.report.topic import Topic
from saberkit_analysis.run import Run, lookup
from saberkit_analysis.study import MAX_SERIES, Study
from saberkit_analysis.sweeps import plan_steps
from saberkit_analysis.wording import chip_name, count, hertz, listing


def _planned_points(run: Run, table: str) -> int:
    """How many leakage or power rows a complete run has at least."""
    total = 0
    for step in plan_steps(run.metadata):
        chips = step.get("chips") or lookup(run.metadata, "plan", "chips")
        axes = [step.get(key) for key in ("vdd_v", "ops", "freq_hz") if key in step]
        if step.get("test") == table and isinstance(chips, list) and all(isinstance(x, list) for x in axes):
            dies = sum(str(chip) not in run.record.skipped for chip in chips)
            total += (min(dies, 1) if step.get("best") else dies) * math.prod(len(x or ()) for x in axes)
    return total


def _about_rows(run: Run) -> Iterator[str]:
    """Rows that have gone, or come, since the run wrote them."""
    complete = run.record.status == "complete"
    for source in run.sources:
        if source.torn:
            yield f"The last row of {source.name} was cut short, and is left out."
    counted = {name: table.rows for name, table in run.record.tables.items() if table.rows is not None}
    for name, rows in run.tables.items():
        found = f"{name}.csv has {count(len(rows), 'row')}"
        if name in counted and len(rows) < counted[name]:
            yield f"Rows have been lost: {found}, but the run wrote {counted[name]:,}."
        elif name in counted and len(rows) > counted[name] and complete:
            yield f"Rows have been added: {found}, but the run wrote {counted[name]:,}."
        # The first release counted nothing, so its runs are held against their plans.
        elif (
            not counted
            and complete
            and name != "shmoo"
            and len(rows) < (planned := _planned_points(run, name))
        ):
            yield f"Rows have been lost: {found}, but the plan asks for {planned:,}."
    if not counted and complete and (searches := _lost_searches(run)):
        yield f"Rows may have been lost: the run is complete, but shmoo.csv lacks {searches} of its searches."


def _lost_searches(run: Run) -> int:
    """How many shmoo rows of the plan are missing, or stop short of an edge."""
    if "imported" in run.metadata:
        return 0
    found, planned = run.fmax(), set()
    for step in plan_steps(run.metadata):
        ops, voltages = step.get("ops"), step.get("vdd_v")
        if step.get("test") == "shmoo" and isinstance(ops, list) and isinstance(voltages, list):
            chips = step.get("chips") or lookup(run.metadata, "plan", "chips")
            if step.get("best") or not isinstance(chips, list):
                chips = list(found["chip"].unique()[:1]) or ["the best"]
            dies = {str(chip) for chip in chips} - set(run.record.skipped)
            planned |= {(chip, str(op), str(vdd_v)) for chip in dies for op in ops for vdd_v in voltages}
    whole = found.loc[found["limit"] != "incomplete", ["chip", "op", "vdd_v"]]
    return len(planned - {(chip, op, str(vdd_v)) for chip, op, vdd_v in whole.itertuples(index=False)})


def _about_data(run: Run) -> Iterator[str]:
    status, error = run.record.status or "complete", run.record.error
    if status in ("running", "interrupted", "failed"):
        state = "is still running, or was killed" if status == "running" else f"ended as {status}"
        cause = f" ({error.rstrip('.')})" if error else ""
        yield f"The run is unfinished: it {state}{cause}. This report shows what it has."
    elif status != "complete":
        yield f"The run's status is {status!r}, which this kit does not write, so it may be unfinished."
    if skipped := run.record.skipped:
        yield f"The run gave up {listing(f'{chip_name(chip)} ({why})' for chip, why in skipped.items())}."
    yield from run.record.notes
    yield from _about_rows(run)
    if lookup(run.metadata, "clock_check", "agrees") is False:
        figures = [
            hertz(x) if isinstance(x := lookup(run.metadata, "clock_check", key), int | float) else "?"
            for key in ("set_hz", "measured_hz")
        ]
        yield "The generator was set to {} but timed at {}. Frequencies here are set values.".format(*figures)


def _of_run(study: Study, name: str, text: str) -> str:
    return f"{name}: {text}" if len(study.runs) > 1 else text


def run_cautions(study: Study) -> list[str]:
    """Those that qualify every table."""
    return [_of_run(study, name, text) for name, run in study.runs.items() for text in _about_data(run)]


def group_cautions(study: Study, topic: Topic) -> list[str]:
    """A topic's own. One that holds for every group is said once."""
    said = {group: list(topic.cautions(group)) for group in study.groups}
    found = [
        text if all(text in texts for texts in said.values()) else f"{group.label}: {text}"
        for group, texts in said.items()
        for text in texts
    ]
    return list(dict.fromkeys(found))


def _about_report(study: Study) -> Iterator[str]:
    for name, run in study.runs.items():
        if files := run.unread_files:
            text = f"The folder also holds {listing(files, 20)}, not described in run.json, so not read."
            yield _of_run(study, name, text)
    for names in dict.fromkeys(tuple(group.runs) for group in study.groups if len(group.runs) > 1):
        yield f"The runs {listing(names)} record the same conditions, so their dies are pooled."
    if len(study.groups) > MAX_SERIES:
        yield f"The findings cover the first {MAX_SERIES} of {len(study.groups)} groups; the tables, all."


def cautions(study: Study, topics: Sequence[Topic]) -> list[str]:
    own = [
        text for topic in topics for text in (*group_cautions(study, topic), *topic.general_cautions(study))
    ]
    return [*run_cautions(study), *_about_report(study), *own]
