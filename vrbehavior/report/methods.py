"""A Methods paragraph that states what was done to this study."""

import platform
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any

from vrbehavior import __version__
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import contents_of
from vrbehavior.errors import counted
from vrbehavior.stats.tables import choose, excluded_text

REFERENCES = (
    "Bakdash, J. Z., & Marusich, L. R. (2017). Repeated measures correlation. "
    "Frontiers in Psychology, 8, 456.",
    "Khazoum, R., Fernandes, D., Krylov, A., Li, Q., & Deny, S. (2025). A deep learning model of "
    "mental rotation informed by interactive VR experiments.",
    "Morey, R. D. (2008). Confidence intervals from normalized data: A correction to Cousineau "
    "(2005). Tutorials in Quantitative Methods for Psychology, 4(2), 61-64.",
    "Seabold, S., & Perktold, J. (2010). statsmodels: Econometric and statistical modeling with "
    "Python. Proceedings of the 9th Python in Science Conference.",
    "Vallat, R. (2018). Pingouin: statistics in Python. "
    "Journal of Open Source Software, 3(31), 1026.",
)
_DEFINITIONS = {
    "hysteresis": (
        "An action was a movement in one direction faster than {edge_threshold_deg_s:g}°/s that "
        "somewhere exceeded {threshold_deg_s:g}°/s (adapted from Khazoum et al., 2025)."
    ),
    "crossing": (
        "An action was a movement in one direction faster than {threshold_deg_s:g}°/s "
        "(Khazoum et al., 2025)."
    ),
    "hand": (
        "An action was a movement without a reversal, faster than {edge_threshold_deg_s:g}°/s, "
        "that somewhere exceeded {threshold_deg_s:g}°/s."
    ),
    "published": (
        "As in the released data of Khazoum et al. (2025), the angle was folded to 0-180°, and an "
        "action was a movement faster than {edge_threshold_deg_s:g}°/s that held a peak of at "
        "least {threshold_deg_s:g}°/s, peaks being at least 0.3 s apart."
    ),
}
_OPTIONS = {
    "low_pass_hz": "The velocity was first low-pass filtered at {:g} Hz (second-order Butterworth, "
    "forwards and backwards).",
    "smooth_s": "The angle was first smoothed with a moving average over {:g} s.",
    "min_gap_s": "Actions in the same direction less than {:g} s apart were merged.",
    "min_amplitude_deg": "Actions smaller than {:g}° were dropped.",
}


def overview(behavior: Behavior) -> str:
    """The size of the study."""
    trials = behavior.trials
    people = trials["participant"].nunique()
    kind = "simulated " * contents_of(behavior).is_simulated
    return f"{counted(len(trials), 'trial')} of {counted(people, kind + 'participant')}"


def _detection(detector: Mapping[str, Any]) -> list[str]:
    return [
        f"The object's angle was resampled at {detector['rate_hz']:g} Hz by linear interpolation, "
        "and differenced to give its velocity.",
        _DEFINITIONS[detector["method"]].format(**detector),
        *(text.format(detector[name]) for name, text in _OPTIONS.items() if detector.get(name)),
        "On trials with an action, response time was split into planning (until the first action), "
        "action (until the end of the last) and decision (the rest).",
    ]


def _exclusions(behavior: Behavior) -> list[str]:
    exclusions = behavior.exclusions
    reasons = set(exclusions["reason"])
    idle = [rule for rule in behavior.settings.get("exclusion_rules", []) if rule not in reasons]
    gone = set(exclusions["participant"].dropna()) - set(behavior.trials["participant"])
    sentences = [
        f"We excluded {excluded_text(exclusions)}." if reasons else "No trial was excluded."
    ]
    if gone:
        sentences.append(f"This removed {counted(len(gone), 'participant')} entirely.")
    return sentences + [f"We also checked whether {rule}, which removed nothing." for rule in idle]


def paragraph(behavior: Behavior, further: Sequence[str] = ()) -> str:
    """Settings, exclusions, models and versions, in sentences."""
    trials = behavior.trials
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "pandas", "scipy"))
    sentences = [
        f"We analysed {overview(behavior)}.",
        *_exclusions(behavior),
        *(_detection(behavior.settings["detector"]) if trials["has_trace"].any() else []),
        "Except for accuracy, and unless stated, the analyses used "
        f"{choose(trials, 'correct_match')[1]}.",
        "Where the data allowed, the rotation slope came from a linear mixed model with random "
        "intercepts and slopes for participants, fitted by REML and tested by t with "
        "participants - 1 degrees of freedom.",
        "Repeated-measures ANOVAs of cell means used the Greenhouse-Geisser correction, and "
        "correlations within participants followed Bakdash and Marusich (2017).",
        *further,
        "Error bars are within-participant 95% intervals (Morey, 2008).",
        f"We used vrbehavior {__version__} on Python {platform.python_version()}, with "
        f"{libraries}, statsmodels {version('statsmodels')} (Seabold & Perktold, 2010) and "
        f"pingouin {version('pingouin')} (Vallat, 2018).",
    ]
    return " ".join(sentences)
