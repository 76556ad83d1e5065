"""The measures that no single trial has: the scores of a participant's trials in one condition.

To add one, add a line to ``SCORES`` and its formula to ``stats/grouping/scores.py``.
"""

from dataclasses import dataclass
from math import inf
from typing import Literal

SLOPE = "slope_ms_per_deg"
MEDIAN_SLOPE, LOG_SLOPE = "median_slope_ms_per_deg", "log_rt_slope_per_deg"
EX_GAUSSIAN = ("exgauss_mu_s", "exgauss_sigma_s", "exgauss_tau_s")
EZ_DIFFUSION = ("drift", "boundary", "non_decision_s")


@dataclass(frozen=True)
class Basis:
    """The trials that some scores are made from.

    ``sources`` are their measures, and ``needs`` says in words what one estimate takes. ``fewest``
    is its least number of trials: of each type for detection, and correct ones for a trade-off.
    """

    kind: Literal["line", "times", "detection", "trade-off"]
    sources: tuple[str, ...]
    needs: str
    fewest: int = 1

    @property
    def counts_errors(self) -> bool:
        """Whether wrong answers are part of the score, so that it needs all trials."""
        return "correct" in self.sources


@dataclass(frozen=True)
class Score:
    """What a score is called and made from. No value can lie outside ``limits``."""

    words: str
    unit: str
    basis: Basis
    limits: tuple[float, float] = (-inf, inf)


_TWO_DISPARITIES = "response times at two or more disparities"
_LINE = Basis("line", ("rt_s", "disparity_deg"), _TWO_DISPARITIES)
_LOG_LINE = Basis("line", ("log_rt", "disparity_deg"), _TWO_DISPARITIES)
_TIMES = Basis("times", ("rt_s",), "a response time")
_FIT = Basis("times", ("rt_s",), "at least 40 response times that vary", 40)
_DETECTION = Basis(
    "detection", ("correct", "is_match"), "answers to at least 4 match and 4 mirror trials", 4
)
_EFFICIENCY = Basis("trade-off", ("correct", "rt_s"), "the times of at least 3 correct answers", 3)
_DIFFUSION = Basis(
    "trade-off",
    ("correct", "rt_s"),
    "at least 10 correct answers whose times vary, and an accuracy other than 50%",
    10,
)

SCORES = {
    SLOPE: Score("rotation slope", "ms/°", _LINE),
    MEDIAN_SLOPE: Score("rotation slope of the median times", "ms/°", _LINE),
    LOG_SLOPE: Score("rotation slope of the log times", "per degree", _LOG_LINE),
    "intercept_s": Score("intercept of the response time", "s", _LINE),
    "median_rt_s": Score("median response time", "s", _TIMES, (0, inf)),
    "exgauss_mu_s": Score("ex-Gaussian μ", "s", _FIT, (0, inf)),
    "exgauss_sigma_s": Score("ex-Gaussian \N{GREEK SMALL LETTER SIGMA}", "s", _FIT, (0, inf)),
    "exgauss_tau_s": Score("ex-Gaussian τ", "s", _FIT, (0, inf)),
    "d_prime": Score("sensitivity d\N{PRIME}", "", _DETECTION),
    "criterion": Score("response criterion", "", _DETECTION),
    "inverse_efficiency_s": Score("inverse efficiency", "s", _EFFICIENCY, (0, inf)),
    "drift": Score("drift rate", "", _DIFFUSION),
    "boundary": Score("boundary separation", "", _DIFFUSION, (0, inf)),
    "non_decision_s": Score("non-decision time", "s", _DIFFUSION, (0, inf)),
}
# The scores that are fitted across disparities, and so have no value at any one of them.
OF_A_LINE = tuple(name for name, score in SCORES.items() if score.basis.kind == "line")
# The measure that stands for another, when times are summarised otherwise than by their mean.
SUMMARIES = {
    "mean": {},
    "median": {"rt_s": "median_rt_s", SLOPE: MEDIAN_SLOPE},
    "log": {"rt_s": "log_rt", SLOPE: LOG_SLOPE},
}


def needs_of(dv: str) -> str:
    """Return the sentences that say why a participant can lack a score."""
    score = SCORES[dv]
    text = f"A participant's {score.words} in a condition needs {score.basis.needs}."
    if dv == "non_decision_s":
        text += " A negative one, which EZ-diffusion can give on slow tasks, is no estimate."
    return text
