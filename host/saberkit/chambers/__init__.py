"""Temperature chambers. A lab's own is a file with one subclass of `ChamberDriver`.

They are apart from `saberkit.instruments` because none keeps to SCPI: no error queue, and mostly no `*IDN?`.
"""

from pathlib import Path

from saberkit import usercode
from saberkit.chambers.driver import ChamberDriver, Line
from saberkit.chambers.espec import Espec
from saberkit.chambers.watlow import WatlowF4T
from saberkit.tomlfile import choose

__all__ = ["ChamberDriver", "Line", "chamber_driver"]

_BUILT_IN: dict[str, type[ChamberDriver]] = {kind.driver: kind for kind in (WatlowF4T, Espec)}


def chamber_driver(name: str) -> type[ChamberDriver]:
    """The driver of that name, or the one in that Python file."""
    if usercode.is_code(name):
        return usercode.load_class(Path(name), ChamberDriver)  # type: ignore[type-abstract]
    return _BUILT_IN[choose("chamber driver", name, _BUILT_IN)]
