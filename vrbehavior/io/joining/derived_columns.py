"""Work out the columns that follow from others, and say which a file does not give."""

import unicodedata

import numpy as np
import pandas as pd

from vrbehavior._utils import angles
from vrbehavior.data import schema
from vrbehavior.data.pooling import MAX_LEVELS
from vrbehavior.errors import quoted, refuse, roll_call
from vrbehavior.io.formats.trial_table import ANSWER
from vrbehavior.io.layout.columns import EULER, QUATERNION, TRACE_KINDS, Layout, layout_lines
from vrbehavior.io.layout.findings import ROW, SIGNED, Findings, Part, counted_rows
from vrbehavior.io.sheets.sheet import plain

_DISPARITY_TOLERANCE_DEG = 1.0


def check_stated_columns(part: Part, layout: Layout, *, with_traces: bool) -> None:
    """Refuse a file that lacks a column of the layout. Trace columns count ``with_traces``."""
    optional = (
        () if with_traces else ("time", "start_time", "held", *TRACE_KINDS, *QUATERNION, *EULER)
    )
    for name, column in layout.columns.items():
        if name not in part.columns and name not in optional:
            what = f"there is no such column, which the layout gives for {name}"
            remedy = "Correct its name under [columns]"
            raise refuse(what, remedy, file=part.file, column=quoted(column))


def warn_of_similar_names(trials: pd.DataFrame, findings: Findings) -> None:
    """Warn of participants or setups that differ in punctuation, and levels in a full stop."""
    for column in trials.columns:
        is_name = column in ("participant", "setup")
        if schema.type_of(trials[column]) != "string":
            continue
        names = schema.as_text(trials[column]).dropna().unique()
        seen, pairs = dict[str, str](), []
        for name in names if is_name or len(names) <= MAX_LEVELS else ():
            bare = plain(unicodedata.normalize("NFKC", name)) if is_name else name.removesuffix(".")
            if (twin := seen.setdefault(bare, name)) != name:
                pairs.append(f"{quoted(twin)} and {quoted(name)}")
        if pairs:
            what = f"{roll_call(pairs)} count as two values of {column}"
            findings.warn(what, "If they are one, spell them alike")


def warn_of_uneven_columns(trials: pd.DataFrame, findings: Findings) -> None:
    """Warn of participants who lack a column that others have, and so drop out of results."""
    counts = trials.groupby("participant")[["is_match", "correct", "disparity_deg", "rt_s"]].count()
    for column in counts.columns[(counts > 0).any() & (counts == 0).any()]:
        names = counts.index[counts[column] == 0]
        what = f"{len(names)} of the participants, such as {quoted(names[0])}, have no {column}"
        findings.warn(what, "Check that their files name its column as the others do")


def _complete_answers(part: Part, findings: Findings) -> None:
    trials = part.trials
    is_match, response, correct = trials["is_match"], trials["response_match"], trials["correct"]
    contradicts = ((is_match == response) != correct).to_numpy(bool, na_value=False)
    what = "this contradicts the trial's condition and its response"
    remedy = "Correct one of the three, or check the layout's true and false values"
    part.reject(findings, contradicts, what, remedy, part.columns.get("correct"))
    # Programs log a time-out as incorrect, and that must not become an answer.
    answered = correct.where(trials["rt_s"].notna()) if "rt" in part.columns else correct
    trials["correct"] = correct.fillna(is_match == response)
    trials["response_match"] = response.fillna(is_match == answered)
    trials["is_match"] = is_match.fillna(response == correct)


def _complete_disparity(part: Part, findings: Findings) -> None:
    trials = part.trials
    implied = angles.fold(trials["movable_deg"] - trials["target_deg"])
    stated = trials["disparity_deg"].to_numpy()
    differs = np.abs(stated - implied) > _DISPARITY_TOLERANCE_DEG
    if "movable_shape" in trials:
        # A flipped picture, as in pairs.csv, shows the mirror image from the opposite azimuth.
        mirrored = trials["shape"].astype(schema.TEXT).str.translate(str.maketrans("lr", "rl"))
        may_be_flipped = (trials["movable_shape"] == mirrored).to_numpy(bool, na_value=False)
        unflipped = angles.fold(-trials["movable_deg"] - trials["target_deg"])
        differs &= ~(may_be_flipped & (np.abs(stated - unflipped) <= _DISPARITY_TOLERANCE_DEG))
        implied = np.where(may_be_flipped & ("movable" in trials), unflipped, implied)
    if differs.any():
        rows = counted_rows(trials[ROW].to_numpy()[differs])
        what = f"the disparity is not the angle between the two objects in {rows}"
        findings.warn(
            what, "Check which is right: residual_deg rests on the objects' angles", part.file
        )
    trials["disparity_deg"] = np.where(np.isnan(stated), implied, stated)


def with_signed_disparity(trials: pd.DataFrame) -> pd.DataFrame:
    """Keep the disparity's sign in a column of its own, if the files give any as negative."""
    name = "signed_disparity_deg"
    if SIGNED in trials and (trials[SIGNED] < 0).any():
        trials = trials.assign(**{name: trials.get(name, trials[SIGNED]).fillna(trials[SIGNED])})
    return trials.drop(columns=SIGNED, errors="ignore")


def complete(part: Part, findings: Findings) -> None:
    """Derive the third of is_match, response_match and correct, and the disparity from angles."""
    if not part.has_traces:
        part.trials["has_trace"] = False
    if not part.columns.keys() & {"rt", *ANSWER} and not part.has_traces:
        what = "no column is known to hold the response time, the answer or a rotation"
        remedy = (
            layout_lines("columns", 'rt = "..."') + ". `vrbehavior check` prints one to start from"
        )
        raise refuse(what, remedy, file=part.file, kind="layout")
    _complete_answers(part, findings)
    _complete_disparity(part, findings)
    lacking = {
        "participant": "participant" not in part.columns,
        "disparity": part.trials["disparity_deg"].isna().all(),
        "correct": part.trials["correct"].isna().all(),
        "rt": part.trials["rt_s"].isna().all(),
    }
    if names := [name for name, lacks in lacking.items() if lacks]:
        stand_in = " (the file's name serves as the participant)" if lacking["participant"] else ""
        what = f"no values were found for {', '.join(names)}{stand_in}"
        remedy = "If the files have them, name them under [columns] in a layout file"
        findings.warn(what, remedy, kind="layout")
