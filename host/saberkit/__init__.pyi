from .bench import Bench, BenchConfig
from .bench.doctor import examine
from .errors import BenchError, ChipError, InputError, SaberkitError
from .experiments.bringup import bring_up
from .experiments.march import march_test
from .experiments.operations import decaps, encaps, keygen, read_memory, run_kats, write_memory
from .experiments.plan import Plan
from .experiments.runner import resume, run_plan
from .experiments.watcher import Watcher

__all__ = [
    "Bench",
    "BenchConfig",
    "BenchError",
    "ChipError",
    "InputError",
    "Plan",
    "SaberkitError",
    "Watcher",
    "bring_up",
    "decaps",
    "encaps",
    "examine",
    "keygen",
    "march_test",
    "read_memory",
    "resume",
    "run_kats",
    "run_plan",
    "write_memory",
]
