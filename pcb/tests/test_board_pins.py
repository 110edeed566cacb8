"""Holds the RTL, the firmware, the schematic and the manual to pins.csv."""

import re

import pytest

from boardtools import PROJECT
from boardtools.pins import PINS, connector_nets

ROOT = PROJECT.parent
MORPHO = {"CN7": "J201", "CN10": "J202"}
DIRECTION_PINS = {"B": "DIR", "1B": "1DIR", "2B": "2DIR"}


@pytest.fixture
def chip_pins():
    return [pin for pin in PINS if pin["direction"] in ("in", "out")]


@pytest.fixture
def mcu_pins():
    return [pin for pin in PINS if pin["mcu_pin"]]


def named_pins(netlist, part):
    return {name: netlist.nets[pin] for pin, name in netlist.pin_names.items() if pin[0] == part}


def through_dampers(netlist, net):
    """The net, and those that series damping resistors join to it."""
    dampers = {part for part in netlist.parts_on(net) if netlist.values[part] == "33"}
    return {net} | {other for (part, _), other in netlist.nets.items() if part in dampers}


def translated(netlist, mcu_net):
    """The net on the translator's chip side, and whether the channel drives towards the chip."""
    (translator,) = (part for part in netlist.parts_on(mcu_net) if "T245" in netlist.values[part])
    nets = named_pins(netlist, translator)
    (channel,) = (name.replace("A", "B") for name, net in nets.items() if net == mcu_net)
    return nets[channel], {"+3V3": True, "GND": False}[nets[DIRECTION_PINS[channel[:-1]]]]


def test_the_connectors_have_the_tables_nets_with_grounds_beside_clk2(netlist):
    wired = {pin: net for pin, net in netlist.nets.items() if pin[0] in ("J503", "J504")}
    assert wired == connector_nets() | {("J503", "15"): "clk2_slow"}
    assert [wired["J504", number] for number in "789"] == ["GND", "clk2", "GND"]


def test_the_rtl_has_these_ports(chip_pins):
    (source,) = (ROOT / "chip_rtl" / "rtl").rglob("saber_chip.sv")
    ports = re.findall(r"^\s*(in|out)put\s+logic\s+(\w+)", source.read_text(encoding="utf-8"), re.MULTILINE)
    assert sorted(ports) == sorted((pin["direction"], pin["signal"]) for pin in chip_pins)


def test_the_firmware_has_these_pins(mcu_pins):
    header = (ROOT / "firmware" / "src" / "board_pins.h").read_text(encoding="utf-8")
    ports = dict(re.findall(r"#define PORT_(\w+)\s+GPIO(\w)", header))
    numbers = re.findall(r"#define PIN_(\w+)\s+(\d+)", header)
    found = {name.lower(): f"P{ports[name]}{number}" for name, number in numbers}
    assert found == {pin["signal"]: pin["mcu_pin"] for pin in mcu_pins}


def test_the_manual_has_this_table(manual):
    section = manual.split("## Pins")[1].split("\n#")[0]
    rows = [
        [cell.strip(" `") for cell in row.split("|")] for row in re.findall(r"^\|( `.*)\|$", section, re.M)
    ]
    assert rows == [list(pin.values()) for pin in PINS]


def test_the_morpho_numbers_agree_with_kicads_nucleo_symbol(kicad, netlist, mcu_pins):
    library = (kicad / "symbols" / "MCU_Module.kicad_sym").read_text(encoding="utf-8")
    symbol = library.split('(symbol "NUCLEO64-F411RE"')[1].split("\n\t)")[0]
    # That symbol numbers CN10 on from the 38 pins of CN7.
    stock = {int(n): name for name, n in re.findall(r'\(name "(.*?)".*?\(number "(\d+)"', symbol, re.DOTALL)}
    for (part, number), net in netlist.nets.items():
        if part in MORPHO.values() and not net.startswith("unconnected"):
            expected = next((pin["mcu_pin"] for pin in mcu_pins if "mcu_" + pin["signal"] == net), net)
            assert stock[int(number) + 38 * (part == MORPHO["CN10"])] == expected


