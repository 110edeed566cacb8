"""Run folders, and the statistics, figures and reports that are made from them.

    from saberkit_analysis import load_run, write_report

    run = load_run("runs/first")
    print(run.fmax())
    write_report(["runs/first"])

`__init__.pyi` lists the names. Each is imported on first use, so that the command line starts without pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
