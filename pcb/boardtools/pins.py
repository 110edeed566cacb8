"""The main board's own tables: where each signal lies, and the sockets that a carrier can have."""

import csv

from boardtools import PROJECT


def read_table(name: str) -> list[dict[str, str]]:
    with (PROJECT / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


PINS = read_table("pins.csv")
SOCKETS = {row["name"]: row for row in read_table("sockets.csv")}
SIGNALS = [pin["signal"] for pin in PINS if pin["direction"] in ("in", "out")]
SUPPLIES = ["vcore", "vio", "gnd"]


def net_of(signal: str) -> str:
    """A supply's net has its name in capitals."""
    return signal.upper() if signal in (*SUPPLIES, "+3v3") else signal


def connector_nets() -> dict[tuple[str, str], str]:
    """By connector and pin number. All of J503's even pins are grounds."""
    nets = {("J503", str(number)): "GND" for number in range(2, 33, 2)}
    for pin in PINS:
        for place in pin["carrier_pin"].split():
            connector, number = place.split("-")
            nets[connector, number] = net_of(pin["signal"])
    return nets
