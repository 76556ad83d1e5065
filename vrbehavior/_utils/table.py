"""A table for people to read, made once and shown as text or as HTML.

The commands, the report and a printed result all use it. Both renderers escape every cell, so text
from a user's file stays text. It needs no library, since importing rich or Jinja would slow every
command.
"""

import html
import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    import pandas as pd

MAX_ROWS = 2000
PROSE_WIDTH = 80  # characters
MAX_WIDTH = 100  # characters, beyond which the words in cells are wrapped
TEXT = "{}"  # the format of a column of words, which is aligned to the left

Format = str | Callable[[Any], str]
Columns = Mapping[str, tuple[str, Format]]  # for each column of a frame: its header and its format

_GAP = "  "
_NARROWEST_WRAPPED = 16
_SYMBOL = (
    r"(?<= )(F|t|r)(?=(?:s|rm)?\()|(?<=[ (])(p|b|r|n|dz?|M|SD|OR)(?= (?:=|&lt;|&gt;) )"
    r"|^(F|t|p|r|b|M|N|SD|d|d[fz]\d?|Note\.)(?=$|[, ])"
)


@dataclass(frozen=True)
class Table:
    """Cells as text, where a missing value is empty, and the words that go with them."""

    title: str
    headers: list[str]
    rows: list[list[str]]
    is_text: list[bool]  # for each column
    basis: str = ""  # what the numbers rest on, and how to read them
    notes: list[str] = field(default_factory=list)  # why a result is missing or doubtful
    # Only the report uses the others.
    folded: bool = False
    sentences: list[str] = field(default_factory=list)  # a table that has some is in APA style
    methods: list[str] = field(default_factory=list)  # keys of the Methods' sentences
    # If the first column leads to the trial viewer: the setup that each row opens there.
    viewer_setups: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, title: str, frame: "pd.DataFrame", columns: Columns, **options: Any) -> Self:
        """Return the table of a frame's ``columns``, without those that it lacks or has empty."""
        shown = [name for name in columns if name in frame and frame[name].notna().any()]
        cells = [_cells(frame[name].head(MAX_ROWS), columns[name][1]) for name in shown]
        if len(frame) > MAX_ROWS:
            cut = f"This table shows only the first {MAX_ROWS:,} of its {len(frame):,} rows."
            options["notes"] = [*options.get("notes", []), cut]
        return cls(
            title,
            [columns[name][0] for name in shown],
            [list(row) for row in zip(*cells, strict=True)],
            [columns[name][1] == TEXT for name in shown],
            **options,
        )

    @property
    def width(self) -> int:
        """The number of characters that its cells need in a terminal, if none is wrapped."""
        return sum(self._widths()) + len(_GAP) * (len(self.headers) - 1)

    def _widths(self) -> list[int]:
        widths = []
        for place, header in enumerate(self.headers):
            cells = [len(_one_line(row[place])) for row in self.rows]
            widths.append(max([1, *cells, _narrowest(_one_line(header))]))
        return widths

    def _grid(self) -> list[str]:
        """Return the lines of the headers, of a rule under them, and of the rows."""
        widths, excess = self._widths(), self.width - MAX_WIDTH
        wrappable = [place for place, is_text in enumerate(self.is_text) if is_text]
        for _ in range(excess if wrappable else 0):
            widest = max(wrappable, key=widths.__getitem__)
            if widths[widest] > _NARROWEST_WRAPPED:
                widths[widest] -= 1
        lines = []
        for row in (self.headers, ["-" * width for width in widths], *self.rows):
            cells = []
            for cell, width, is_text in zip(row, widths, self.is_text, strict=True):
                parts = textwrap.wrap(_one_line(cell or ("" if is_text else "-")), width)
                cells.append(
                    [part.ljust(width) if is_text else part.rjust(width) for part in parts]
                )
            height = max(map(len, cells), default=0)
            for cell_lines, width in zip(cells, widths, strict=True):
                place = 0 if row is self.headers else height  # headers rest on the rule
                cell_lines[place:place] = [" " * width] * (height - len(cell_lines))
            lines += [_GAP.join(line).rstrip() for line in zip(*cells, strict=True)]
        return lines

    def as_text(self) -> str:
        """Return the title, the cells, the basis and the notes, for a terminal."""
        above = "\n".join(filter(None, [wrapped(self.title), *self._grid()]))
        below = "\n".join(wrapped(text) for text in (self.basis, *self.notes) if text)
        return "\n\n".join(filter(None, [above, below]))

    def as_html(self) -> str:
        """Return the title, the cells, the basis and the notes, for a notebook."""
        title = f"<p><b>{html.escape(self.title)}</b></p>" if self.title else ""
        below = [f"<p>{html.escape(text)}</p>" for text in (self.basis, *self.notes) if text]
        # The last two classes keep Jupyter from reading a user's "$a$" as mathematics.
        return (
            '<div class="vrbehavior tex2jax_ignore mathjax_ignore">'
            "<style>.vrbehavior table .text { text-align: left !important; }</style>"
            f"{title}{self.cells_as_html()}{''.join(below)}</div>"
        )

    def cells_as_html(self) -> str:
        """Return only the ``<table>``, for a page that places the words around it itself."""
        if not self.rows:
            return ""
        head = "".join(
            f'<th scope="col"{_classes(header, is_text)}>{with_italic_symbols(header)}</th>'
            for header, is_text in zip(self.headers, self.is_text, strict=True)
        )
        body = "\n".join(f"<tr>{self._row_as_html(n)}</tr>" for n in range(len(self.rows)))
        kind = "apa" if self.sentences else "dataframe"
        return (
            f'<table class="{kind}">\n<thead><tr>{head}</tr></thead>\n'
            f"<tbody>\n{body}\n</tbody></table>"
        )

    def _row_as_html(self, number: int) -> str:
        row, cells = self.rows[number], list[str]()
        for cell, is_text in zip(row, self.is_text, strict=True):
            content = html.escape(cell)
            if self.viewer_setups and not cells:
                link = f'href="#viewer" data-setup="{html.escape(self.viewer_setups[number])}"'
                content = f'<a class="participant" {link}>{content}</a>'
            elif len(row) > 8 and " [" in cell and not is_text:  # in print it may take two lines
                value, _, ends = content.partition(" ")
                content = f'<span class="interval">{value} <span>{ends}</span></span>'
            cells.append(f"<td{_classes(cell, is_text)}>{content}</td>")
        return "".join(cells)


