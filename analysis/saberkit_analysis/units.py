"""The released place of these names. Their home is `saberkit_base.units`."""

from saberkit_base.units import format_quantity, parse_quantity, parse_sweep

__all__ = ["format_quantity", "parse_quantity", "parse_sweep"]
