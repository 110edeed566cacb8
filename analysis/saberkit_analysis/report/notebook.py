"""A run as a notebook shows it: the start of each section of its report."""

import base64
from html import escape

from saberkit_analysis.figures.style import journal_style
from saberkit_analysis.report.digest import digest_study, open_study
from saberkit_analysis.report.sections import build_sections
from saberkit_analysis.run import Run
from saberkit_base.display import as_text, html_table

_MOST_PLOTS = 2
_MOST_ROWS = 12


def run_html(run: Run) -> str:
    study = open_study(run)
    found, _ = digest_study(study)
    parts = [html_table(repr(run)[1:-1], ([line] for line in (*found.findings, *found.cautions)))]
    with journal_style():
        for section in build_sections(study):
            for plot in section.plots[:_MOST_PLOTS]:
                source = "data:image/png;base64," + base64.b64encode(plot.files["png"]).decode()
                parts.append(f'<img width="420" alt="{escape(plot.title)}" src="{source}">')
                parts.append(f"<p>{escape(plot.caption)}</p>")
            for table in section.tables:
                rows = table.rows
                title = table.title + f": the first {_MOST_ROWS} of {len(rows):,} rows" * (
                    len(rows) > _MOST_ROWS
                )
                parts.append(html_table(title, rows[:_MOST_ROWS], [each.heading for each in table.columns]))
                parts.append(f"<p>{escape(table.note)}</p>")
    return as_text("".join(parts))
