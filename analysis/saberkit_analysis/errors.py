"""The released place of these names. Their home is `saberkit_base.errors`."""

from saberkit_base.errors import InputError, SaberkitError

__all__ = ["InputError", "SaberkitError"]
