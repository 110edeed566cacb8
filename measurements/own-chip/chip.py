"""A chip of our own: the checksum engine in checksum_chip.sv, on the test board's pins."""

import random
import struct
import zlib

from saberkit import BoardChip, ChipLimits, Job, Segment

RESULT_ADDRESS = 256


class ChecksumChip(BoardChip):
    """A `BoardChip` speaks the board's serial protocol, so the kit can already load, run and check it."""

    name = "Checksum chip"
    operations = {"crc": "CRC-32", "dot": "Dot product"}
    nominal_v = 1.0
    # The bench keeps to the tighter of these and its own file's.
    limits = ChipLimits(core_max_v=1.15, core_max_a=0.05, clock_max_hz=600e6)

    def job(self, op: str, vector: int) -> Job:
        """The words to write, the code to run, and the words that a good chip then holds.

        Each vector has other inputs, so that the answer to the last attempt cannot pass for this one's.
        """
        draw = random.Random(f"{op} {vector}")
        if op == "crc":
            code, data = 1, draw.randbytes(128)
            answer = zlib.crc32(data)
        else:
            code, data = 2, draw.randbytes(1024)
            numbers = struct.unpack("<512H", data)
            answer = sum(left * right for left, right in zip(numbers[:256], numbers[256:], strict=True))
        return Job(
            op, code, inputs=(Segment.from_bytes(0, data),), expected=(Segment(RESULT_ADDRESS, (answer,)),)
        )
