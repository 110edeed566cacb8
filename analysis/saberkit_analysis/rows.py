"""The released place of these names. Their home is `saberkit_base.rows`."""

from saberkit_base.rows import LeakageRow, Outcome, PowerRow, Row, ShmooRow

__all__ = ["LeakageRow", "Outcome", "PowerRow", "Row", "ShmooRow"]
