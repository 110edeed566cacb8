import json

import pytest

from saberkit import saber
from saberkit.chip import Segment, Target, behaviour, published
from saberkit.chip.job import to_bytes
from saberkit.errors import InputError
from saberkit.names import ERRATA, OPERATIONS
from saberkit.saber import kat

PUBLISHED = Target(profile="published", errata=frozenset(ERRATA))


def words(segments):
    return {s.address + i: word for s in segments for i, word in enumerate(s.words)}


@pytest.mark.parametrize("name", ["keygen", "encaps", "decaps", "decaps_corrupt"])
def test_expected_words_are_those_of_the_published_rtl(shared, name):
    recorded = json.loads((shared / "published-chip" / f"vectors_{name}.json").read_text())
    layout = PUBLISHED.layout(recorded["operation"])
    for vector in recorded["vectors"]:
        memory = vector["inputs"] | vector["outputs"] | vector.get("scratch", {})

        def stored(region, memory=memory):
            return to_bytes([int(memory[str(region.address + i)], 16) for i in range(region.count)])

        values = behaviour.compute(layout, {n: stored(r) for n, r in layout.inputs.items()}, ERRATA)
        for field, region in {**layout.outputs, **published.SCRATCH[layout.op]}.items():
            assert values[field] == stored(region), field


def test_the_published_decaps_test_covers_the_re_encryption():
    vector = kat.official(saber.SABER, 0)
    expected = words(PUBLISHED.kat_job("decaps", vector).expected)
    genuine = words([Segment.from_bytes(868, vector.ct)])
    assert [a for a in genuine if expected[a] != genuine[a]] == list(range(908, 948))


@pytest.mark.parametrize("op", OPERATIONS)
@pytest.mark.parametrize("params", saber.PARAMS.values(), ids=saber.PARAMS)
def test_no_output_overlaps_an_input(params, op):
    job = Target(params).official_job(op, 0)
    segments = job.inputs + job.expected
    assert len(words(segments)) == sum(len(s.words) for s in segments)


def test_a_secret_that_the_chip_would_clamp_is_refused():
    vector = kat.official(saber.SABER, 0)
    with pytest.raises(InputError, match="coefficient is too large"):
        Target().decaps_job(b"\x05\x00" + vector.sk[2:], vector.ct)


def test_the_published_chip_has_one_level():
    with pytest.raises(InputError, match="Saber only"):
        Target(saber.LIGHTSABER, "published")
