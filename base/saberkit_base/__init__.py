"""What the host and the analysis both stand on: errors, units, text files and the run folder.

The names in `__init__.pyi` are those that a lab's own measurement or chip needs. Each loads on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
