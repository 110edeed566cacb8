"""The measurements that come with the kit. A plan may name a file that defines another."""

from saberkit.experiments.step import Step
from saberkit.experiments.steps.endurance import Endurance
from saberkit.experiments.steps.leakage import Leakage
from saberkit.experiments.steps.power import Power
from saberkit.experiments.steps.retention import Retention
from saberkit.experiments.steps.shmoo import Shmoo, Vmin

BUILT_IN: dict[str, type[Step]] = {
    kind.name: kind for kind in (Shmoo, Vmin, Endurance, Leakage, Power, Retention)
}
