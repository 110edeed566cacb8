import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saberkit import saber
from saberkit.errors import InputError
from saberkit.saber import kat

DIGESTS = {
    "lightsaber": "d15eabf67e7a00aa1429369d2dd3c54a091c3bc33c733a7c50963b4d3b68f347",
    "saber": "4066d962d8e71dad0b389d321771dd509cd273ec266e032029995516fb351053",
    "firesaber": "f1cbf649d410da9fdb32dfeb7963b2b6e91c199c3e7208ed487116aa1462978a",
}
every_variant = pytest.mark.parametrize("params", saber.PARAMS.values(), ids=saber.PARAMS)


@every_variant
def test_writes_the_official_file_again(params):
    vectors = [kat.official(params, count) for count in range(100)]
    assert hashlib.sha256(kat.format_rsp(params, vectors).encode()).hexdigest() == DIGESTS[params.name]
    assert all(saber.decaps(params, v.sk, v.ct) == v.ss for v in vectors)


@every_variant
@settings(max_examples=15, deadline=None)
@given(data=st.data())
def test_any_flipped_bit_gives_the_rejection_value(params, data):
    vector = kat.official(params, 0)
    bit = data.draw(st.integers(0, 8 * params.ct_bytes - 1))
    damaged = (int.from_bytes(vector.ct, "little") ^ 1 << bit).to_bytes(params.ct_bytes, "little")
    rejection = hashlib.sha3_256(vector.sk[-32:] + hashlib.sha3_256(damaged).digest()).digest()
    assert saber.decaps(params, vector.sk, damaged) == rejection


def test_a_wrong_length_is_named():
    with pytest.raises(InputError, match="public key has 672 bytes, but Saber needs 992"):
        saber.encaps(saber.SABER, bytes(672), bytes(32))


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.swapcase().encode("utf-16"),
        lambda text: ("Vectors for die 7\n" + text.replace(" = ", "=")).encode(),
    ],
)
def test_reads_a_response_file_however_it_was_saved(tmp_path, save):
    vectors = [kat.official(saber.FIRESABER, count) for count in range(2)]
    path = tmp_path / "kat.rsp"
    path.write_bytes(save(kat.format_rsp(saber.FIRESABER, vectors)))
    assert kat.read_rsp(path) == (saber.FIRESABER, vectors)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("ss = ", "xx = ", "count 0 has no ss line"),
        ("ct = ", "ct = zz", "ct of count 0 is not whole bytes of hex"),
        ("sk = ", "sk = 00", "sk of count 0 has 2305 bytes"),
        ("pk = ", "pk = 00", "no Saber variant"),
        ("count = 0", "count = x", "is not a number"),
        ("count = 0", "", "holds no known-answer vector"),
        ("pk = ", "seed = ", "two seed lines"),
    ],
)
def test_a_broken_response_file_gets_its_cause(tmp_path, old, new, cause):
    path = tmp_path / "kat.rsp"
    path.write_text(kat.format_rsp(saber.SABER, [kat.official(saber.SABER, 0)]).replace(old, new))
    with pytest.raises(InputError, match=cause):
        kat.read_rsp(path)
