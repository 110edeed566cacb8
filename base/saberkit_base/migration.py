"""Fills in what the `run.json` of an earlier release, or of another program, leaves unsaid."""

from collections.abc import Mapping
from typing import Any

# The first release measured one chip only, and so recorded none of this.
_FIRST_CHIP: dict[str, Any] = {
    "name": "Saber",
    "operations": {"keygen": "KeyGen", "encaps": "Encaps", "decaps": "Decaps"},
    "nominal_v": 1.2,
    "papers": ["imran2022", "ghosh2023", "imran2023", "zhu2021"],
}


def _table(parent: Mapping[str, Any], key: str) -> Mapping[str, Any]:
    found = parent.get(key)
    return found if isinstance(found, Mapping) else {}


def migrate(metadata: Mapping[str, Any]) -> dict[str, Any]:
    chip = _table(metadata, "chip")
    if "operations" not in chip:
        nominal_v = _table(_table(metadata, "bench"), "chip").get("nominal_v", _FIRST_CHIP["nominal_v"])
        chip = {**_FIRST_CHIP, "nominal_v": nominal_v, **chip}
    # Either key is enough to mark a simulation, so that editing one cannot pass it off as silicon.
    simulated = metadata.get("simulated") or metadata.get("basis") == "simulated"
    basis = "simulated" if simulated else metadata.get("basis", "silicon")
    return {**metadata, "chip": chip, "basis": basis, "simulated": bool(simulated)}
