"""Actions, phases and models for studies of mental rotation in VR.

Start with ``analyze(read("log.csv"))``. The public API is the names in ``__all__``.
"""

from typing import TYPE_CHECKING

from vrbehavior._lazy import lazy_attributes

if TYPE_CHECKING:
    from vrbehavior import datasets, exclude, modeling, plot, stats, synthetic
    from vrbehavior.comparison import Comparison, compare
    from vrbehavior.data.behavior import Behavior, load
    from vrbehavior.data.study import Study
    from vrbehavior.detection.actions import detect_actions
    from vrbehavior.detection.analysis import analyze
    from vrbehavior.detection.kinematics import resample, velocity
    from vrbehavior.detection.phases import split_phases
    from vrbehavior.errors import DataWarning, InputError
    from vrbehavior.io.assemble.reading import read
    from vrbehavior.report import write_report
    from vrbehavior.reproduction import reproduce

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
        "Behavior": "data.behavior",
        "Comparison": "comparison",
        "DataWarning": "errors",
        "InputError": "errors",
        "Study": "data.study",
        "analyze": "detection.analysis",
        "compare": "comparison",
        "datasets": "datasets",
        "detect_actions": "detection.actions",
        "exclude": "exclude",
        "load": "data.behavior",
        "modeling": "modeling",
        "plot": "plot",
        "read": "io.assemble.reading",
        "reproduce": "reproduction",
        "resample": "detection.kinematics",
        "split_phases": "detection.phases",
        "stats": "stats",
        "synthetic": "synthetic",
        "velocity": "detection.kinematics",
        "write_report": "report",
    },
)


def __dir__() -> list[str]:
    return __all__
