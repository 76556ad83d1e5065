"""What a row says in the tables of time courses, cluster tests, main sequences and aiming."""

from vrbehavior.data.time_courses import ALIGNMENTS, QUANTITIES
from vrbehavior.errors import counted
from vrbehavior.stats.grouping.tables import Row
from vrbehavior.stats.sentences import phrases
from vrbehavior.stats.sentences.phrases import has, joined, on_trials, test_statistics

_AIMING = {
    "gain": ("gain", ""),
    "constant_error_deg": ("constant error", "°"),
    "variable_error_deg": ("variable error", "°"),
}
_LAWS = {"peak_speed_deg_s": "peak speed", "duration_s": "duration"}


def sought(row: Row) -> str:
    """Return what a row of one of these tables is to give, or nothing for any other."""
    if row["result_of"] == "aiming":
        return f"the first action's {_AIMING.get(row['measure'], ('aim',))[0]}"
    if row["result_of"] == "main_sequence":
        return f"the main sequence of {_LAWS.get(row['dv'], 'the actions')}"
    if row["result_of"] not in ("time_course", "cluster_test"):
        return ""
    course = f"the time course of the {QUANTITIES[row['dv']].words}"
    if row["result_of"] == "time_course" or not has(row, "contrast"):
        return course
    return f"the contrast {phrases.comparison(row, 'contrast')} in {course}"


def _n(row: Row) -> str:
    return "" if "participant" in row else f"n = {row['n_participants']:,.0f}"


def of_time_course(row: Row) -> str:
    """Return the mean at one time."""
    (words, unit, _), alignment = QUANTITIES[row["dv"]], ALIGNMENTS[row["align"]]
    time = row[alignment.time]
    when = f"{abs(time):.2f} s {'before' if time < 0 else 'after'} {alignment.words}"
    if alignment.is_stretched:
        when = f"{time:.0%} of the way through {alignment.words}"
    mean = phrases.estimate_with_interval(row, unit, "sd_participants")
    return joined(on_trials(row), f"the {words} {when} was M = {mean}", _n(row))


def _stretch(row: Row, first: str, last: str) -> str:
    alignment = ALIGNMENTS[row["align"]]
    low, high = row[alignment.name_of(first)], row[alignment.name_of(last)]
    return f"{low:.0%} to {high:.0%}" if alignment.is_stretched else f"{low:z.2f} to {high:z.2f} s"


def of_cluster(row: Row) -> str:
    """Return whether the curves differ. A cluster's times describe it, and are no finding."""
    alignment, permutations = ALIGNMENTS[row["align"]], int(row["n_permutations"])
    tested = _stretch(row, "tested_from", "tested_to")
    how = (
        f"a cluster-based permutation test ({tested} {'of' if alignment.is_stretched else 'from'} "
        f"{alignment.words}, {counted(permutations, 'permutation')}, {_n(row)})"
    )
    if not has(row, "cluster"):
        text = f"{sought(row)} was not significant in {how}, which found no cluster"
    else:
        cluster = (
            f"summed t = {row['cluster_mass']:z.2f}, {phrases.p_values(row)}; the cluster spanned "
            f"about {_stretch(row, 'start', 'end')}, which does not establish when curves differ"
        )
        verdict = phrases.verdict(row)
        text = f"{sought(row)} was {verdict} in {how}, {cluster}"
        if row["cluster"] > 1:
            text = f"for {sought(row)}, a smaller cluster was {verdict} in {how}, {cluster}"
    if row["least_p"] >= phrases.ALPHA:
        text += "; with so few participants the test could not have been significant"
    if row["durations_differ"]:
        text += f"; {alignment.words} also differed in duration, which may be the whole difference"
    return text


def of_main_sequence(row: Row) -> str:
    """Return an exponent, and how often a stick was at its top speed."""
    exponent = phrases.estimate_with_interval(row, "", "sd_participants")
    claim = f"the exponent of an action's {_LAWS[row['dv']]} on its amplitude was M = {exponent}"
    text = joined(on_trials(row), claim, test_statistics(row), _n(row))
    if share := row["share_at_ceiling"]:
        text += f"; the stick was at its top speed in {share:.0%} of the actions"
    return text


def of_aiming(row: Row) -> str:
    """Return the gain or an error, and how many actions went the other way."""
    mean = phrases.estimate_with_interval(row, _AIMING[row["measure"]][1], "sd_participants")
    text = joined(on_trials(row), f"{sought(row)} was M = {mean}", test_statistics(row), _n(row))
    if share := row["share_other_way"]:
        text += f"; this includes the {share:.0%} of first actions that went the other way round"
    return text
