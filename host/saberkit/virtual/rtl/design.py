"""Which RTL goes in the socket: a file list, a top module and a port map.

file_list = "chip.f"        # beside this file; the paths in it are relative to the list
top = "my_chip"

[ports]                     # our pin = your port, where the names differ; "!" inverts
rst = "!reset_n"

[parameters]
Lanes = 256

[tie]                       # other inputs
test_mode = 0

[operations]                # the code that starts each; leave this out for a SABER chip
crc = 1
"""

import re
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from saberkit import tomlfile
from saberkit.errors import InputError
from saberkit.names import DESIGNS
from saberkit.pins import INPUT_NAMES, MAX_OPCODE, OUTPUT_NAMES
from saberkit.tomlfile import Section, one_of
from saberkit.toolchain import source_root
from saberkit.virtual.operations import OperationName

INPUTS = (*INPUT_NAMES, "clk2")
OUTPUTS = OUTPUT_NAMES
WRAPPER = "saberkit_socket"


def _identifier(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_$]*", text.strip()):
        raise InputError(f"{text!r} is not a Verilog name")
    return text.strip()


def _signed_identifier(text: str) -> str:
    name = text.strip()
    return "!" + _identifier(name[1:]) if name.startswith(("!", "~")) else _identifier(name)


_Name = Annotated[str, AfterValidator(_identifier)]
_Port = Annotated[str, AfterValidator(_signed_identifier)]


class RtlDesign(Section):
    file_list: Path
    top: _Name
    ports: dict[Annotated[str, one_of("pin", INPUTS + OUTPUTS)], _Port] = Field(default_factory=dict)
    parameters: dict[_Name, int] = Field(default_factory=dict)
    tie: dict[_Name, int] = Field(default_factory=dict)
    operations: dict[OperationName, Annotated[int, Field(ge=0, le=MAX_OPCODE)]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check(self) -> Self:
        names = [self._port(pin)[1] for pin in INPUTS + OUTPUTS] + list(self.tie)
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise InputError(f"the port {twice!r} is connected twice")
        if len(set(self.operations.values())) < len(self.operations):
            raise InputError("two operations have the same code")
        return self

    @classmethod
    def load(cls, path: str | Path) -> Self:
        design = tomlfile.load(cls, Path(path))
        file_list = (Path(path).parent / str(design.file_list).replace("\\", "/")).resolve()
        if not file_list.is_file():
            raise InputError(f"{path}: file_list: there is no file {file_list}")
        return design.model_copy(update={"file_list": file_list})

    @classmethod
    def ours(cls, core: str) -> Self:
        file_list = source_root() / "chip_rtl" / "saber_chip.f"
        return cls(file_list=file_list, top="saber_chip", parameters={"Core": DESIGNS.index(core)})

    def wrapper(self) -> str:
        """A module with our 16 pins, around the design's top."""
        ports = [f"input wire {pin}" for pin in INPUTS] + [f"output wire {pin}" for pin in OUTPUTS]
        connections = [f".{self._port(pin)[1]}({self._port(pin)[0]}{pin})" for pin in INPUTS]
        connections += [f".{self._port(pin)[1]}({pin}_raw)" for pin in OUTPUTS]
        connections += [f".{name}({value})" for name, value in self.tie.items()]
        parameters = ", ".join(f".{name}({value})" for name, value in self.parameters.items())
        lines = [
            f"module {WRAPPER} ({', '.join(ports)});",
            *(f"  wire {pin}_raw;\n  assign {pin} = {self._port(pin)[0]}{pin}_raw;" for pin in OUTPUTS),
            f"  {self.top} {f'#({parameters}) ' if parameters else ''}chip (",
            ",\n".join(f"    {connection}" for connection in connections),
            "  );",
            "endmodule",
        ]
        return "\n".join(lines) + "\n"

    def _port(self, pin: str) -> tuple[str, str]:
        """Any "!", and the port's name."""
        _, sign, name = self.ports.get(pin, pin).rpartition("!")
        return sign, name
