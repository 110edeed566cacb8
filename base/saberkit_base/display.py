"""Tables for a notebook to show. Every text is escaped."""

from collections.abc import Iterable, Sequence
from html import escape


def html_table(title: str, rows: Iterable[Sequence[object]], headings: Sequence[str] = ()) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        style = "text-align:left;overflow-wrap:anywhere"
        return f"<tr>{''.join(f'<{tag} style={style!r}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line("td", row) for row in rows)
    head = f"<thead>{line('th', headings)}</thead>" if headings else ""
    return as_text(f"<p><b>{escape(title)}</b></p><table>{head}<tbody>{body}</tbody></table>")


def as_text(html: str) -> str:
    """Keep Jupyter from typesetting what stands between two dollar signs as mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
