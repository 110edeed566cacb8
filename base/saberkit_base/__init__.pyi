from .record import Basis, Plot, RunRecord, read_record
from .rows import Outcome, Row

__all__ = ["Basis", "Outcome", "Plot", "Row", "RunRecord", "read_record"]
