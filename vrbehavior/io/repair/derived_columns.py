"""Work out the columns that follow from others, and say which a file does not give."""

import numpy as np

from vrbehavior._utils import angles
from vrbehavior._utils.arrays import Flags
from vrbehavior.data import choices, schema, unknown
from vrbehavior.errors import quoted, refuse
from vrbehavior.io.formats import row_kinds
from vrbehavior.io.formats.quest import respelled
from vrbehavior.io.formats.trial_table import ANSWER
from vrbehavior.io.layout.columns import (
    EULER,
    QUATERNION,
    TRACE_KINDS,
    Layout,
    in_words,
    layout_lines,
    toml_text,
)
from vrbehavior.io.layout.findings import BOOKKEEPING, Findings, Part
from vrbehavior.io.layout.starter import hints_for

_DISPARITY_TOLERANCE_DEG = 1.0
_OF_TRACES = ("time", "start_time", "held", *TRACE_KINDS, *QUATERNION, *EULER)


def check_stated_columns(part: Part, layout: Layout, *, with_traces: bool) -> None:
    """Refuse a file that lacks a column of the layout. Trace columns count ``with_traces``."""
    found = {*part.columns, *choices.picture_columns(part.trials.columns)}
    for name, column in layout.columns.items():
        if name not in found and (with_traces or name not in _OF_TRACES):
            what = (
                f"there is no such column, though the layout file names it as the {in_words(name)}"
            )
            remedy = "Correct its name under [columns] in the layout file"
            raise refuse(what, remedy, file=part.file, column=quoted(column))


def _complete_answers(part: Part, findings: Findings) -> None:
    trials = part.trials
    is_match, response, correct = trials["is_match"], trials["response_match"], trials["correct"]
    contradicts = ((is_match == response) != correct).to_numpy(bool, na_value=False)
    what = (
        "this score (correct or incorrect) contradicts the trial's type (match or mirror) and "
        "the answer given"
    )
    remedy = (
        "Correct one of those three cells, or swap [true_values] and [false_values] in the "
        "layout file if they are the wrong way round"
    )
    part.reject(findings, contradicts, what, remedy, part.columns.get("correct"))
    # Programs log a time-out as incorrect, and that must not become an answer.
    answered = correct.where(trials["rt_s"].notna()) if "rt" in part.columns else correct
    trials["correct"] = correct.fillna(is_match == response)
    trials["response_match"] = response.fillna(is_match == answered)
    trials["is_match"] = is_match.fillna(response == correct)


def note_disagreement(part: Part, differs: Flags, findings: Findings) -> None:
    """Deal with trials whose logged disparity is not the one that their orientations imply."""
    trials = part.trials
    unknown.mark(trials, differs & trials["has_trace"].to_numpy(bool), unknown.DISAGREES)
    if (differs := differs & ~trials["has_trace"].to_numpy(bool)).any():
        what = (
            f"in {part.rows(differs)}, the logged disparity disagrees with the difference between "
            "the two objects' logged angles"
        )
        findings.warn(what, "Results by disparity use the logged disparity", part.file)


def _complete_disparity(part: Part, findings: Findings) -> None:
    trials = part.trials
    implied = angles.fold(trials["movable_deg"] - trials["target_deg"])
    stated = trials["disparity_deg"].to_numpy()
    differs = np.abs(stated - implied) > _DISPARITY_TOLERANCE_DEG
    if "movable_shape" in trials:
        # A flipped picture, as in pairs.csv, shows the mirror image from the opposite azimuth.
        mirrored = respelled(trials["shape"], "lr", "rl")
        may_be_flipped = (trials["movable_shape"] == mirrored).to_numpy(bool, na_value=False)
        unflipped = angles.fold(-trials["movable_deg"] - trials["target_deg"])
        differs &= ~(may_be_flipped & (np.abs(stated - unflipped) <= _DISPARITY_TOLERANCE_DEG))
        implied = np.where(may_be_flipped & ("movable" in trials), unflipped, implied)
    note_disagreement(part, differs, findings)
    trials["disparity_deg"] = np.where(np.isnan(stated), implied, stated)


def complete(part: Part, findings: Findings) -> None:
    """Derive the third of is_match, response_match and correct, and the disparity from angles."""
    if not part.has_traces:
        part.trials["has_trace"] = False
    if not part.columns.keys() & {"rt", *ANSWER} and not part.has_traces:
        what = "no column is known to hold the response time, the answer or a rotation"
        remedy = layout_lines(
            "columns", 'rt = "..." with the name of your column of response times'
        )
        remedy += ". `vrbehavior check` prints a layout file to start from"
        raise refuse(what, remedy, file=part.file, kind="layout")
    row_kinds.refuse_unnamed_people(part)
    _complete_answers(part, findings)
    _complete_disparity(part, findings)
    _warn_of_lacking_fields(part, findings)


def _warn_of_lacking_fields(part: Part, findings: Findings) -> None:
    is_answered = not part.has_time_outs or part.trials["rt_s"].notna().any()
    lacking = {
        "participant": "participant" not in part.columns,
        "disparity": part.trials["disparity_deg"].isna().all(),
        "correct": part.trials["correct"].isna().all() and is_answered,
        "rt": part.trials["rt_s"].isna().all() and is_answered,
    }
    ours = {*schema.names("trials", ("always", "analysed")), *BOOKKEEPING}
    unused = [column for column in part.trials if column not in ours]
    hints = {name: hints_for(name, map(str, unused)) for name in ("participant", "disparity", "rt")}
    if choices.is_of_items(part.trials):
        lacking |= {name: lacking[name] and bool(hints[name]) for name in ("disparity", "rt")}
    if names := [name for name, lacks in lacking.items() if lacks]:
        fields = ", ".join(
            name if name == in_words(name) else f"{name} (the {in_words(name)})" for name in names
        )
        what = f"no column with values was found for these fields: {fields}"
        if lacking["participant"]:
            what += ". Each file's name is therefore used as the participant's name"
        lines = [f"{name} = {toml_text(hints[name][0])}" for name in names if hints.get(name)]
        remedy = (
            "If the files have such columns, name them under [columns] in a layout file (--layout)"
            + (f", perhaps as {' and '.join(lines)}" if lines else "")
            + ". Otherwise, results that need them cannot be given"
        )
        findings.warn(what, remedy, kind="layout")
