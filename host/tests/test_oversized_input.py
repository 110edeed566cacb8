"""Small files and options that would take long, or all the memory, are refused before the work starts."""

import tomllib
from pathlib import Path

import pytest

from saberkit import InputError, Plan
from saberkit_base import units


@pytest.mark.parametrize("part", ["a.", '"a".', "'a' . ", "\t1\t."])
@pytest.mark.parametrize("form", ["{}z = 1", "[{}z]", "x = {{ {}z = 1 }}"])
def test_60_kb_of_dotted_key_never_reaches_the_parser(cli, monkeypatch, part, form):
    monkeypatch.setattr(tomllib, "loads", lambda text: pytest.fail("the parser needs gigabytes for this"))
    Path("long.toml").write_text(form.format(part * (60_000 // len(part))))
    for command in (
        ("run", "long.toml", "--bench", "sim:model", "--dry-run"),
        ("off", "--bench", "long.toml"),
    ):
        finished = cli(*command)
        assert finished.status == 2 and "has a dotted key of more than 16 parts" in finished.err


@pytest.fixture
def expanded(monkeypatch):
    """The size of each range that has been expanded."""
    sizes, expand = [], units._parse_range

    def counting(text, unit):
        sizes.append(len(values := expand(text, unit)))
        if sum(sizes) > 100_000:
            pytest.fail("it goes on expanding ranges")
        return values

    monkeypatch.setattr(units, "_parse_range", counting)
    return sizes


RANGE = "1M:900M:0.1M"


@pytest.mark.parametrize(
    "steps",
    [
        [{"test": "shmoo", "freq_hz": ",".join([RANGE] * 5000)}],
        [{"test": "shmoo", "freq_hz": [RANGE] * 5000}],
        [{"test": "shmoo", "freq_hz": RANGE}] * 5000,
    ],
    ids=["in one text", "in a list", "in many steps"],
)
def test_repeated_ranges_are_refused_after_the_first_few(expanded, steps):
    with pytest.raises(InputError, match=r"limit of 10,000|at most 100 steps"):
        Plan.of(steps=steps)
    assert sum(expanded) < 30_000
