"""Figures as a paper needs them: its width and style, real text, and labels that cover nothing."""

import io
import random
from itertools import combinations

import numpy as np
import pytest
from matplotlib.transforms import Bbox
from synthetic_runs import leakage_rows, line, power_rows, shmoo_step, write_run

from saberkit_analysis import draw_figures, figures, load_run, write_report
from saberkit_base.errors import InputError
from saberkit_base.record import Basis

VOLTAGES = [round(0.65 + 0.05 * step, 2) for step in range(12)]


def saved(figure, kind):
    stream = io.BytesIO()
    figure.savefig(stream, format=kind)
    return stream.getvalue()


def legend_of(figure):
    return [text.get_text() for text in figure.legends[0].texts]


def covered(figure):
    """Each label that covers a marker or a label, or leaves the figure; and how many labels there are."""
    figure.canvas.draw()
    labels = [text for axes in figure.axes for text in axes.texts if text.get_visible()]
    boxes = {text: text.get_window_extent() for text in labels}
    markers = [
        Bbox([point - radius, point + radius])
        for axes in figure.axes
        for series in axes.lines
        if series.get_marker() not in ("None", "none")
        for radius in [series.get_markersize() / 2 * figure.dpi / 72]
        for point in series.get_transform().transform(series.get_xydata())
    ]
    faults = [one.get_text() for one, other in combinations(labels, 2) if boxes[one].overlaps(boxes[other])]
    for text, box in boxes.items():
        if box.count_overlaps(markers) or figure.bbox.count_contains(box.corners()) < 4:
            faults.append(text.get_text())
    return faults, len(labels)


@pytest.mark.parametrize("seed", range(3))
def test_no_label_covers_a_marker_or_a_label_in_a_crowd(seed):
    dice = random.Random(seed)
    points = [(10 ** dice.gauss(0, 0.5), dice.gauss(0, 1)) for _ in range(30)]
    with figures.journal_style():
        figure, (axes,) = figures.new_figure()
        figures.draw_points(
            axes, *np.transpose(points), None, figures.series_style(0) | {"linestyle": "none"}
        )
        axes.set_xscale("log")
        for index, point in enumerate(points):
            figures.label_point(axes, f"die {index}", *point)
        figures.finish(figure, "crowd", "", "", [Basis.SILICON], {"Dies": axes.lines[0]})
    faults, labels = covered(figure)
    assert (faults, labels >= 20) == ([], True)


@pytest.mark.parametrize("width_in", [2.5, 7.0])
def test_the_reports_own_labels_cover_nothing(tmp_path, width_in):
    grid = [(vdd_v, freq_hz) for vdd_v in VOLTAGES for freq_hz in (1e7, 4e7, vdd_v * 4e8)]
    write_run(tmp_path, [*power_rows("die1", grid), *leakage_rows(60)], simulated=False)
    drawn = draw_figures(tmp_path, width_in=width_in)
    found = {
        name: covered(drawn[name]) for name in ("power", "energy", "leakage", "comparison", "operations")
    }
    assert {name: faults for name, (faults, _) in found.items() if faults} == {}
    assert min(labels for _, labels in found.values()) >= 2
    for figure in drawn.values():
        corners = figure.axes[-1].xaxis.label.get_window_extent().corners()
        assert figure.bbox.count_contains(corners) == 4
    assert {figure.get_figwidth() for figure in drawn.values()} == {width_in}


def test_a_line_joins_like_with_like(tmp_path):
    points = [*((vdd_v, 1e7) for vdd_v in VOLTAGES), (1.2, 715e6)]
    run = load_run(write_run(tmp_path, power_rows("A", points, static_a=1e-3)))
    figure = draw_figures([run])["energy"]
    (joined,) = (each for each in figure.axes[0].lines if each.get_linestyle() != "None")
    assert list(joined.get_xdata()) == VOLTAGES
    assert (np.diff(joined.get_ydata()) > 0).all()
    assert legend_of(figure) == ["Encaps at 10 MHz", "Encaps at 715 MHz"]


