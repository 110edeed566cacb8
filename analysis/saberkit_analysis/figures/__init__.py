"""Journal figures, and the tools that draw them.

The names in `__init__.pyi` load on first use, so that a report's numbers never wait for matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
