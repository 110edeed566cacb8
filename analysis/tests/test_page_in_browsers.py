"""The report's page in a real browser."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright
from synthetic_runs import FREQUENCIES, demo_run, line, shmoo_step, write_estimate, write_run

from saberkit_analysis import write_report
from saberkit_analysis.grids import Cell
from saberkit_base.rows import LeakageRow

HOSTILE = '=1+1 </script><img src=x onerror="window.hacked=1"> $\\input{x}$ 50%_a|b'
STEP = shmoo_step("edge", [1.1, 1.2], FREQUENCIES[:8], refine_hz=1e6)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return write_report(demo_run(folder / "run"), estimates=[write_estimate(folder / "estimate.json")])


@pytest.fixture(scope="module")
def overlay(tmp_path_factory):
    """A real run whose chip has a hostile name and every kind of cell, under a simulated one at 85 °C."""
    folder = tmp_path_factory.mktemp("overlay")
    rows = line("P . P PF F F . B", HOSTILE) + line("P P F F", "B")
    rows[3] = replace(rows[3], wrong_bits=17, vector=42, detail=HOSTILE)
    rows += [replace(rows[0], freq_hz=33e6), LeakageRow(chip=HOSTILE, vdd_v=1.2, current_a=2e-4)]
    cold = write_run(folder / "cold", rows, [STEP], simulated=False, status="failed", error=HOSTILE)
    hot = write_run(folder / "hot", line("P F F", "B"), [STEP], temperature_c=85)
    return write_report([cold, hot], folder / "both", yield_at=[(1.2, 30e6)])


@pytest.fixture(scope="module")
def browser(need):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=need("chromium"))


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a copy of a page away from its figures, offline; any error or request fails the test."""
    problems, contexts = [], []

    def visit(report, **options):
        alone = tmp_path / "alone.html"
        alone.write_bytes(report.path.read_bytes())
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", problems.append)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("request", lambda request: request.url == alone.as_uri() or problems.append(request.url))
        page.goto(alone.as_uri())
        return page

    expect.set_options(timeout=60_000)
    yield visit
    for context in contexts:
        context.close()
    assert not problems


@pytest.mark.parametrize("width", [1280, 390])
def test_the_page_opens_with_its_findings_and_fits_the_window(visit, demo, width):
    page = visit(demo, viewport={"width": width, "height": 800})
    expect(page.locator(".finding").first).to_be_in_viewport()
    expect(page.locator(".finding .headline").first).to_have_text("710 MHz")
    expect(page.locator("#panels svg")).to_have_count(4)
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True] * 10
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    for target in page.evaluate("[...document.links].map((link) => link.getAttribute('href'))"):
        assert (
            page.locator(target).count() if target.startswith("#") else (demo.path.parent / target).is_file()
        )


def test_without_scripts_the_shmoos_still_show(visit, demo):
    page = visit(demo, java_script_enabled=False)
    assert [image.is_visible() for image in page.locator("#shmoo img").all()] == [True] * 4


def test_hovering_on_a_cell_shows_its_attempts(visit, overlay):
    page = visit(overlay)
    tooltip, plot = page.locator("#tooltip"), page.locator("#panels svg")

    def hover(state):
        page.locator(f"#panels [data-state={state}]").hover(force=True)

    assert set(plot.locator("[data-state]").evaluate_all("all => all.map((x) => x.dataset.state)")) == set(
        Cell.__members__
    )
    hover("INTERMITTENT")
    expect(tooltip.locator("> *")).to_have_text(
        ["1.2 V, 40 MHz: intermittent", "pass", f"wrong · 17 wrong bits · vector 42 · {HOSTILE}"]
    )
    hover("BENCH_ERROR")
    expect(tooltip).to_contain_text("80 MHz: bench error")
    plot.press("ArrowLeft")
    expect(tooltip.locator("> *")).to_have_text(["1.2 V, 70 MHz: inferred fail", "No attempt was made here."])
    for _ in range(4):
        plot.press("ArrowLeft")
    expect(tooltip).to_contain_text("nearby, at 1.2 V and 33 MHz")
    page.select_option("#die", label="B, simulated 85 °C")
    hover("PASS")
    expect(tooltip).to_contain_text("10 MHz: pass (simulated)")
    assert page.evaluate("window.hacked") is None


def test_the_pages_yield_agrees_with_the_reports(visit, overlay):
    assert [(each["passed"], each["failed"]) for each in overlay.summary["yield"]] == [(1, 1), (0, 1)]
    page = visit(overlay)
    page.fill("#yield-freq", "30")
    expect(page.locator("#yield-result li")).to_contain_text(["50 % 1 of 2", "0 % 0 of 1"])
    page.fill("#yield-freq", "25")
    expect(page.locator("#yield-result li").first).to_contain_text("no verdict for 1")