def test_the_schematic_takes_each_signal_from_its_morpho_pin(netlist, mcu_pins):
    for pin in mcu_pins:
        connector, number = pin["morpho_pin"].split("-")
        assert netlist.nets[MORPHO[connector], number] == "mcu_" + pin["signal"]


def test_each_signal_reaches_the_carrier_through_a_translator_and_a_damper(netlist, chip_pins):
    switch = named_pins(netlist, "U601")
    for pin in chip_pins:
        net, towards_chip = translated(netlist, "mcu_" + pin["signal"])
        assert towards_chip == (pin["direction"] == "in")
        if pin["signal"] == "clk2":
            assert switch["A1"] in through_dampers(netlist, net)
            net = switch["COM1"]
        assert netlist.nets[*pin["carrier_pin"].split("-")] in through_dampers(netlist, net) - {net}


def beyond(netlist, net, value):
    """The net at the far end of the one part with this value."""
    (part,) = (part for part in netlist.parts_on(net) if netlist.values[part] == value)
    (far,) = {netlist.nets[part, pin] for pin in "12"} - {net}
    return far


@pytest.mark.parametrize(("pin", "tap"), [("vcore_sense", "core_kelvin_p"), ("vio_sense", "io_kelvin_p")])
def test_each_rail_reaches_the_adc_through_a_follower_that_cannot_overdrive_it(netlist, pin, tap):
    plus, output = beyond(netlist, tap, "10k"), beyond(netlist, "mcu_" + pin, "1k")
    (amplifier,) = netlist.parts_on(plus, output)
    assert named_pins(netlist, amplifier) == {"+": plus, "-": output, "": output, "V+": "+3V3", "V-": "GND"}


def test_the_sensor_the_strap_and_the_trigger_are_wired(netlist):
    assert beyond(netlist, "mcu_temperature", "1k") == "temperature"
    assert beyond(netlist, "temperature", "100k") == "GND"
    assert beyond(netlist, "mcu_revision", "1k") == "+3V0"
    driven = beyond(netlist, netlist.nets["J902", "1"], "33")
    assert [netlist.nets["U901", pin] for pin in "124"] == ["+3V3", "mcu_trigger", driven]


def test_the_clock_switchs_second_channel_biases_the_sine_at_half_the_io_rail(netlist, value):
    switch = named_pins(netlist, "U601")
    assert (switch["B2"], beyond(netlist, switch["A2"], "10k")) == ("VIO", "+3V0")
    assert netlist.parts_on(switch["COM2"], switch["B1"]) == {"R603", "U601"}
    assert netlist.parts_on(switch["B1"], "GND") == {"R604", "U601"}
    assert value("R603") == value("R604")


def test_pulls_give_each_signal_its_default(netlist, mcu_pins):
    on_the_mcus_side = {name: "mcu_" + name for name in ("io_enable", "trip_arm", "trigger")}
    for pin in (pin for pin in mcu_pins if pin["default"]):
        net = {"clk2": "clk2_slow", **on_the_mcus_side}.get(pin["signal"], pin["signal"])
        pulled = {
            level
            for level, rail in (("low", "GND"), ("high", "VIO"))
            if any(part.startswith("R") for part in netlist.parts_on(net, rail))
        }
        assert pulled == {pin["default"]}, net


def test_the_translators_and_the_generator_are_behind_the_interlock(netlist):
    assert netlist.parts_on("mcu_io_enable", "core_ok", "io_ok", "oe_n") == {"U301"}
    for part in ("U401", "U402", "U403"):
        nets = named_pins(netlist, part)
        assert {net for name, net in nets.items() if "OE" in name} == {"oe_n"}
        assert {net for name, net in nets.items() if "CCB" in name} == {"VIO"}
    assert translated(netlist, "mcu_clk2_select") == (named_pins(netlist, "U601")["SEL"], True)


def test_no_translator_pin_floats_while_the_translators_are_off(netlist):
    for part in ("U401", "U402", "U403"):
        for name, net in named_pins(netlist, part).items():
            if re.fullmatch(r"\d?[AB]\d", name):
                ends = [(near, rail) for near in through_dampers(netlist, net) for rail in ("GND", "VIO")]
                assert any(p.startswith("R") for end in ends for p in netlist.parts_on(*end)), (part, name)
