"""Statistics on a ``Behavior`` (or, for response times and accuracy, a ``Study``).

Each function returns a tidy table, with a row for each setup and each value of the columns in
``by``. Every row has an ``estimate`` of its ``measure`` with a 95% interval, and states its
``n_participants``, ``n_trials``, ``filter``, ``weighting`` and what was ``excluded`` before. A
result that the data cannot give is missing, and ``note`` says why. ``apa`` words any of them.
"""

from vrbehavior.stats.consistency.agreement import cohort_agreement, session_agreement
from vrbehavior.stats.consistency.reliability import reliability
from vrbehavior.stats.consistency.sensitivity import sensitivity
from vrbehavior.stats.descriptives.quality import quality
from vrbehavior.stats.descriptives.slopes import participant_slopes, rotation_slope
from vrbehavior.stats.descriptives.summaries import (
    accuracy,
    action_counts,
    amplitudes,
    count_distribution,
    means,
    phases,
    residuals,
    response_times,
    strategies,
)
from vrbehavior.stats.descriptives.wide import wide
from vrbehavior.stats.inference.anova import anova
from vrbehavior.stats.inference.contrasts import contrast
from vrbehavior.stats.inference.correlation import correlation
from vrbehavior.stats.inference.paper_claims import quadrant_test, rt_action_correlation
from vrbehavior.stats.inference.power import power
from vrbehavior.stats.regression import binomial_model, count_model, mixed_model
from vrbehavior.stats.sentences import apa

__all__ = [
    "accuracy",
    "action_counts",
    "amplitudes",
    "anova",
    "apa",
    "binomial_model",
    "cohort_agreement",
    "contrast",
    "correlation",
    "count_distribution",
    "count_model",
    "means",
    "mixed_model",
    "participant_slopes",
    "phases",
    "power",
    "quadrant_test",
    "quality",
    "reliability",
    "residuals",
    "response_times",
    "rotation_slope",
    "rt_action_correlation",
    "sensitivity",
    "session_agreement",
    "strategies",
    "wide",
]
