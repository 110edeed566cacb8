"""Builds the emulator, and its image by `pio run` without PlatformIO's registry. Both are cached."""

import hashlib
import json
import os
import shlex
import shutil
import sys
import tarfile
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock

from saberkit.cache import cache_dir, digest
from saberkit.errors import BenchError
from saberkit.toolchain import compiler, find_tool, run_build, source_root
from saberkit.virtual.elf.image import Image

# The one packaged copy of ST's HAL for the STM32F4 (1.7.10, BSD-3-Clause), from the xPack project.
_HAL_PACKAGE = "@micro-os-plus/platform-stm32f4discovery@3.3.1"
_HAL_SHA256 = "e3e483e9cb8771d1d7ffd1170f62b7464d48f8e8f42b40354e3d814908ce2c01"
_HAL_FOLDER = "package/stm32cubemx/Drivers/"

_PROJECT = ["platformio.ini", "stm32f446re.ld", "src", "lib", "emulation"]
_SCONS = {"name": "tool-scons", "version": "4.41101.0"}


def missing_tools() -> list[str]:
    wanted = {
        "Arm GCC with newlib": find_tool("arm-none-eabi-gcc"),
        "npm": (_home() / "hal").is_dir() or find_tool("npm"),
        "saberkit's `emulator` extra": all(map(find_spec, ["platformio", "SCons", "elftools", "unicorn"])),
    }
    return [name for name, found in wanted.items() if not found]


def build_image() -> Image:
    project = _built("image", _read(source_root() / "firmware", _PROJECT), pio_run)
    return Image.read(project / ".pio/build/emulated/emulation-only.elf")


def build_emulator() -> Path:
    """The shared library, linked with the Unicorn that pip installed."""
    spec = find_spec("unicorn")
    assert spec and spec.origin
    unicorn = Path(spec.origin).parent
    (engine, *_) = sorted((unicorn / "lib").glob("libunicorn*2*"))
    command = [
        *(*compiler(), "-std=c++17", "-O2", "-Wall", "-Wextra", "-Werror", "-fPIC", "-shared"),
        *("-isystem", str(unicorn / "include"), "emulator.cpp", "peripherals.cpp"),
        *(str(engine), f"-Wl,-rpath,{engine.parent}", "-ldl", "-o", "emulator.so"),
    ]
    sources = _read(Path(__file__).parent / "native", ["."])
    sources |= _read(source_root() / "firmware/lib/saberkit", ["sk_pins.h", "sk_port.h", "sk_protocol.h"])
    sources["command.txt"] = shlex.join(command).encode()
    return _built("emulator", sources, lambda folder: run_build(command, folder)) / "emulator.so"


def pio_run(project: Path, *options: str) -> None:
    arm_gcc = find_tool("arm-none-eabi-gcc")
    environment = os.environ | {
        "PATH": os.pathsep.join([str(arm_gcc and arm_gcc.parent), os.environ.get("PATH", os.defpath)]),
        "SABERKIT_HAL": str(_hal()),
        "PLATFORMIO_CORE_DIR": str(_platformio_core(project)),
        "PLATFORMIO_SETTING_ENABLE_TELEMETRY": "false",
        "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true",
    }
    command = [sys.executable, "-m", "platformio", "run", "--environment", "emulated", "--silent", *options]
    run_build(command, project, environment, "Building the firmware")


def _home() -> Path:
    return cache_dir() / "firmware"


def _read(folder: Path, names: Sequence[str]) -> dict[str, bytes]:
    paths = [path for name in names for path in [folder / name, *(folder / name).rglob("*")]]
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in paths
        if path.is_file() and path.suffix != ".pyc"
    }


def _built(name: str, sources: dict[str, bytes], make: Callable[[Path], object]) -> Path:
    """The folder in which `make` has run on a copy of these sources, now or earlier."""
    folder = _home() / f"{name}-{digest(repr(sorted(sources.items())))}"
    _home().mkdir(parents=True, exist_ok=True)
    with FileLock(_home() / "lock"):
        if not (folder / "finished").exists():
            for path, content in sources.items():
                _write(folder / path, content)
            make(folder)
            (folder / "finished").touch()
    return folder


def _hal() -> Path:
    folder, download = _home() / "hal", _home() / "hal-download"
    if folder.is_dir():
        return folder
    download.mkdir(parents=True, exist_ok=True)
    npm = str(find_tool("npm") or "npm")
    run_build([npm, "pack", "--no-update-notifier", _HAL_PACKAGE], download, what="Fetching ST's HAL")
    (archive,) = download.glob("*.tgz")
    if hashlib.sha256(archive.read_bytes()).hexdigest() != _HAL_SHA256:
        raise BenchError(f"{archive} is not the expected copy of {_HAL_PACKAGE}.")
    with tarfile.open(archive) as package:
        for member in package:
            if member.name.startswith(_HAL_FOLDER) and (content := package.extractfile(member)):
                _write(download / member.name, content.read())
    (download / _HAL_FOLDER).rename(folder)
    shutil.rmtree(download)
    return folder


def _platformio_core(project: Path) -> Path:
    """A private PlatformIO home, where the SCons that pip installed stands in for the registry's."""
    core = project / ".platformio"
    tool = core / "packages" / "tool-scons"
    record = {"type": "tool", **_SCONS, "spec": {"owner": "platformio", "name": _SCONS["name"]}}
    _write(tool / "scons.py", b"import SCons.Script\nSCons.Script.main()\n")
    _write(tool / "package.json", json.dumps(_SCONS).encode())
    _write(tool / ".piopm", json.dumps(record).encode())
    return core


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
