"""Tell the logs among a folder's text files from its notes, summaries and other formats."""

from pathlib import Path

import pyarrow as pa

from vrbehavior.errors import InputError, Problem
from vrbehavior.io.layout.columns import TRACE_KINDS, USUAL_NAMES, Layout
from vrbehavior.io.layout.fields import FALSE_WORDS, TRUE_WORDS
from vrbehavior.io.sheets import cells
from vrbehavior.io.sheets.sheet import Sheet, plain

_OF_A_TRIAL = ("trial", "disparity", "target", "is_match", "correct", "response_match", "time")
_ROWS_TO_JUDGE_BY = 1000


def _filled_cells(sheet: Sheet, layout: Layout, name: str) -> list[str]:
    """Return the first filled cells of every column that could hold a field, in lower case."""
    names = USUAL_NAMES.get(name, frozenset()) | {plain(layout.columns.get(name, name))}
    heads = (t[:_ROWS_TO_JUDGE_BY] for column, t in sheet.columns.items() if plain(column) in names)
    filled = (head.filter(pa.array(~cells.is_missing(head))) for head in heads)
    return [cell.strip("[ ]").lower() for head in filled for cell in head.to_pylist()]


def _holds_trials(sheet: Sheet, layout: Layout) -> bool:
    """Whether a sheet has numbers for response times or frames, or true and false for answers."""

    def words(name: str) -> list[str]:
        return _filled_cells(sheet, layout, name)

    timed = words("rt") + words("latency")
    timed += words("time") if any(map(words, TRACE_KINDS)) else []
    answers = {*words("correct"), *words("response_match")}
    values = cells.numbers(pa.array(sorted(answers), pa.string()), ",").values
    people = words("participant")
    has_a_row_a_person = len(set(people)) == len(people) > 1
    has_shares = ((values > 0) & (values < 1)).any()
    if has_a_row_a_person and (has_shares or not any(map(words, _OF_A_TRIAL))):
        return False  # a summary
    has_answers = bool(answers & (TRUE_WORDS | FALSE_WORDS))
    return len(sheet.columns) > 1 and (has_answers or any(word[:1].isdigit() for word in timed))


def why_no_log(path: Path, layout: Layout) -> Problem | None:
    """Return the warning that lists a file as passed over, or None for a log.

    Its kind is ``"notes"`` unless the file is a table or a log in another format.
    """
    why, kind = "it has no column with the times or answers of single trials", "notes"
    try:
        sheet = layout.opener().sheet(path)
        fits = len(sheet.rows) > len(sheet.damaged)
        if fits and _holds_trials(sheet, layout):
            return None
        if not fits and sheet.damaged and len(sheet.columns) > 2:
            why = "its rows do not fit its header"
        kind = "" if fits and len(sheet.columns) > 2 else kind
    except InputError as error:
        problem = error.problems[0]
        if problem.kind == "too_large":
            raise
        why, kind = problem.what, "" if problem.kind == "other_format" else kind
    remedy = (
        "If it is a log, give the path of this file itself, and vrbehavior will say what it lacks"
    )
    return Problem(f"this file was passed over: {why}", remedy, str(path), kind=kind, cause=why)
