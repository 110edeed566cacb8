"""cocotb tests of saber_multiplier, for whichever core it was built. Run by test_stream_multipliers.py."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import cocotb
import numpy as np
from cocotb.triggers import Timer
from multiplier_cases import N, expected, extreme_cases, level_cases, random_case


class Core(NamedTuple):
    name: str
    largest_secret: int
    period: int  # cycles from one product to the next, loading included
    latency: int  # cycles from an idle unit's last public beat to its first result beat


CORE = [
    Core("schoolbook", 5, 273, 2),
    Core("wide", 5, 91, 2),
    Core("toomcook", 7, 1113, 1058),
    Core("karatsuba", 7, 81, 89),
][int(cocotb.top.Core.value)]
CYCLE_LIMIT = 5000  # for each product


def to_beats(values, bits, lanes):
    return [sum(int(v) << bits * i for i, v in enumerate(beat)) for beat in values.reshape(-1, lanes)]


@dataclass
class Trace:
    """The cycle of every operand and result beat, and the result coefficients."""

    operands: list = field(default_factory=list)
    results: list = field(default_factory=list)
    coefficients: list = field(default_factory=list)


class Bench:
    def __init__(self, dut, seed):
        self.dut = dut
        self.rng = np.random.default_rng(seed)
        self.lanes = len(dut.pub_i) // 13
        self.secret_lanes = len(dut.sec_i) // 4
        self.beats = N // self.lanes

    async def reset(self):
        """With no clock edge, as the chip may do it."""
        dut = self.dut
        dut.test_en_i.value = 0
        dut.clk_i.value = dut.sec_valid_i.value = dut.pub_valid_i.value = dut.res_ready_i.value = 0
        for level in (1, 0, 1):
            dut.rst_ni.value = level
            await Timer(1)

    async def clock(self, level):
        self.dut.clk_i.value = level
        await Timer(1)

    def noise(self, signal):
        return int.from_bytes(self.rng.bytes(32)) % (1 << len(signal))

    def encode(self, public, secret, last):
        negative = (secret < 0) | ((secret == 0) & (self.rng.random(N) < 0.5))  # half the zeros are -0
        sec = deque(to_beats(abs(secret) + 8 * negative, 4, self.secret_lanes))
        return deque(to_beats(public, 13, self.lanes)), sec, last

    def offer(self, beats, valid, data, rate, waiting):
        """A beat that is `waiting` stays on offer. Between beats the data is noise."""
        offered = waiting or (bool(beats) and self.rng.random() < rate)
        valid.value = offered
        data.value = beats[0] if offered else self.noise(data)
        return offered

    async def run(self, cases, pub_rate=1.0, sec_rate=1.0, res_rate=1.0, res_every=1, stop_after=None):
        """Feed the cases with each stream moving at its rate, until all is fed and `busy_o` has fallen."""
        dut, trace = self.dut, Trace()
        products = deque(self.encode(*pair, i == len(c) - 1) for c in cases for i, pair in enumerate(c))
        pub, sec, last = deque(), deque(), False
        pub_valid = sec_valid = False
        for cycle in range(stop_after or CYCLE_LIMIT * len(products)):
            if not pub and not sec:
                if products:
                    pub, sec, last = products.popleft()
                elif not dut.busy_o.value:
                    return trace
            pub_valid = self.offer(pub, dut.pub_valid_i, dut.pub_i, pub_rate, pub_valid)
            sec_valid = self.offer(sec, dut.sec_valid_i, dut.sec_i, sec_rate, sec_valid)
            dut.pub_last_i.value = last if pub_valid else not last
            dut.res_ready_i.value = res_ready = self.rng.random() < res_rate and cycle % res_every == 0
            await self.clock(0)
            if pub_valid and dut.pub_ready_o.value:
                pub.popleft()
                pub_valid = False
                trace.operands.append(cycle)
            if sec_valid and dut.sec_ready_o.value:
                sec.popleft()
                sec_valid = False
            if res_ready and dut.res_valid_o.value:
                beat = int(dut.res_o.value)
                trace.results.append(cycle)
                trace.coefficients += [beat >> 13 * i & 0x1FFF for i in range(self.lanes)]
            await self.clock(1)
        assert stop_after, "the multiplier never finished"
        return trace

    async def check(self, cases, **rates):
        trace = await self.run(cases, **rates)
        np.testing.assert_array_equal(np.reshape(trace.coefficients, (-1, N)), [expected(c) for c in cases])
        return trace


async def start(dut, seed):
    bench = Bench(dut, seed)
    await bench.reset()
    return bench


@cocotb.test()
async def extreme_operands(dut):
    bench = await start(dut, 1)
    await bench.check(extreme_cases(bench.rng, CORE.largest_secret))


@cocotb.test()
async def random_operands_of_every_level(dut):
    bench = await start(dut, 2)
    await bench.check(level_cases(bench.rng))


@cocotb.test()
@cocotb.parametrize(slow=["pub_rate", "sec_rate", "res_rate"])
async def any_stream_may_pause(dut, slow):
    bench = await start(dut, 3)
    rates = {"pub_rate": 0.8, "sec_rate": 0.8, "res_rate": 0.8, slow: 0.05}
    await bench.check([random_case(bench.rng, terms) for terms in (1, 2, 1, 1)], **rates)


@cocotb.test()
async def products_run_back_to_back(dut):
    bench = await start(dut, 4)
    single = await bench.check([random_case(bench.rng)])
    triple = await bench.check([random_case(bench.rng, 3)])
    assert single.results[0] - single.operands[-1] == CORE.latency
    assert triple.results[0] - single.results[0] == 2 * CORE.period
    assert np.diff(single.results).max() == 1


@cocotb.test(skip=CORE.name != "karatsuba")
async def draining_at_half_rate_costs_no_cycles(dut):
    bench = await start(dut, 5)
    trace = await bench.check([random_case(bench.rng) for _ in range(6)], res_every=2)
    assert set(np.diff(trace.operands[bench.beats - 1 :: bench.beats][1:])) == {CORE.period}


@cocotb.test()
async def time_does_not_depend_on_the_operands(dut):
    bench = await start(dut, 6)
    zeros = await bench.check([[(np.zeros(N, int), np.zeros(N, int))]])
    random = await bench.check([random_case(bench.rng)])
    assert zeros.results == random.results


@cocotb.test()
async def reset_abandons_a_sum_at_any_stage(dut):
    bench = await start(dut, 7)
    whole = await bench.check([random_case(bench.rng, 2)])
    for cycles in (3, 3 * CORE.period // 2, whole.results[5]):  # loading, multiplying, draining
        await bench.run([random_case(bench.rng, 2)], stop_after=cycles)
        await bench.reset()
        assert not dut.busy_o.value
        await bench.check([random_case(bench.rng)])
