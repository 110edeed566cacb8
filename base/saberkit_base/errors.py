"""The errors that both packages share."""


class SaberkitError(Exception):
    """An expected failure, whose message is written for the user."""

    exit_status = 3


class InputError(SaberkitError, ValueError):
    """An argument or a file is wrong. Nothing was switched on or overwritten because of it."""

    exit_status = 2
