"""Signs that a participant's data should be looked at before they are believed."""

from vrbehavior.data import selection
from vrbehavior.data.bare_table import Data, as_record
from vrbehavior.data.record import contents_of
from vrbehavior.errors import check_range
from vrbehavior.quality.participants import judge_participants
from vrbehavior.quality.sessions import FAST_S
from vrbehavior.stats.display.result import Result
from vrbehavior.stats.grouping.tables import By


def quality(data: Data, *, by: By = None, fast_s: float = FAST_S) -> Result:
    """Summarise each participant's answers and sampling, and list what the quality checks find.

    Answers are judged before the rules of ``vb.exclude`` remove any, so that trimming cannot hide
    someone who guesses. What ``filter`` removed stays out. Nobody is excluded by this function.
    The page "Data quality" of the manual gives every check with its limit.

    Parameters
    ----------
    data : Study, Behavior or DataFrame
        The trials. A DataFrame has no samples, so only its answers are judged.
    by : str or list of str, default None
        Further columns by which to split each participant's row, such as ``"session"``.
    fast_s : float, default 0.3
        An answer that takes less than this many seconds counts as implausibly fast.

    Returns
    -------
    Result
        A DataFrame with a row for each ``participant`` and ``setup``, and these columns:

        - ``n_trials``, which includes the ``n_excluded`` trials that a rule removed.
        - ``accuracy``, ``median_rt_s``, ``n_time_outs``, and ``fast``, the share of fast answers.
        - ``n_traces``, the number of trials in which movement was recorded.
        - ``rate_hz``, and ``dropped_frames``, the share of the steps between samples that last
          over 1.5 times as long as usual.
        - ``n_gaps`` and ``longest_gap_s``. A gap is a step of over 0.1 s. It is a rest in a log
          that samples only movement, and lost data in any other.
        - ``is_near_chance``, ``has_fast_answers``, ``has_slow_sampling``, ``has_dropped_frames``
          and ``lacks_traces``, each True or False, and ``flags``, which names those that are True.
        - ``findings``, which gives every check that fails with what was measured, or is empty.
        - ``is_simulated``.

    Examples
    --------
    In this simulated study, the second participant gives the same answer on every trial.

    >>> import vrbehavior as vb
    >>> log = vb.synthetic.quest_log(2, 32).log
    >>> log.loc[log["subject_ID"] == "simulated-02", "response_decision"] = "Match"
    >>> vb.stats.quality(vb.read(log))["findings"].tolist()
    ['', 'accuracy near chance: 50% correct in 32 trials']
    """
    check_range("the limit for fast answers", fast_s, 0, 60, "s")
    contents = contents_of(as_record(data))
    columns = selection.column_names(contents.trials, "participant", "setup", by)
    table, _ = judge_participants(contents, columns, fast_s)
    return Result(table.assign(result_of="quality"))
