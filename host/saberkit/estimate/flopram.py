"""A RAM of flip-flops, for a library that has no macro for it."""

from dataclasses import replace
from functools import cache

from saberkit.estimate import tools
from saberkit.estimate.elaborate import HIGH, LOW, Design, Elaborated, Unit, Wrapper, elaborate
from saberkit.estimate.netlist import Netlist


@cache
def _elaborated(address_bits: int, width: int) -> Elaborated:
    parameters = {"AddressBits": address_bits, "Width": width}
    return elaborate(Design((tools.script_path("flop_ram.sv"),), "flop_ram", "clk_i", parameters))


def flip_flop_ram(wrapper: Wrapper, netlist: Netlist) -> list[Unit]:
    """The units that stand in for the wrapper, on its nets and on new ones of `netlist`, which notes it."""
    address_bits, width = len(wrapper.ports["addr_i"]), len(wrapper.ports["wdata_i"])
    netlist.flip_flop_rams.append(f"{wrapper.place.path} ({1 << address_bits} x {width})")
    ram = _elaborated(address_bits, width)
    nets = netlist.new_nets(ram.net_count)
    nets[[LOW, HIGH]] = LOW, HIGH
    for port, own in (ram.inputs | ram.outputs).items():
        nets[own] = wrapper.ports[port]
    return [
        replace(
            unit,
            place=wrapper.place,
            inputs=nets[unit.inputs].tolist(),
            outputs=nets[unit.outputs].tolist(),
            registers={key: f"{wrapper.place.path}.{name}" for key, name in unit.registers.items()},
        )
        for unit in ram.units
    ]
