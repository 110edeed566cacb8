"""What an estimate says. Its JSON form is what `saberkit report --estimate` reads."""

from typing import Any

from pydantic import BaseModel, ConfigDict

FORMAT_VERSION = 1


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class BlockArea(_Record):
    """Cell area, with no room for wires. Whatever is not a RAM macro is logic."""

    logic_mm2: float
    ram_mm2: float
    cells: int
    flip_flops: int
    clock_gates: int
    ram_macros: int


class Stage(_Record):
    name: str
    cell: str
    pin: str
    arrival_s: float


class TimingPath(_Record):
    """`period_s` is the shortest clock period that the path allows, setup time included."""

    start: str
    end: str
    period_s: float
    stages: list[Stage]


class Hotspot(_Record):
    """One kind of energy in one register or instance, summed over the operations.

    `changing_share` is given for a register's clock: the share of its edges that changed a bit.
    """

    name: str
    kind: str
    energy_j: float
    changing_share: float | None = None
    glitch_energy_j: float = 0.0  # beyond `energy_j`


class ScaledPoint(_Record):
    vdd_v: float
    fmax_hz: float
    leakage_w: float
    dynamic_energy_j: dict[str, float]
    extrapolated: bool


class Corner(_Record):
    """The figures under one library. Energies are by operation; `energy_j` adds leakage at Fmax.

    `full_energy_j` is `energy_j` with the two parts that it leaves out: glitches and the clock trees.
    """

    name: str
    vdd_v: float
    temperature_c: float
    ram_libraries: list[str]
    fmax_hz: float
    leakage_w: float
    energy_j: dict[str, float]
    dynamic_energy_j: dict[str, float]
    idle_cycle_energy_j: float
    leakage_by_block_w: dict[str, float]
    energy_by_block_j: dict[str, dict[str, float]]
    energy_by_kind_j: dict[str, dict[str, float]]
    critical_path: TimingPath
    next_paths: list[TimingPath]
    hotspots: list[Hotspot]
    scaling: list[ScaledPoint]
    # Empty in an estimate that was saved without them.
    glitch_energy_j: dict[str, float] = {}
    glitch_energy_by_block_j: dict[str, dict[str, float]] = {}
    clock_tree_energy_j: dict[str, float] = {}
    full_energy_j: dict[str, float] = {}


class Estimate(_Record):
    """One netlist, which passed a known-answer test of each operation, at one or more corners."""

    core: str
    variant: str
    clock_gating: bool
    tools: dict[str, str]
    cycles: dict[str, int]
    blocks: dict[str, BlockArea]
    clock_buffers: int = 0  # in the clock trees, which the areas leave out
    flip_flop_rams: list[str] = []  # the RAMs that are flip-flops, for want of a macro
    corners: list[Corner]  # the netlist was mapped for the first

    @property
    def logic_area_mm2(self) -> float:
        return sum(block.logic_mm2 for block in self.blocks.values())

    @property
    def ram_area_mm2(self) -> float:
        return sum(block.ram_mm2 for block in self.blocks.values())

    @property
    def area_mm2(self) -> float:
        return self.logic_area_mm2 + self.ram_area_mm2

    def power_w(self, op: str, freq_hz: float, corner: int = 0) -> float:
        """While `op` loops at this clock, leakage included."""
        at = self.corners[corner]
        return at.dynamic_energy_j[op] * freq_hz / self.cycles[op] + at.leakage_w

    def to_json(self) -> dict[str, Any]:
        """Everything, led by the areas and the first corner's main figures."""
        whole = self.model_dump(mode="json")
        head = {"format_version": FORMAT_VERSION, "kind": "estimate", "simulated": True, "core": self.core}
        areas = {name: getattr(self, name) for name in ("area_mm2", "logic_area_mm2", "ram_area_mm2")}
        main = ("vdd_v", "fmax_hz", "leakage_w", "energy_j", "full_energy_j", "critical_path")
        return head | areas | {name: whole["corners"][0][name] for name in main} | whole
