"""Choose the worksheet and the header among the rows of a workbook of any kind."""

import numpy as np
import pyarrow as pa

from vrbehavior.errors import Problem, quoted, refuse
from vrbehavior.io.sheets.header import (
    MAX_TITLE_ROWS,
    TITLE_ROWS,
    first_header,
    header_score,
    unfitting_names,
)
from vrbehavior.io.sheets.sheet import (
    BYTES_A_CELL,
    MAX_BYTES,
    Hints,
    Sheet,
    distinct_names,
    empty_file,
    too_large,
)

Rows = dict[int, list[str]]  # the filled rows, by their numbers

_OUR_OTHER_SHEETS = ("actions", "exclusions")


def _scores(rows: Rows, hints: Hints) -> list[tuple[int, int]]:
    return [header_score(row, hints.known) for row in list(rows.values())[:MAX_TITLE_ROWS]]


def _tables(sheets: dict[str, Rows], hints: Hints) -> list[str]:
    return [title for title, rows in sheets.items() if max(_scores(rows, hints))[0]]


def chosen_title(sheets: dict[str, Rows], file: str, hints: Hints) -> str:
    """Return "trials" if a sheet has that name, or else the one sheet that holds a table."""
    if not sheets:
        raise empty_file(file)
    tables = _tables(sheets, hints) or list(sheets)[:1]
    if len(tables) > 1 and "trials" not in tables:
        what = f"the workbook has tables on several sheets: {', '.join(map(quoted, tables))}"
        raise refuse(what, "Rename the one to read 'trials', or save each as a file", file=file)
    return "trials" if "trials" in tables else tables[0]


def header_of(rows: Rows, hints: Hints) -> tuple[int, list[str]]:
    """Return the header's row, which is 0 where the layout gives the names, and the names."""
    if hints.names:
        return 0, distinct_names(hints.names)
    scores, head = _scores(rows, hints), list(rows.values())[:MAX_TITLE_ROWS]
    place = first_header(head, scores.index(max(scores)))
    return list(rows)[place], distinct_names(head[place])


def sheet_of_rows(sheets: dict[str, Rows], file: str, hints: Hints) -> Sheet:
    """Read the table among ``sheets``, which holds those that have any rows, by their titles."""
    title = chosen_title(sheets, file, hints)
    header_row, names = header_of(sheets[title], hints)
    body = {number: row for number, row in sheets[title].items() if number > header_row}
    if hints.names and (width := max(map(len, body.values()))) != len(names):
        raise unfitting_names(names, width, file)
    # A workbook stores a repeated text once, and an empty cell not at all.
    n_characters = sum(sum(map(len, row)) for row in body.values())
    if n_characters + BYTES_A_CELL * len(body) * len(names) > MAX_BYTES:
        raise too_large(file)
    columns = {
        name: pa.chunked_array([[r[i] if i < len(r) else "" for r in body.values()]], pa.string())
        for i, name in enumerate(names)
        if name
    }
    remedy = f"Only {quoted(title)} was read. If you need another sheet, save it as a separate file"
    unread = [name for name in _tables(sheets, hints) if name not in (title, *_OUR_OTHER_SHEETS)]
    others = ", ".join(quoted(name) for name in sheets if name != title)
    passed_over = [(TITLE_ROWS, [number for number in sheets[title] if number < header_row])]
    return Sheet(
        file,
        columns,
        np.array(list(body), int),
        header_row,
        warnings=tuple(
            Problem(f"the sheet {quoted(n)} was not read", remedy, file) for n in unread
        ),
        passed_over=tuple(passed_over),
        notes=(("Worksheet", f"{quoted(title)}, and not {others}"),) if others else (),
    ).without_empty_rows()
