"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vrbehavior.errors import refuse

Logs = Annotated[
    list[Path] | None,
    Argument(metavar="LOG...", help="Files or folders of logs.", show_default=False),
]
Example = Annotated[bool, Option("--example", help="Use the example log, which is simulated.")]
LayoutPath = Annotated[
    Path | None,
    Option("--layout", metavar="FILE", help="A TOML file that names your columns and units."),
]
SkipInvalid = Annotated[
    bool, Option("--skip-invalid", help="Go on past invalid trials, and list them as exclusions.")
]
Method = Annotated[
    str,
    Option(
        metavar="NAME",
        help="hysteresis, crossing (the paper's prose) or published (the paper's exact numbers).",
    ),
]
Threshold = Annotated[
    float, Option(metavar="DEG/S", help="The speed that an action must exceed somewhere.")
]
EdgeThreshold = Annotated[
    float | None,
    Option(metavar="DEG/S", help="The speed at which an action starts and ends.  [default: 25]"),
]
Rate = Annotated[float, Option(metavar="HZ", help="The rate of resampling.")]
MinGap = Annotated[
    float,
    Option(metavar="SECONDS", help="Merge actions in one direction with a shorter rest between."),
]
MinAmplitude = Annotated[float, Option(metavar="DEGREES", help="Drop smaller actions.")]
Smooth = Annotated[
    float, Option(metavar="SECONDS", help="Average the angle over this long, for tracked hands.")
]
OutputFolder = Annotated[
    Path, Option("--output", "-o", metavar="DIR", help="The folder to write.", show_default=False)
]


def chosen_logs(logs: list[Path] | None, example: bool) -> list[Path]:
    """The user's logs, or the example."""
    from vrbehavior.datasets import example_log

    if bool(logs) == example:
        what = "both a log and --example were given" if example else "no log was given"
        raise refuse(what, "Name your log files, or try the simulated one with --example")
    return logs or [example_log()]


def input_files(logs: list[Path], *others: Path | None) -> list[Path]:
    """Every file that a command may read, and so must not replace."""
    inside = [path for log in logs if log.is_dir() for path in log.rglob("*")]
    return [*logs, *inside, *(path for path in others if path is not None)]
