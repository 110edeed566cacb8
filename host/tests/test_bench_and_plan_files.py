from pathlib import Path

import pytest

from saberkit import BenchConfig, InputError, Plan
from saberkit.experiments import schedule

EXAMPLES = Path(__file__).parents[2] / "measurements"

BENCH = """
[core]
resource = "TCPIP::127.0.0.1::1::SOCKET"
remote_sense = true
[io]
resource = "TCPIP::127.0.0.1::2::SOCKET"
voltage_v = "2.5 V"
[limits]
core_max_a = "250 mA"
"""
PLAN = """
chips = ["A", "B"]
[[steps]]
test = "shmoo"
vdd_v = "1:1.2:0.1"
freq_hz = ["10M", 2e7]
ops = "keygen"
"""
SAVES = {
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows-1252": lambda text: f"# 25 °C\n{text}".encode("cp1252"),
    "letter case": lambda text: (
        text.replace("[core]", "[Core]").replace("vdd_v", "VDD_V").replace("shmoo", "Shmoo").encode()
    ),
    "no-break spaces": lambda text: text.replace(" = ", "\xa0=\xa0").encode(),
    "decimal comma": lambda text: text.replace("2.5 V", "2,5 V").encode(),
}


def load(tmp_path, kind, text):
    path = tmp_path / "file.toml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return kind.load(path)


@pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)
@pytest.mark.parametrize(("kind", "text"), [(BenchConfig, BENCH), (Plan, PLAN)], ids=["bench", "plan"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, kind, text, save):
    assert load(tmp_path, kind, save(text)) == load(tmp_path, kind, text)


def test_levels_and_temperatures_may_carry_their_unit(tmp_path):
    text = f'temperature_c = "-40 °C"{BENCH}[generator]\nresource = "manual"\nlevel_dbm = "+10 dBm"'
    config = load(tmp_path, BenchConfig, text)
    assert (config.temperature_c, config.generator.level_dbm) == (-40, 10)


def test_operations_may_be_a_comma_list(tmp_path):
    assert load(tmp_path, Plan, PLAN.replace("keygen", "keygen, Decaps")).steps[0].ops == ("keygen", "decaps")


def test_a_bench_file_round_trips(tmp_path):
    config = load(tmp_path, BenchConfig, BENCH)
    assert (config.io.voltage_v, config.limits.core_max_a) == (2.5, 0.25)
    assert load(tmp_path, BenchConfig, config.to_toml()) == config


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("remote_sense", "remote_sence", "core: unknown key 'remote_sence'; did you mean 'remote_sense'"),
        ('"250 mA"', r'"C:\Users"', "single quotes"),
        ("[core]", 'meter = "manual"\n[core]', "meter: expected a table"),
        ("[limits]", "temperature_c = 25\n[limits]", "io: unknown key .* above the first"),
        ("[limits]", "[core]", r"twice.*\n  \[core\]\nGive each"),
        ("[limits]", 'channel = "CH2"\n[limits]', "io.channel: expected a whole number$"),
        ("[limits]", "[limit]", "did you mean 'limits'"),
        ('"250 mA"', '"250 mV"', "limits.core_max_a: '250 mV' is not a value in A"),
        ('"250 mA"', "nan", "limits.core_max_a: .* finite"),
        ('"250 mA"', "true", "limits.core_max_a: expected a value in A"),
        ('"250 mA"', '"1,000 mA"', "thousands or decimals"),
        ('"250 mA"', "0,25", "not valid TOML.*\n  core_max_a = 0,25\nNumbers take a decimal point"),
        ('core_max_a = "250 mA"', "core_max_v = 2.5", "limits.core_max_v: .* less than or equal to 1.45"),
        ('core_max_a = "250 mA"', "core_min_v = 0.3", "limits.core_min_v: .* greater than or equal to 0.45"),
        ('"2.5 V"', "3.3", "io.voltage_v is above limits.io_max_v"),
        ("::2::", "::1::", "same channel of the same supply"),
        ("[limits]", '[generator]\nresource = "x"\nlevel_dbm = 15\n[limits]', "above limits.clock_max_dbm"),
        ("[limits]", '[chip]\ncore = "karatsbua"\n[limits]', "chip.core: .* did you mean 'karatsuba'"),
        ("[core]", "format_version = 2\n[core]", "newer saberkit"),
        ('resource = "TCPIP::127.0.0.1::1::SOCKET"', "", "core.resource: this key is required"),
    ],
)
def test_a_mistake_in_a_bench_file_gets_its_key_and_cause(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, BenchConfig, BENCH.replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[[steps]]", "[[step]]", "did you mean 'steps'"),
        ('"shmoo"', '"schmoo"', r"steps\[1\].test: .* did you mean 'shmoo'"),
        ('"keygen"', '"keygn"', r"steps\[1\].ops: .* did you mean 'keygen'"),
        ('"shmoo"', '"leakage"', "freq_hz, ops has no meaning in a leakage step"),
        ('freq_hz = ["10M", 2e7]', "", "needs freq_hz"),
        ('["10M", 2e7]', "[]", "freq_hz: the list is empty"),
        ('["10M", 2e7]', "[inf]", "freq_hz: inf is not a value in Hz$"),
        pytest.param("2e7", "1" + "0" * 400, "is not a value in Hz$", id="huge"),
        ("[[steps]]", "[steps]", "steps: expected a list"),
        ('ops = "keygen"', "temperatures_c = [25, 85]", "temperatures_c for the whole file, put it above"),
        ("[[steps]]", 'temperatures_c = ["25,55"]\n[[steps]]', r"temperatures_c\[1\]: expected one number$"),
        ('"B"', "2.5", "text or a whole number"),
        ("1:1.2:0.1", "1:1.2:0", "never ends"),
        ('"B"', '"A"', "named twice"),
        ('["A", "B"]', "100000000", "1 to 1000"),
        ('ops = "keygen"', "best = true", "needs an earlier leakage step"),
        ('ops = "keygen"', "repeats = 0", r"steps\[1\].repeats"),
        ('"keygen"', '"missing.s"', "cannot read .*missing.s"),
    ],
)
def test_a_mistake_in_a_plan_gets_its_key_and_cause(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, Plan, PLAN.replace(old, new))


