"""Actions, phases and models for studies of mental rotation in VR.

Start with ``analyze(read("log.csv"))``. The public API is the names in ``__all__``.
"""

from typing import TYPE_CHECKING

from vrbehavior._lazy import lazy_attributes

if TYPE_CHECKING:
    from vrbehavior import datasets, exclude, modeling, plot, stats, synthetic
    from vrbehavior.actions import detect_actions
    from vrbehavior.analysis import analyze
    from vrbehavior.behavior import Behavior, load
    from vrbehavior.comparison import Comparison, compare
    from vrbehavior.errors import DataWarning, InputError
    from vrbehavior.io.reading import read
    from vrbehavior.kinematics import resample, velocity
    from vrbehavior.phases import split_phases
    from vrbehavior.report import write_report
    from vrbehavior.reproduction import reproduce
    from vrbehavior.study import Study

__version__ = "0.1.0"
__all__ = [
    "Behavior",
    "Comparison",
    "DataWarning",
    "InputError",
    "Study",
    "analyze",
    "compare",
    "datasets",
    "detect_actions",
    "exclude",
    "load",
    "modeling",
    "plot",
    "read",
    "reproduce",
    "resample",
    "split_phases",
    "stats",
    "synthetic",
    "velocity",
    "write_report",
]

__getattr__ = lazy_attributes(
    __name__,
    {
        "Behavior": "behavior",
        "Comparison": "comparison",
        "DataWarning": "errors",
        "InputError": "errors",
        "Study": "study",
        "analyze": "analysis",
        "compare": "comparison",
        "datasets": "datasets",
        "detect_actions": "actions",
        "exclude": "exclude",
        "load": "behavior",
        "modeling": "modeling",
        "plot": "plot",
        "read": "io.reading",
        "reproduce": "reproduction",
        "resample": "kinematics",
        "split_phases": "phases",
        "stats": "stats",
        "synthetic": "synthetic",
        "velocity": "kinematics",
        "write_report": "report",
    },
)


def __dir__() -> list[str]:
    return __all__
