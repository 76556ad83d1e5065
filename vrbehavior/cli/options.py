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
Participants = Annotated[
    Path | None,
    Option(metavar="FILE", help="A sheet with each participant's group, age and so on."),
]
NamePattern = Annotated[
    str | None, Option(metavar="TEXT", help='Factors in file names: "{participant}_{visit}.csv".')
]
Subset = Annotated[
    str,
    Option(metavar="NAME", help="correct_match, correct_mirror, correct, match, mirror or all."),
]
SkipInvalid = Annotated[
    bool, Option("--skip-invalid", help="Go on past invalid trials, and list them as exclusions.")
]
OutputFolder = Annotated[
    Path, Option("--output", "-o", metavar="DIR", help="The folder to write.", show_default=False)
]
Weights = Annotated[
    Path | None,
    Option(metavar="PATH", help="Your own training run: its folder or its weights file."),
]
Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same result.")]
Setup = Annotated[str | None, Option(metavar="NAME", help="Use only the trials of this setup.")]
Models = Annotated[
    list[str] | None,
    Option(
        "--model",
        metavar="NAME",
        help="aligner, neural-aligner, corrective, neural, neural-noisy, neural-general, quadrant, "
        "quadrature, hill-climbing, oracle, or a folder with another program's trials.csv and "
        "actions.csv. Repeat it for several.",
    ),
]
Strict = Annotated[
    bool,
    Option("--strict", help="Also score models on every trial: detectability, landing and spread."),
]


def items(values: list[str] | None) -> list[str]:
    """Return the items of an option that may be repeated, or hold several with commas between."""
    return [item.strip() for value in values or [] for item in value.split(",") if item.strip()]


def chosen_logs(logs: list[Path] | None, example: bool) -> list[Path]:
    """Return the user's logs, or the example."""
    from vrbehavior.datasets import example_log

    if bool(logs) == example:
        what = "both a log and --example were given" if example else "no log was given"
        raise refuse(what, "Name your log files, or try the simulated one with --example")
    return logs or [example_log()]


Split = Annotated[str, Option(metavar="NAME", help="The objects: test, validation, train or all.")]
