"""The released place of these names. Their home is `saberkit_base.store`."""

from saberkit_base.store import FORMAT_VERSION, RunWriter, read_metadata

__all__ = ["FORMAT_VERSION", "RunWriter", "read_metadata"]
