import doctest
import re
import sys
from pathlib import Path

import pytest

import saberkit
from saberkit.bench import config
from saberkit.cli.app import app
from saberkit.experiments.plan import Plan
from saberkit.experiments.steps import BUILT_IN
from saberkit.tomlfile import Section

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def example(name, language):
    return re.search(f"```{language}\n(.*?)```", page(name), re.DOTALL)[1]


def anchors(path):
    titles = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_every_link_leads_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text(encoding="utf-8")):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [path.name for path in PAGES[1:] if f"(docs/{path.name}" not in readme] == []


def test_every_command_key_and_public_name_is_documented():
    commands = [entry.name for entry in (*app.registered_commands, *app.registered_groups)]
    sections = [
        kind for kind in vars(config).values() if isinstance(kind, type) and issubclass(kind, Section)
    ]
    for name, words in {
        "commands.md": commands,
        "bench-files.md": [key for section in sections for key in section.model_fields],
        "plans.md": [*Plan.model_fields, *(key for kind in BUILT_IN.values() for key in kind.model_fields)],
        "python.md": [name for name in saberkit.__all__ if getattr(saberkit, name)],
    }.items():
        assert [word for word in words if not re.search(rf"`\[*{word}\b", page(name))] == []


def test_the_examples_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(example("python.md", "python"), {})
    assert Path("runs/first/report.html").exists()
    Path("plan.toml").write_text(example("plans.md", "toml"))
    Path("bench.toml").write_text(example("bench-files.md", "toml"))
    assert len(Plan.load("plan.toml").chips) == 25
    assert saberkit.BenchConfig.load("bench.toml").core.remote_sense


def test_the_guides_measurement_is_run_and_reported(cli):
    Path("plan.toml").write_text(example("adding-a-measurement.md", "toml"))
    Path("settling.py").write_text(example("adding-a-measurement.md", "python"))
    for line in example("adding-a-measurement.md", "sh").splitlines():
        assert cli(*line.split()[1:]).status == 0
    assert len(Path("runs/settling/settling.csv").read_text().splitlines()) == 4
    assert "Current after power-on" in Path("runs/settling/report.html").read_text()


def test_the_tutorial_shows_what_its_commands_print(cli, monkeypatch):
    monkeypatch.setattr(sys, "stderr", sys.stdout)  # a terminal shows the two as one
    Path("plan.toml").write_text(example("tutorial.md", "toml"))
    statuses = []
    for command, shown in re.findall(
        r"```console\n\$ saberkit (.*?)\n(.*?)```", page("tutorial.md"), re.DOTALL
    ):
        finished = cli(*command.split())
        assert doctest.OutputChecker().check_output(shown, finished.out, doctest.ELLIPSIS), finished.out
        statuses.append(finished.status)
    assert statuses == [0, 0, 1, 2, 0, 0, 0]
    assert Path("runs/first/figures/shmoo-encaps.png").exists()
