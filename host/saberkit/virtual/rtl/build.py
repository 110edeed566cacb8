"""Compiles the RTL, the firmware's core and the port between them into one cached shared library.

Each part is kept under a digest of all that it was made from, so a change to the firmware does not
compile the RTL again, and every core shares Verilator's runtime.
"""

import json
import re
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from filelock import FileLock

from saberkit.cache import cache_dir, cached, digest
from saberkit.errors import BenchError, InputError
from saberkit.toolchain import compiler, find_tool, run_build, source_root
from saberkit.virtual.rtl.design import WRAPPER, RtlDesign

_NATIVE = Path(__file__).parent / "native"
_OLDEST_VERILATOR = 5.006
_MODEL = "Vchip"
_VERILATOR_FLAGS = (
    *("--cc", "--prefix", _MODEL, "--top-module", WRAPPER, "-O3", "--no-timing"),
    *("--x-assign", "unique", "--x-initial", "unique", "--no-decoration", "--output-split-cfuncs", "500"),
    *("-Wno-fatal", "-Wno-lint", "-Wno-style"),
)
_MODEL_FLAGS = (
    *("-std=c++17", "-w", "-fvisibility=hidden", "-DVL_USER_FATAL", "-DVL_USER_FINISH"),
    "-DVL_PRINTF(...)=0",  # a $display must not land among a command's results
)


def _verilator_flags(design: RtlDesign) -> list[str]:
    """Our assertions wait for the first reset. Another design's might trip on the random power-up."""
    return [*_VERILATOR_FLAGS, "--assert" if design.top == "saber_chip" else "--no-assert"]


def missing_tools() -> list[str]:
    verilator = find_tool("verilator")
    wanted = {
        f"Verilator {_OLDEST_VERILATOR} or later": verilator and _version(verilator) >= _OLDEST_VERILATOR,
        "a C++ compiler": compiler(),
    }
    return [name for name, found in wanted.items() if not found]


@cache
def _version(verilator: Path) -> float:
    """Zero for one that does not run."""
    try:
        match = re.search(r"\d+\.\d{3}", run_build([str(verilator), "--version"]))
    except (OSError, BenchError):
        return 0
    return float(match[0]) if match else 0


def library_for(design: RtlDesign) -> Path:
    """Builds what is not in the cache. Any number of processes may ask at once."""
    try:
        objects = [*_model_objects(design), _port_object(), *_firmware_objects()]
        command = [*compiler(), "-shared", "-pthread", *map(str, objects), "-o"]
        return cached(_entry("chip", ".so", command), lambda out: run_build([*command, str(out)]))
    except OSError as error:
        raise BenchError(
            f"cannot build in {cache_dir()}: {error}. SABERKIT_CACHE names another folder"
        ) from None


def _stamp(program: str | Path) -> str:
    status = Path(program).stat()
    return f"{Path(program).resolve()} {status.st_size} {status.st_mtime_ns}"


def _entry(name: str, suffix: str, inputs: Iterable[str | Path]) -> str:
    return f"rtl/{name}-{digest(_stamp(compiler()[0]), *inputs)}{suffix}"


def _compile(
    name: str,
    sources: Sequence[Path],
    flags: Sequence[str],
    includes: Sequence[Path],
    also: Iterable[str | Path],
) -> Path:
    """One object from all of `sources`. `also` is whatever else the result depends on."""

    def make(out: Path) -> None:
        whole = out.with_suffix(".all")
        whole.write_text("".join(f'#include "{source}"\n' for source in sources), encoding="utf-8")
        paths = [f"-I{folder}" for folder in includes]
        run_build([*compiler(), "-x", "c++", *flags, "-fPIC", *paths, "-c", str(whole), "-o", str(out)])

    return cached(_entry(name, ".o", [*flags, *sources, *also]), make)


def _firmware_folder() -> Path:
    return source_root() / "firmware" / "lib" / "saberkit"


def _firmware_objects() -> list[Path]:
    headers = sorted(_firmware_folder().glob("*.h"))
    flags = ("-x", "c", "-std=c11", "-O2")
    return [
        _compile(source.stem, [source], flags, [], headers)
        for source in sorted(_firmware_folder().glob("*.c"))
    ]


