"""What the block benches share: a clock, and the far ends of a block's ports, which stall at random."""

import random

from cocotb.triggers import Timer

from saberkit.chip import Segment

rng = random.Random(0)


def fields(*pairs):
    """A packed struct from (value, bits) pairs, most significant first."""
    word = 0
    for value, bits in pairs:
        word = word << bits | value
    return word


def span(block, count, xof=0):
    return fields((xof, 1), (block, 8), (count, 8)), 17


def beats(data, bits):
    number = int.from_bytes(data, "little")
    return [number >> at & (1 << bits) - 1 for at in range(0, 8 * len(data), bits)]


def words(data):
    return list(Segment.from_bytes(0, data).words)


async def settle():
    await Timer(1)


async def edge(dut):
    await settle()
    dut.clk_i.value = 1
    await settle()
    dut.clk_i.value = 0


async def reset(dut, *quiet):
    if hasattr(dut, "test_en_i"):
        dut.test_en_i.value = 0
    for port in (dut.clk_i, dut.start_i, *quiet):
        port.value = 0
    for level in (1, 0, 1):
        dut.rst_ni.value = level
        await settle()


async def run(dut, ports, finished, limit=5000):
    """Pulse start, and clock the block and its ports until `finished()`."""
    dut.start_i.value = 1
    for _ in range(limit):
        for port in ports:
            port.drive()
        await settle()
        if not dut.start_i.value and finished():
            return
        for port in ports:
            port.sample()
        await edge(dut)
        dut.start_i.value = 0
        await settle()
    raise AssertionError("the block stalled")


class MemoryPort:
    """Grants most requests. Read data follows a cycle later, and is noise at other times."""

    def __init__(self, memory, request, grant, data, writes=False):
        self.memory, self.request, self.grant, self.data, self.writes = memory, request, grant, data, writes
        self.size = len(data) // 8
        self.reply = None

    def drive(self):
        valid, address = divmod(int(self.request.value), 1024)
        self.granted = slice(8 * address, 8 * address + self.size) if valid and rng.random() < 0.7 else None
        self.grant.value = bool(self.granted)
        if not self.writes:
            self.data.value = int.from_bytes(self.reply or rng.randbytes(self.size), "little")

    def sample(self):
        self.reply = self.granted and self.memory[self.granted]
        if self.granted and self.writes:
            self.memory[self.granted] = int(self.data.value).to_bytes(self.size, "little")


class Source:
    def __init__(self, valid, ready, data, items):
        self.valid, self.ready, self.data, self.items = valid, ready, data, list(items)

    def drive(self):
        self.offered = bool(self.items) and rng.random() < 0.7
        self.valid.value = self.offered
        self.data.value = self.items[0] if self.offered else rng.getrandbits(len(self.data))

    def sample(self):
        if self.offered and self.ready.value:
            self.items.pop(0)


class Sink:
    def __init__(self, valid, ready, data):
        self.valid, self.ready, self.data, self.items = valid, ready, data, []

    def drive(self):
        self.ready.value = rng.random() < 0.7

    def sample(self):
        if self.valid.value and self.ready.value:
            self.items.append(int(self.data.value))
