from .bench import Bench, BenchConfig
from .bench.doctor import examine
from .chip import Job, Segment
from .errors import BenchError, ChipError, InputError, SaberkitError
from .experiments.bringup import bring_up
from .experiments.diagnosis import diagnose
from .experiments.march import march_test
from .experiments.metering import Figure, Reading, read_rail, read_static
from .experiments.operations import decaps, encaps, keygen, read_memory, run_kats, write_memory
from .experiments.plan import Plan
from .experiments.plan_values import HertzSweep, VoltSweep
from .experiments.replaying import replay_run
from .experiments.runner import resume, run_plan
from .experiments.session import Session
from .experiments.single import run_job, set_point
from .experiments.step import Measurement, Step
from .experiments.watcher import Watcher
from .profiles import BoardChip, Chip, ChipLimits, Ending, Link, Verdict, load_chip

__all__ = [
    "Bench",
    "BenchConfig",
    "BenchError",
    "BoardChip",
    "Chip",
    "ChipError",
    "ChipLimits",
    "Ending",
    "Figure",
    "HertzSweep",
    "InputError",
    "Job",
    "Link",
    "Measurement",
    "Plan",
    "Reading",
    "SaberkitError",
    "Segment",
    "Session",
    "Step",
    "Verdict",
    "VoltSweep",
    "Watcher",
    "bring_up",
    "decaps",
    "diagnose",
    "encaps",
    "examine",
    "keygen",
    "load_chip",
    "march_test",
    "read_memory",
    "read_rail",
    "read_static",
    "replay_run",
    "resume",
    "run_job",
    "run_kats",
    "run_plan",
    "set_point",
    "write_memory",
]
