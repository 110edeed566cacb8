"""The topics of a report, in the order of its page. `report/topic.py` says what a topic is."""

from saberkit_analysis.frames import table_records
from saberkit_analysis.report.topic import Topic
from saberkit_analysis.report.topics.bands import Bands
from saberkit_analysis.report.topics.endurance import Endurance
from saberkit_analysis.report.topics.estimates import Estimates
from saberkit_analysis.report.topics.fmax import Fmax
from saberkit_analysis.report.topics.gating import Gating
from saberkit_analysis.report.topics.generic import Generic
from saberkit_analysis.report.topics.leakage import Leakage
from saberkit_analysis.report.topics.lot import Lot
from saberkit_analysis.report.topics.papers import Papers
from saberkit_analysis.report.topics.power import Power
from saberkit_analysis.report.topics.retention import Retention
from saberkit_analysis.report.topics.shmoo import Shmoo
from saberkit_analysis.report.topics.temperature import Temperature
from saberkit_analysis.report.topics.unmeasured import Unmeasured
from saberkit_analysis.report.topics.vmin import Vmin
from saberkit_analysis.report.topics.yields import Yield
from saberkit_analysis.study import Study

MEASURED: list[Topic] = [
    Shmoo(),
    Fmax(),
    Bands(),
    Endurance(),
    Vmin(),
    Yield(),
    Leakage(),
    Lot(),
    Power(),
    Gating(),
    Retention(),
    Temperature(),
]
CLOSING: list[Topic] = [Unmeasured(), Estimates(), Papers()]


def generic_topics(study: Study) -> list[Generic]:
    """One for each of the runs' tables that no other topic reads."""
    read = {name for topic in MEASURED for name in topic.reads}
    records = {
        name: record
        for run in study.runs.values()
        for name, record in table_records(run.record.tables).items()
        if name not in read and name in run.tables
    }
    return [Generic(name, record) for name, record in records.items()]


def topics_of(study: Study) -> list[Topic]:
    return [*MEASURED, *generic_topics(study), *CLOSING]
