"""All that the kit knows of a chip, behind one interface. docs/adding-a-chip.md shows how to write one."""

from pathlib import Path
from typing import Any

from saberkit import usercode
from saberkit.profiles.board import BoardChip
from saberkit.profiles.config import ChipConfig
from saberkit.profiles.interface import Chip, ChipLimits, Ending, Link, Verdict
from saberkit.profiles.saber import OurChip, PublishedChip, SaberChip

__all__ = [
    "BoardChip",
    "Chip",
    "ChipConfig",
    "ChipLimits",
    "Ending",
    "Link",
    "SaberChip",
    "Verdict",
    "load_chip",
]

_BUILT_IN: dict[str, type[SaberChip]] = {"saberkit": OurChip, "published": PublishedChip}


def load_chip(chosen: ChipConfig | str | Path = "saberkit") -> Chip[Any, Any]:
    """The chip that a bench file's `[chip]` names, or that of a name or a Python file."""
    config = chosen if isinstance(chosen, ChipConfig) else ChipConfig.of(profile=str(chosen))
    if config.profile in _BUILT_IN:
        return _BUILT_IN[config.profile](config)
    return usercode.load_class(Path(config.profile), Chip)(config)  # type: ignore[type-abstract]