def test_a_file_past_the_size_limit_is_refused(tmp_path):
    with pytest.raises(InputError, match="larger than the limit"):
        load(tmp_path, Plan, PLAN + "#" * 1_000_000)


def test_a_plan_holds_its_program_so_that_the_run_needs_no_other_file(tmp_path):
    (tmp_path / "mine.s").write_text("copy 8, 0, 4\n")
    plan = load(tmp_path, Plan, PLAN.replace('"keygen"', '["mine.s", "Multiply"]'))
    assert (plan.steps[0].ops, plan.programs) == (("mine", "multiply"), {"mine": "copy 8, 0, 4\n"})
    assert Plan.of(**plan.record()).record() == plan.record()


def test_each_chip_goes_into_the_socket_once():
    plan = Plan.of(chips="A,B", steps=[{"test": "leakage"}, {"test": "power", "freq_hz": "10M"}])
    assert [(task.chip, task.index) for task in schedule.all_tasks(plan)] == [
        ("A", 0),
        ("A", 1),
        ("B", 0),
        ("B", 1),
    ]


def test_a_plan_past_the_size_limit_is_refused(tmp_path):
    step = {"test": "shmoo", "search": "full", "vdd_v": "0.6:1.4:0.001", "freq_hz": "1M:900M:1M"}
    with pytest.raises(InputError, match="limit for one run"):
        schedule.check(Plan.of(steps=[step]), load(tmp_path, BenchConfig, BENCH))


def test_every_example_plan_fits_the_example_bench():
    benches = [BenchConfig.load(path) for path in (EXAMPLES / "benches").glob("*.toml")]
    plans = [Plan.load(path) for path in (EXAMPLES / "plans").glob("*.toml")]
    assert len(benches) >= 3
    assert len(plans) >= 3
    for plan in plans:
        schedule.check(plan, BenchConfig.load(EXAMPLES / "benches" / "smu.toml"))


@pytest.mark.parametrize(
    ("text", "volts"),
    [
        ("1,1", (1.1,)),
        ("1,2 V", (1.2,)),
        ("0,9:1,0:0,05", (0.9, 0.95, 1.0)),
        ("0,9, 1,2", (0.9, 1.2)),
        ("1,1.2", (1.0, 1.2)),
        ("900mV,1100mV", (0.9, 1.1)),
    ],
)
def test_voltages_may_have_decimal_commas(text, volts):
    assert Plan.of(steps=[{"test": "leakage", "vdd_v": text}]).steps[0].vdd_v == volts
