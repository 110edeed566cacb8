"""One die of a profile's lot, and the equations of its speed, leakage and power."""

import math
import random
import statistics
from functools import lru_cache

from saberkit.virtual.operations import ACCESS, IDLE
from saberkit.virtual.silicon.cells import Cells, cells_of
from saberkit.virtual.silicon.profile import SiliconProfile
from saberkit.virtual.solve import crossing

LOT_SIZE = 25
BEST_CHIP = "1"

# Logic stops switching over this range, so a starved rail sags to here and no further.
STALLED_V, _SWITCHING_V = 0.3, 0.4


class Die:
    """The true figures of a chip, which no experiment can see. Any text names one, always the same."""

    def __init__(self, profile: SiliconProfile, chip: str = BEST_CHIP, temperature_c: float = 25.0) -> None:
        self.silicon = self.profile = profile  # the second is its older name
        self.chip = chip
        self.temperature_c = temperature_c
        self.dead = chip in profile.dead_dies
        speed, leakage = profile.speed, profile.leakage
        self.failing_bands_hz = speed.failing_bands_hz
        self._seed = f"die {profile.seed} {chip!r}"
        draw = random.Random(self._seed)
        warming_c = temperature_c - profile.reference_c

        slowness = 1.0 if chip == BEST_CHIP else 1 + abs(draw.gauss(0, speed.spread))
        sigma, lot = _lot(profile.seed, leakage.std_a / leakage.mean_a)
        share = lot.get(chip) or draw.lognormvariate(-(sigma**2) / 2, sigma)
        self._leakage_a = leakage.mean_a * share * 2 ** (warming_c / leakage.doubling_c)

        slowness *= (
            math.exp(speed.delay_per_c * warming_c) / (share / lot[BEST_CHIP]) ** speed.leakage_exponent
        )
        self._fmax_hz = {op: hz / slowness for op, hz in speed.fmax_hz.items()}
        self._fmax_hz[ACCESS] = max(self._fmax_hz.values())
        self._reference_delay = self._gate_delay(profile.reference_v)

        self._capacitance_f = dict(profile.power.capacitance_f)
        self._mean_capacitance_f = statistics.fmean(self._capacitance_f.values())
        self.open_gates_capacitance_f = profile.power.open_gates_share * self._mean_capacitance_f
        self._capacitance_f[IDLE] = profile.power.idle_share * self._mean_capacitance_f

    def fmax_hz(self, op: str, vdd_v: float, error_rate: float = 0.0) -> float:
        """The highest frequency at which `op` fails at most this share of its runs, failing bands apart.

        Work that the profile does not name, such as a micro-program, is as slow as the slowest operation.
        """
        if self.dead or vdd_v <= _SWITCHING_V:
            return 0.0
        speed = self.silicon.speed
        fixed = speed.fixed_delay_share
        delay = fixed + (1 - fixed) * self._gate_delay(vdd_v) / self._reference_delay
        flawless_hz = float(self._fmax_hz.get(op) or min(self._fmax_hz.values())) / delay
        return flawless_hz * (1 + error_rate * speed.intermittent_share)

    def error_rate(self, op: str, vdd_v: float, freq_hz: float) -> float:
        """The chance that one run of `op` gives a wrong answer or none."""
        fmax_hz = self.fmax_hz(op, vdd_v)
        if not fmax_hz or any(low <= freq_hz <= high for low, high in self.failing_bands_hz):
            return 1.0
        return min(max(freq_hz / fmax_hz - 1, 0.0) / self.silicon.speed.intermittent_share, 1.0)

    def leakage_a(self, vdd_v: float) -> float:
        reference_v, slope_v = self.silicon.reference_v, self.silicon.leakage.slope_v
        return float(self._leakage_a * vdd_v / reference_v * math.exp((vdd_v - reference_v) / slope_v))

    def current_a(self, op: str, vdd_v: float, freq_hz: float) -> float:
        """The core current while `op` loops, or for "idle" while only the clock runs.

        Work that the profile does not name draws the mean of the operations.
        """
        if self.dead or vdd_v <= STALLED_V or not freq_hz:
            return self.leakage_a(vdd_v)
        power = self.silicon.power
        capacitance_f = self._capacitance_f.get(op, self._mean_capacitance_f)
        siemens = capacitance_f * math.pow(vdd_v / self.silicon.reference_v, power.voltage_exponent) * freq_hz
        switching = min(1.0, (vdd_v - STALLED_V) / (_SWITCHING_V - STALLED_V))
        return self.leakage_a(vdd_v) + float(switching * vdd_v * siemens / (1 + siemens * power.series_ohm))

    def power_w(self, op: str, vdd_v: float, freq_hz: float) -> float:
        """The core rail's total, leakage included."""
        return vdd_v * self.current_a(op, vdd_v, freq_hz)

    def retention_v(self, hold_s: float = 1.0) -> float:
        """The lowest voltage at which every bit keeps either level for so long."""
        return self.cells.highest_v + self.retention_shift_v(hold_s)

    def bad_bits(self, vdd_v: float, hold_s: float = 1.0) -> int:
        """How many bits are lost in such a hold. A pattern and its complement show them all between them."""
        return sum(map(int.bit_count, self.cells.lost_at(vdd_v - self.retention_shift_v(hold_s)).values()))

    def retention_shift_v(self, hold_s: float = 1.0) -> float:
        """How much more every bit needs than it does for 1 s at the reference temperature."""
        retention, warming_c = self.silicon.retention, self.temperature_c - self.silicon.reference_c
        return retention.per_decade_v * math.log10(hold_s) + retention.per_c_v * warming_c

    @property
    def cells(self) -> Cells:
        return cells_of(self.silicon.retention, self._seed)

    def _gate_delay(self, vdd_v: float) -> float:
        speed = self.silicon.speed
        knees = max((vdd_v - speed.threshold_v) / speed.knee_v, -100.0)
        overdrive_v = speed.knee_v * (max(knees, 0.0) + math.log1p(math.exp(-abs(knees))))
        return vdd_v / math.pow(overdrive_v, speed.alpha)


@lru_cache(maxsize=64)
def _lot(seed: int, variation: float) -> tuple[float, dict[str, float]]:
    """The log-normal width, and each die's leakage over the mean, that give dies 1 to 25 this variation."""
    draw = random.Random(f"lot {seed}")
    scores = [draw.gauss(0, 1) for _ in range(LOT_SIZE)]
    scores.insert(0, scores.pop(scores.index(min(scores))))

    def shares(sigma: float) -> list[float]:
        values = [math.exp(sigma * score) for score in scores]
        mean = statistics.fmean(values)
        return [value / mean for value in values]

    def deviation(sigma: float) -> float:
        return math.sqrt(sum((share - 1) ** 2 for share in shares(sigma)) / (LOT_SIZE - 1))

    sigma = crossing(deviation, variation, 10.0)
    return sigma, {str(index): share for index, share in enumerate(shares(sigma), start=1)}
