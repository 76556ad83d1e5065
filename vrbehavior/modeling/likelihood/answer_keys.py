"""The trials in which it can be known whether an agent's answer is right."""

import warnings
from dataclasses import replace

from vrbehavior.data.behavior import Behavior
from vrbehavior.data.choices import is_choice
from vrbehavior.data.record import contents_of, record_of
from vrbehavior.errors import DataWarning, counted
from vrbehavior.modeling.pictures import file_columns

HOW_TO_GIVE_THE_KEY = (
    "If they have the trial type (match or mirror) or the correct choice, name its column in a "
    'layout file: under [columns], write is_match = "NAME" or correct_choice = "NAME".'
)


def with_scorable_answers(humans: Behavior) -> Behavior:
    """Keep people's right and wrong only in the trials in which an agent's can be known too.

    A log without the correct choice shows it only where someone was right. It is copied to all
    trials with the same pictures, or else an agent would be fitted to right answers alone.
    """
    contents = contents_of(humans)
    trials = contents.trials
    key = trials.reindex(columns=["correct_choice"])["correct_choice"]
    needs_key = trials["correct"].notna() & (is_choice(trials) | trials["is_match"].isna().all())
    if not (needs_key & key.isna()).any() or not (columns := file_columns(trials)):
        return humans
    if key.notna().any():
        key = key.fillna(key.groupby([trials[x] for x in columns], dropna=False).transform("first"))
        trials = trials.assign(correct_choice=key)
    if (lacking := needs_key & key.isna()).any():
        message = (
            f"No agent's answer can be scored in {counted(int(lacking.sum()), 'trial')}, because "
            f"the logs do not say which answer was correct. {HOW_TO_GIVE_THE_KEY}"
        )
        warnings.warn(message, DataWarning, stacklevel=3)
    trials = trials.assign(correct=trials["correct"].mask(lacking))
    return record_of(Behavior, replace(contents, trials=trials))
