"""The released place of these names. Their home is `saberkit_base`."""

from saberkit_base.record import FORMAT_VERSION, read_metadata
from saberkit_base.store import RunWriter

__all__ = ["FORMAT_VERSION", "RunWriter", "read_metadata"]
