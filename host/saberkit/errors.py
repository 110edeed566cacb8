"""What can go wrong. Each class carries the command line's exit status."""

from saberkit_base.errors import InputError, SaberkitError

__all__ = ["BenchError", "ChipError", "InputError", "SaberkitError"]


class ChipError(SaberkitError):
    """The chip failed a check."""

    exit_status = 1


class BenchError(SaberkitError):
    """An instrument, the tester or the PC failed. It says nothing about the chip."""

    exit_status = 3