def test_energy_at_one_voltage_is_drawn_against_the_clock(tmp_path):
    (axes,) = draw_figures(write_run(tmp_path, power_rows("A", [(1.2, 1e7), (1.2, 1e8)])))["energy"].axes
    assert (axes.get_xlabel(), list(axes.lines[0].get_xdata())) == (
        "Clock frequency, as set (MHz)",
        [1e7, 1e8],
    )


def test_a_paper_is_drawn_only_near_the_data_and_never_beside_a_simulated_energy(tmp_path):
    def drawn(name, point, simulated=False, **options):
        found = draw_figures(
            write_run(tmp_path / name, power_rows("A", [point]), simulated=simulated), **options
        )
        return {name for name, figure in found.items() if "Imran 2022" in " ".join(legend_of(figure))}

    assert drawn("near", (1.2, 715e6)) == {"power", "comparison"}
    assert drawn("far", (0.9, 1e6)) == {"comparison"}
    assert drawn("simulated", (1.2, 715e6), simulated=True) == {"power"}
    assert drawn("none", (1.2, 715e6), papers=False) == set()


def test_a_style_changes_the_look_but_not_the_stamp_or_the_fonts(tmp_path):
    style = tmp_path / "journal.mplstyle"
    settings = [
        "font.family: sans-serif",
        "font.size: 7",
        "axes.prop_cycle: cycler('color', ['123456'])",
        "text.color: white",
        "axes.titlesize: 1",
        "svg.fonttype: path",
        "pdf.fonttype: 3",
        "text.usetex: True",
        "savefig.bbox: tight",
    ]
    style.write_text("\r\n".join(settings), encoding="utf-8-sig")
    run = write_run(tmp_path / "run", line("P F", chip="芯片"))
    figure = draw_figures(run, titles=False, style=style, width_in=89 / 25.4)["fmax"]
    svg, pdf = saved(figure, "svg").decode(), saved(figure, "pdf")
    assert ["#123456" in svg, "DejaVu Sans" in svg, "Fmax of" in svg, 'width="252.28' in svg] == [
        True,
        True,
        False,
        True,
    ]
    assert [">Core supply (V)</text>" in svg, b"/FontFile2" in pdf, b"/Type3" in pdf] == [True, True, False]
    (stamp,) = figure.axes[0].texts
    assert (stamp.get_text(), stamp.get_fontsize(), stamp.get_color()) == ("SIMULATED", 8, "#a33a00")
    assert covered(figure) == ([], 1)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("font.size: huge-ish", {}, "font.size"),
        ("# nothing", {}, "sets nothing"),
        ("figure.figsize: 900, 2", {}, "2 to 20 inches"),
        ("figure.figsize: 3, 900", {}, "high"),
        ("font.size: 8", {"width_in": 89}, "as in 89mm"),
    ],
)
def test_a_bad_style_or_width_is_refused_and_writes_nothing(tmp_path, text, options, cause):
    (tmp_path / "bad.mplstyle").write_text(text)
    with pytest.raises(InputError, match=cause):
        write_report(write_run(tmp_path / "run", line("P F")), style=tmp_path / "bad.mplstyle", **options)
    assert not (tmp_path / "run/figures").exists()


def test_the_combined_shmoo_has_one_colour_for_each_verdict(tmp_path):
    rows = [*line("P . P FF . . . ."), *line("P . . . . P FF .", op="encaps")]
    step = shmoo_step("edge", [1.2], [1e7 * step for step in range(1, 9)])
    figure = draw_figures(write_run(tmp_path, rows, [step]))["shmoo-combined"]
    figure.canvas.draw()
    pixels = np.asarray(figure.canvas.buffer_rgba())[::-1]
    centres = figure.axes[0].transData.transform([(freq_hz, 1.2) for freq_hz in step["freq_hz"]]).astype(int)
    colours = [tuple(pixels[y, x]) for x, y in centres]
    assert colours == [colours[0]] * 3 + [colours[-1]] * 5 != [colours[0]] * 8
