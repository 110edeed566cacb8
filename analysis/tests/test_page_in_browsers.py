"""The report's page in Chromium with the light theme, and in Firefox with the dark one."""

import base64
from dataclasses import replace

import browsers
import pytest
from synthetic_runs import HOSTILE

from saberkit_analysis.grids import Cell

TOOLTIP = "[...document.querySelectorAll('#tooltip:not([hidden]) > *')].map((each) => each.textContent)"


def texts(selector):
    return f"[...document.querySelectorAll('{selector}')].map((each) => each.textContent)"


def enter(name, value):
    event = "new Event('input', {bubbles: true})"
    return f"Object.assign(document.getElementById('{name}'), {{value: '{value}'}}).dispatchEvent({event})"


@pytest.fixture(scope="module", params=["chromium", "firefox-esr"])
def browser(request, need, tmp_path_factory):
    program, profile = need(request.param), tmp_path_factory.mktemp("profile")
    with (
        browsers.chromium(program)
        if request.param == "chromium"
        else browsers.firefox(program, profile) as opened
    ):
        yield opened


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a copy of a page away from its figures; any error in it fails the test."""

    def visit(report, width=1280):
        (tmp_path / "alone.html").write_bytes(report.path.read_bytes())
        browser.open(tmp_path / "alone.html", width)
        return browser

    browser.problems.clear()
    yield visit
    assert not browser.problems


@pytest.mark.parametrize("width", [1280, 390])
def test_the_page_fits_the_window_and_a_table_that_is_cut_off_says_so(visit, demo, width):
    page = visit(demo, width)
    assert page.js("document.querySelector('.finding').getBoundingClientRect().top < innerHeight")
    assert page.js(texts(".finding .headline"))[0] == "710 MHz"
    assert len(page.js(texts("#panels svg"))) == 4
    assert set(page.js("[...document.images].map((image) => image.naturalWidth > 0)")) == {True}
    assert page.js("document.documentElement.scrollWidth <= innerWidth")
    cut = page.js("[...document.querySelectorAll('.scroll')].map((x) => x.scrollWidth > x.clientWidth + 1)")
    assert any(cut) or width > 390
    page.until("[...document.querySelectorAll('.sideways')].map((x) => x.offsetHeight > 0)", cut)


def test_the_page_sent_alone_holds_every_file_that_it_links_to(visit, demo):
    page = visit(demo)
    links = dict(page.js("[...document.links].map((a) => [a.download || a.hash, a.getAttribute('href')])"))
    files = {
        path.name: path for kind in ("figures", "tables") for path in (demo.path.parent / kind).iterdir()
    }
    for name, path in files.items():
        assert base64.b64decode(links.pop(name).partition(",")[2]) == path.read_bytes()
    assert all(page.js(f"document.querySelector('{target}') !== null") for target in links.values())


def test_the_theme_follows_the_readers_choice(visit, overlay):
    page = visit(overlay)
    style = "getComputedStyle(document.querySelector('{}')).backgroundColor"
    dark = isinstance(page, browsers.Firefox)
    assert page.js(style.format("body")) == ("rgb(20, 24, 30)" if dark else "rgb(255, 255, 255)")
    assert page.js(style.format("#panels svg")) == "rgb(255, 255, 255)"


def test_without_scripts_the_shmoos_still_show(visit, demo, tmp_path):
    inert = demo.path.read_text(encoding="utf-8").replace("<script>", "<script type='text/plain'>")
    (tmp_path / "inert.html").write_text(inert, encoding="utf-8")
    page = visit(replace(demo, path=tmp_path / "inert.html"))
    assert (
        page.js("[...document.querySelectorAll('#shmoo img')].map((x) => x.checkVisibility())") == [True] * 4
    )


def test_pointing_at_a_cell_shows_its_attempts(visit, overlay):
    page = visit(overlay)
    states = page.js("[...document.querySelectorAll('[data-state]')].map((x) => x.dataset.state)")
    assert set(states) == set(Cell.__members__)
    page.hover(*page.centre("[data-state=INTERMITTENT]"))
    page.until(
        TOOLTIP, ["1.2 V, 40 MHz: intermittent", "pass", f"wrong · 17 wrong bits · vector 42 · {HOSTILE}"]
    )
    page.tap(*page.centre("[data-state=BENCH_ERROR]"))
    page.until(f"{TOOLTIP}[0]", "1.2 V, 80 MHz: bench error")
    page.press("ArrowLeft")
    page.until(TOOLTIP, ["1.2 V, 70 MHz: inferred fail", "No attempt was made here."])
    page.press("Home")
    page.until(f"{TOOLTIP}.join().includes('nearby, at 1.2 V and 33 MHz')")
    page.js(enter("die", page.js(texts("#die option")).index("B, simulated 85 °C")))
    page.hover(*page.centre("[data-state=PASS]"))
    page.until(f"{TOOLTIP}[0]", "1.2 V, 10 MHz: pass (simulated)")
    assert page.js("window.hacked") is None


def test_the_tooltip_goes_when_the_page_moves_or_is_printed(visit, overlay):
    page = visit(overlay, 390)
    for leave in (lambda: page.js("scrollBy(0, 5)"), lambda: page.press("PageDown"), page.print):
        page.until("new Promise((done) => setTimeout((y) => done(y === scrollY), 300, scrollY))")
        page.tap(*page.centre("[data-state=INTERMITTENT]"))
        page.until(f"{TOOLTIP}.length", 3)
        leave()
        page.until(TOOLTIP, [])


def test_the_keyboard_enters_at_the_edge_and_the_combined_plot_names_each_operation(visit, demo):
    page = visit(demo)
    page.js("[...document.querySelectorAll('#panels svg')].at(-2).focus()")
    page.press("Tab")
    page.until(f"/: (inferred )?pass/.test({TOOLTIP}[0])")
    assert page.js(TOOLTIP)[1].count("pass") == 3
    page.press("ArrowRight")
    page.until(f"/: (inferred )?fail/.test({TOOLTIP}[0])")


def test_after_back_the_die_on_show_is_the_one_selected(visit, overlay):
    page = visit(overlay)
    for index, section in [(1, "shmoo"), (2, "provenance")]:
        page.js(enter("die", index))
        page.js(f"document.querySelector('nav [href$={section}]').click()")
        page.until("location.hash", f"#{section}")
    page.js("history.back()")
    page.until("location.hash", "#shmoo")
    page.js("new Promise((done) => setTimeout(done, 300))")
    chosen = page.js("document.getElementById('die').selectedOptions[0].text")
    assert page.js("document.querySelector('#panels svg').ariaLabel").startswith(f"Shmoo of {chosen}:")


def test_the_pages_yield_agrees_with_the_reports(visit, overlay):
    assert [(each["passed"], each["failed"]) for each in overlay.summary["yield"]] == [(1, 1), (0, 1)]
    page = visit(overlay)
    page.js(enter("yield-freq", 30))
    assert [text.split(" pass")[0] for text in page.js(texts("#yield-result li"))] == [
        "50 % 1 of 2",
        "0 % 0 of 1",
    ]
    page.js(enter("yield-freq", 25))
    assert "no verdict for 1" in page.js(texts("#yield-result li"))[0]