def _port_object() -> Path:
    headers = sorted([*_NATIVE.glob("*.h"), *_firmware_folder().glob("*.h")])
    sources = [_NATIVE / "socket.cpp", _NATIVE / "port.cpp"]
    return _compile("port", sources, ("-std=c++17", "-O2"), [_firmware_folder()], headers)


def _model_objects(design: RtlDesign) -> list[Path]:
    """Only Verilator knows which files a design reads, so a manifest keeps the list from its last run."""
    verilator = str(find_tool("verilator"))
    recipe = [
        _stamp(verilator),
        *_verilator_flags(design),
        *_MODEL_FLAGS,
        str(design.file_list.resolve()),
        design.wrapper(),
    ]
    inputs: list[str | Path] = [*recipe, Path(__file__), *sorted(_NATIVE.glob("model.*"))]
    manifest = cache_dir() / _entry("design", ".json", inputs)
    manifest.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{manifest}.lock"):
        if objects := _still_valid(manifest):
            return objects
        print(
            f"Compiling {design.top} for the virtual bench; this is done once.", file=sys.stderr, flush=True
        )
        began_ns = time.time_ns()
        with tempfile.TemporaryDirectory(dir=manifest.parent) as scratch:
            sources = _verilate(verilator, design, Path(scratch))
            objects = _compile_model(verilator, Path(scratch))
        if all(source.stat().st_mtime_ns < began_ns for source in sources):  # not edited meanwhile
            names = [str(source) for source in sources]
            record = {
                "sources": names,
                "digest": digest(*sources),
                "objects": [item.name for item in objects],
            }
            manifest.write_text(json.dumps(record), encoding="utf-8")
    return objects


def _still_valid(manifest: Path) -> list[Path]:
    try:
        record = json.loads(manifest.read_text(encoding="utf-8"))
        objects = [manifest.with_name(name) for name in record["objects"]]
        unchanged = record["digest"] == digest(*map(Path, record["sources"]))
    except (OSError, ValueError):
        return []
    return objects if unchanged and all(item.exists() for item in objects) else []


def _verilate(verilator: str, design: RtlDesign, folder: Path) -> list[Path]:
    """Writes the C++ model into `folder`, and returns the files that it was made from."""
    file_list = design.file_list.resolve()
    (folder / "socket.sv").write_text(design.wrapper(), encoding="utf-8")
    command = [
        verilator,
        *_verilator_flags(design),
        "--Mdir",
        ".",
        f"-I{file_list.parent}",
        "-F",
        str(file_list),
        "socket.sv",
    ]
    try:
        run_build(command, folder)
    except BenchError as error:
        raise InputError(f"{design.top} in {file_list} cannot go on the bench: {error}") from None
    record = (folder / f"{_MODEL}__verFiles.dat").read_text(encoding="utf-8", errors="replace")
    read = {Path(name) for name in re.findall(r'^S .*"(.*)"$', record, re.MULTILINE)} | {file_list}
    return sorted(
        path for path in read if path.is_absolute() and path.is_file() and "verilator_bin" not in path.name
    )


def _compile_model(verilator: str, folder: Path) -> list[Path]:
    runtime = Path(run_build([verilator, "--getenv", "VERILATOR_ROOT"]).strip()) / "include"
    includes = [folder, runtime, runtime / "vltstd"]
    generated = sorted(folder.glob("*.cpp"))
    # What runs once, at power-up, is not worth optimising.
    once = [path for path in generated if re.search("__Slow|__Syms|__ConstPool", path.name)]
    often = [path for path in generated if path not in once]
    also: list[str | Path] = [_stamp(verilator), *sorted(folder.glob("*.h")), _NATIVE / "model.h"]
    parts = [
        ("logic", [*often, _NATIVE / "model.cpp"], "-O1", also),
        ("start", once, "-O0", also),
        ("runtime", [runtime / "verilated.cpp", runtime / "verilated_threads.cpp"], "-O1", also[:1]),
    ]
    with ThreadPoolExecutor(2) as pool:
        jobs = [
            pool.submit(_compile, name, sources, [*_MODEL_FLAGS, effort], includes, inputs)
            for name, sources, effort, inputs in parts
        ]
    return [job.result() for job in jobs]
