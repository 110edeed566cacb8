"""Bring-up and characterization of a SABER test chip.

    import saberkit

    with saberkit.Bench(saberkit.BenchConfig.load("bench.toml")) as bench:
        keys = saberkit.keygen(bench)
        plan = saberkit.Plan.of(steps=[{"test": "shmoo", "vdd_v": "0.8:1.2:0.1", "freq_hz": "10M:900M:10M"}])
        saberkit.run_plan(bench, plan, "runs/first")

docs/python.md describes these names. `__init__.pyi` lists them, and each is imported on first use, so that
the command line starts quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
