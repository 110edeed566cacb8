"""Reading hex, addresses and key files from the command line."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from saberkit.errors import InputError
from saberkit.names import VARIANTS
from saberkit_base.textfile import decode, read_bytes

if TYPE_CHECKING:
    from saberkit.saber import Params

MAX_KEY_FILE_BYTES = 100_000
_KEY_NAMES = {"pk": "public key", "sk": "secret key", "ct": "ciphertext"}


def parse_variant(name: str) -> "Params":
    from saberkit.saber import PARAMS
    from saberkit.tomlfile import choose

    return PARAMS[choose("variant", name, VARIANTS)]


def parse_hex(text: str, what: str) -> bytes:
    """Any letter case, with or without 0x, and with any spaces, colons or commas between the bytes."""
    digits = "".join(part.removeprefix("0x") for part in re.split(r"[\s:,]+", text.lower()))
    if bad := re.search(r"[^0-9a-f]", digits):
        raise InputError(f"{what} is not hex: it holds {bad[0]!r}")
    if len(digits) % 2:
        raise InputError(f"{what} is not whole bytes of hex: it has {len(digits)} digits")
    return bytes.fromhex(digits)


def parse_integer(text: str, what: str) -> int:
    """Decimal, or hex after 0x."""
    if not re.fullmatch(r"-?[0-9]{1,20}|0[xX][0-9a-fA-F]{1,16}", text.strip()):
        raise InputError(f"{what} {text!r} is not a number; write it in decimal, or in hex after 0x")
    return int(text, 16 if "x" in text.lower() else 10)


def parse_word(text: str) -> int:
    """Hex, as `mem read` prints it."""
    digits = text.strip().lower().removeprefix("0x").replace("_", "")
    if not re.fullmatch(r"[0-9a-f]+", digits):
        raise InputError(f"the word {text!r} is not hex")
    if len(digits.lstrip("0")) > 16:
        raise InputError(f"the word {text!r} does not fit in 64 bits")
    return int(digits, 16)


def read_key_file(path: Path, name: str, size: int, params: "Params") -> bytes:
    """A NIST byte string: raw, hex text, a line `name = hex`, or the JSON that the kit prints."""
    from saberkit.saber.kem import check_length

    key = _read_key(path, name, size)
    check_length(f"{path}: the {_KEY_NAMES[name]}", key, size, params)
    return key


def _read_key(path: Path, name: str, size: int) -> bytes:
    data = read_bytes(path, max_bytes=MAX_KEY_FILE_BYTES)
    try:
        text = decode(data)
    except InputError:
        return data
    if not re.fullmatch(r"[\s -~]*", text):  # a real key of hundreds of bytes is never all printable
        return data
    if named := re.search(rf"""\b{name}["']?\s*[=:]\s*["']?([0-9a-f]+)""", text, re.IGNORECASE):
        text = named[1]
    try:
        return parse_hex(re.sub(r"(?m)^\s*#.*", "", text), str(path))
    except InputError:
        if len(data) == size:
            return data
        raise
