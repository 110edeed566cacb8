"""The backends: the three ways to play the tester and the chip."""

from contextlib import ExitStack, closing

from saberkit.errors import BenchError, InputError
from saberkit.virtual.board import Board
from saberkit.virtual.link import Mcu
from saberkit.virtual.model.chip import ModelChip
from saberkit.virtual.model.commands import NEWEST_FIRMWARE
from saberkit.virtual.model.mcu import ModelMcu
from saberkit.virtual.rtl import build
from saberkit.virtual.rtl.chip import RtlChip
from saberkit.virtual.rtl.design import RtlDesign
from saberkit.virtual.rtl.mcu import NativeMcu
from saberkit.virtual.setup import Setup


def resolve(setup: Setup, broken_block: bool = False) -> str:
    """The backend that will run. `sim` is `sim:rtl` where there is RTL and its tools exist."""
    if broken_block and (setup.rtl or setup.backend not in ("sim", "sim:model")):
        raise InputError("the fault broken-block needs sim:model, since the bench cannot reach into RTL")
    if broken_block or setup.backend == "sim:model" or setup.firmware != NEWEST_FIRMWARE:
        return "sim:model"
    missing = build.missing_tools()
    if setup.backend == "sim" and not setup.rtl and (missing or not setup.saber.has_rtl):
        return "sim:model"
    backend = "sim:rtl" if setup.backend == "sim" else setup.backend
    if backend == "sim:elf":
        from saberkit.virtual import elf

        missing += elf.missing_tools()
    if missing:
        raise BenchError(f"{backend} needs {' and '.join(missing)}; install that, or use sim:model")
    return backend


def install(board: Board, setup: Setup, cleanup: ExitStack) -> Mcu:
    """Give the board its chip's logic, and return the MCU that drives it."""
    if setup.backend == "sim:model":
        model = board.logic = ModelChip(board, setup.saber)
        return ModelMcu(board, model, setup.firmware)
    library = build.library_for(setup.rtl or RtlDesign.ours(setup.design))
    chip = board.logic = RtlChip(board, setup.decoder, library)
    cleanup.callback(chip.close)
    if setup.backend == "sim:rtl":
        return NativeMcu(chip)
    from saberkit.virtual.elf import EmulatedTester

    return cleanup.enter_context(closing(EmulatedTester(chip)))
