"""The commands that run Saber's operations: keygen, encaps, decaps and kat."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from saberkit.cli.benches import BenchChoice, takes_bench
from saberkit.cli.options import ChipOption, JsonOption, VariantOption
from saberkit.cli.output import print_json
from saberkit.cli.point import FreqOption, VddOption, open_at
from saberkit.cli.values import parse_hex, parse_variant, read_key_file
from saberkit.errors import ChipError, InputError

if TYPE_CHECKING:
    from saberkit.experiments.single import Result
    from saberkit.saber import Params
    from saberkit.saber.kat import Kat


def _coins(text: str | None) -> bytes | None:
    return None if text is None else parse_hex(text, "--coins")


def _show(result: "Result", simulated: bool, as_json: bool) -> None:
    shown = {
        name: value.hex() if isinstance(value, bytes) else value for name, value in result.values().items()
    }
    if as_json:
        print_json(shown | {"simulated": simulated})
        return
    if simulated:
        print("# simulated")
    for name, value in shown.items():
        print(f"{name} = {value}")


@takes_bench
def keygen(
    choice: BenchChoice,
    coins: Annotated[
        str | None, Option(metavar="HEX", help="96 bytes: d, noise seed, z. Random by default.")
    ] = None,
    variant: VariantOption = "saber",
    vdd: VddOption = None,
    freq: FreqOption = None,
    chip: ChipOption = "1",
    json: JsonOption = False,
) -> None:
    """Generate a key pair on the chip."""
    from saberkit.experiments import operations

    params, draw = parse_variant(variant), _coins(coins)
    with open_at(choice, chip, vdd, freq) as bench:
        _show(operations.keygen(bench, draw, params), bench.simulated, json)


@takes_bench
def encaps(
    choice: BenchChoice,
    pk: Annotated[Path, Option(metavar="FILE", help="The public key, raw or as hex text.")],
    coins: Annotated[str | None, Option(metavar="HEX", help="32 bytes. Random by default.")] = None,
    variant: VariantOption = "saber",
    vdd: VddOption = None,
    freq: FreqOption = None,
    chip: ChipOption = "1",
    json: JsonOption = False,
) -> None:
    """Encapsulate a secret on the chip."""
    from saberkit.experiments import operations

    params, draw = parse_variant(variant), _coins(coins)
    key = read_key_file(pk, "pk", params.pk_bytes, params)
    with open_at(choice, chip, vdd, freq) as bench:
        _show(operations.encaps(bench, key, draw, params), bench.simulated, json)


@takes_bench
def decaps(
    choice: BenchChoice,
    sk: Annotated[Path, Option(metavar="FILE", help="The secret key, raw or as hex text.")],
    ct: Annotated[Path, Option(metavar="FILE", help="The ciphertext, raw or as hex text.")],
    variant: VariantOption = "saber",
    vdd: VddOption = None,
    freq: FreqOption = None,
    chip: ChipOption = "1",
    json: JsonOption = False,
) -> None:
    """Decapsulate a ciphertext on the chip."""
    from saberkit.experiments import operations

    params = parse_variant(variant)
    key = read_key_file(sk, "sk", params.sk_bytes, params)
    ciphertext = read_key_file(ct, "ct", params.ct_bytes, params)
    with open_at(choice, chip, vdd, freq) as bench:
        _show(operations.decaps(bench, key, ciphertext, params), bench.simulated, json)


def _vectors(file: Path | None, variant: str | None, count: int | None) -> tuple["Params", list["Kat"]]:
    from saberkit.saber import kat as kats

    params = parse_variant(variant or "saber")
    if file is None:
        vectors = [
            kats.official(params, n) for n in range(min(count or kats.OFFICIAL_COUNT, kats.OFFICIAL_COUNT))
        ]
    else:
        found, vectors = kats.read_rsp(file)
        if variant and found != params:
            raise InputError(f"{file} holds {found.title} vectors, but --variant is {variant}")
        params = found
        kats.check_answers(file, params, vectors[:count])
    if count and count > len(vectors):
        raise InputError(f"--count is {count}, but there are only {len(vectors)} vectors")
    return params, vectors[:count]


@takes_bench
def kat(
    choice: BenchChoice,
    file: Annotated[
        Path | None, Argument(metavar="[FILE.rsp]", help="The official vectors by default.")
    ] = None,
    count: Annotated[int | None, Option(metavar="N", min=1, help="Only the first N vectors.")] = None,
    variant: Annotated[
        str | None, Option(metavar="NAME", help="lightsaber, saber or firesaber; a file shows its own.")
    ] = None,
    vdd: VddOption = None,
    freq: FreqOption = None,
    chip: ChipOption = "1",
    json: JsonOption = False,
) -> None:
    """Run known-answer tests on the chip."""
    from saberkit.cli.progress import tracked
    from saberkit.experiments.operations import run_kats

    params, vectors = _vectors(file, variant, count)
    with open_at(choice, chip, vdd, freq) as bench:
        results = list(run_kats(bench, tracked(vectors, f"{params.title} vectors"), params))
        simulated, basis = bench.simulated, bench.basis
    failures = [{"count": r.count, "op": r.op, "outcome": r.outcome} for r in results if r.outcome != "pass"]
    passed = len(vectors) - len({failure["count"] for failure in failures})
    if json:
        totals = {"vectors": len(vectors), "passed": passed, "failed": len(vectors) - passed}
        print_json(
            {"variant": params.name, **totals, "failures": failures, "simulated": simulated, "basis": basis}
        )
    else:
        for failure in failures:
            print("count {count} {op}: {outcome}".format(**failure))
        mark = {"simulated": " (simulated)", "fpga": " (FPGA)"}.get(basis, "")
        print(f"{passed} of {len(vectors)} {params.title} vectors passed{mark}")
    if failures:
        raise ChipError(f"{len(vectors) - passed} of {len(vectors)} known-answer vectors failed")