def intervals(frame: "pd.DataFrame", form: str) -> list[Any]:
    """Return each row's "[0.90, 1.50]" from ``ci_low`` and ``ci_high``, or None if it has none."""
    ends = zip(_cells(frame["ci_low"], form), _cells(frame["ci_high"], form), strict=True)
    return [f"[{low}, {high}]" if low and high else None for low, high in ends]


def with_interval(
    frame: "pd.DataFrame", form: str = "{:.2f}", estimate: str = "estimate"
) -> list[Any]:
    """Return each row's ``estimate`` as "1.20 [0.90, 1.50]", or None if it has none."""
    form = re.sub(r"\{:z?", "{:z", form)  # never "-0.00"
    pairs = zip(_cells(frame[estimate], form), intervals(frame, form), strict=True)
    return [f"{value} {ends or ''}".strip() if value else None for value, ends in pairs]


def numbered(notes: "pd.Series[str]") -> tuple["pd.Series[str]", list[str]]:
    """Return each row's mark, such as "[1]", and each distinct note after its mark."""
    marks = {note: f"[{n}]" for n, note in enumerate(filter(None, notes.dropna().unique()), 1)}
    return notes.map(marks), [f"{mark} {note}" for note, mark in marks.items()]


def printable(text: str) -> str:
    """Escape control characters, so that text from a file cannot steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def wrapped(text: str) -> str:
    """Return prose in lines that fit a terminal."""
    return textwrap.fill(
        printable(text), PROSE_WIDTH, break_long_words=False, break_on_hyphens=False
    )


def with_italic_symbols(text: str) -> str:
    """Return the text as HTML, with its statistical symbols in italics."""
    marked = re.sub(_SYMBOL, r"<i>\g<0></i>", html.escape(text)).replace("ηp²", "η<sub>p</sub>²")
    return re.sub(r"(?<=<i>r</i>)(s|rm)", r"<sub>\1</sub>", marked)


def _cells(values: "pd.Series[Any]", form: Format) -> list[str]:
    write = form if callable(form) else form.format
    pairs = zip(values, values.isna(), strict=True)
    return ["" if is_missing else write(value) for value, is_missing in pairs]


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def _narrowest(header: str) -> int:
    """Return the least width in which a header fits on two lines."""
    spaces = [place for place, character in enumerate(header) if character == " "]
    return min([len(header), *(max(place, len(header) - place - 1) for place in spaces)])


def _classes(cell: str, is_text: bool) -> str:
    """Return a cell's classes: a short text stays on one line, and a long word may be broken."""
    if not is_text:
        return ""
    if len(cell) <= 12:
        return ' class="text whole"'
    return ' class="text breaks"' if re.search(r"\S{14}", cell) else ' class="text"'
