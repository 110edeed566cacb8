"""Python defines the pin protocol and the link's numbers. These hold every other language's copy to it."""

import csv
import re
import subprocess
from enum import Enum
from pathlib import Path

import pytest

from saberkit import pins
from saberkit.tester import protocol

ROOT = Path(__file__).parents[2]
CORE = ROOT / "firmware" / "lib" / "saberkit"
SHORTHANDS = {*pins.Pin.__members__, *pins.Sense.__members__, "OPCODE_BIT"}


def definitions(module):
    for name, value in vars(module).items():
        if isinstance(value, int) and re.fullmatch(r"[A-Z]\w+", name) and name not in SHORTHANDS:
            yield f"SK_{name}", value
        elif isinstance(value, type) and issubclass(value, Enum) and value.__module__ == module.__name__:
            prefix = re.sub(r"(?<=.)([A-Z])", r"_\1", name).upper()
            yield from ((f"SK_{prefix}_{member.name}", member.value) for member in value)


def test_c_and_python_have_the_same_definitions(need):
    wanted = dict([*definitions(pins), *definitions(protocol)])
    headers = (CORE / "sk_pins.h").read_text() + (CORE / "sk_protocol.h").read_text()
    assert set(re.findall(r"(SK_\w+) =", headers)) == set(wanted)
    checks = "".join(f'_Static_assert({name} == {value}, "{name}");' for name, value in wanted.items())
    command = [need("gcc"), "-fsyntax-only", "-include", CORE / "sk_protocol.h", "-xc", "-"]
    subprocess.run(command, input=checks, text=True, check=True)


def test_the_verilated_chip_takes_the_pins_in_their_order():
    source = (ROOT / "host/saberkit/virtual/rtl/native/model.cpp").read_text()
    assert tuple(re.findall(r"&c\.(\w+)", source)) == pins.INPUT_NAMES
    assert 1 << int(re.search(r"kReset = 1 << (\d+)", source)[1]) == pins.RST


def test_the_boards_pin_table_has_each_input_on_the_bit_of_port_c_that_is_its_own():
    with (ROOT / "pcb" / "pins.csv").open(encoding="utf-8") as file:
        table = {row["signal"]: row for row in csv.DictReader(file)}
    assert [table[name]["mcu_pin"] for name in pins.INPUT_NAMES] == [f"PC{n}" for n in range(len(pins.Pin))]
    assert {table[name]["direction"] for name in pins.OUTPUT_NAMES} == {"out"}


def clocked(rows):
    return [vector for row in rows for vector in ((row, 0), (row | pins.CLK1, 1))]


@pytest.mark.parametrize("address", [1, 0x2A6, pins.MEMORY_WORDS - 1])
def test_the_firmwares_strobes_and_pythons_reach_the_same_words(tester, address):
    first, second = 0x8123_4567_89AB_CDEF, 0xF0E1_D2C3_B4A5_9687
    tester.drive(clocked(pins.write_rows(address, first)))
    assert tester.read(address, 1) == [first]
    tester.write(address, [second])
    samples = tester.drive(clocked([0, *pins.read_rows(address)]))
    assert pins.word_from(sample.dout for sample in samples[1::2]) == second
