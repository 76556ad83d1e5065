"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from vrbehavior.errors import refuse


def option(metavar: str, text: str) -> Any:
    """Return an option whose help shows its value as ``metavar``, followed by ``text``."""
    return Option(metavar=metavar, help=text)


def output_file(text: str) -> Any:
    """Return the option ``--output`` or ``-o``, for a file."""
    return Option("--output", "-o", metavar="FILE", help=text)


Logs = Annotated[
    list[Path] | None,
    Argument(
        metavar="LOG...", help="Your log files, or folders that hold them.", show_default=False
    ),
]
Example = Annotated[bool, Option("--example", help="Use the example log, which is simulated.")]
LayoutPath = Annotated[
    Path | None,
    Option(
        "--layout",
        metavar="FILE",
        help="A TOML file that says which column of your logs is which, and in what unit.",
    ),
]
Participants = Annotated[
    Path | None,
    option(
        "FILE", "A spreadsheet with a row for each participant, and columns such as group or age."
    ),
]
NamePattern = Annotated[
    str | None,
    option("TEXT", 'Read factors from the file names, as in "{participant}_{visit}.csv".'),
]
Subset = Annotated[
    str,
    option(
        "NAME", "Which trials to use: correct_match, correct_mirror, correct, match, mirror or all."
    ),
]
SkipInvalid = Annotated[
    bool,
    Option(
        "--skip-invalid",
        help="Exclude the trials that cannot be read, and do not stop.",
    ),
]
OutputFolder = Annotated[
    Path, Option("--output", "-o", metavar="DIR", help="The folder to write.", show_default=False)
]
Weights = Annotated[
    Path | None,
    option("PATH", "Use a neural agent that you trained: give its folder or its weights file."),
]
Images = Annotated[
    Path | None,
    option("DIR", "The folder of the pictures that a table names, if it is not the table's own."),
]
Axis = Annotated[
    str,
    option(
        "NAME",
        "The axis about which your figures are turned, for the agents that read cube figures from "
        "pictures: vertical, horizontal, picture-plane or any.",
    ),
]
Seed = Annotated[int, option("N", "The random seed. The same seed gives the same result.")]
Jobs = Annotated[int | None, option("N", "How many processes share the work. Default: all cores.")]
Setup = Annotated[str | None, option("NAME", "Use only the trials of this setup, such as Action.")]
Split = Annotated[str, option("NAME", "Which objects to use: test, validation, train or all.")]
Models = Annotated[
    list[str] | None,
    Option(
        "--model",
        metavar="NAME",
        help="A model to compare with people: aligner, general-aligner, flat-aligner, "
        "neural-aligner, corrective, neural, neural-noisy, neural-general, quadrant, quadrature, "
        "hill-climbing, oracle, or a folder with another program's trials.csv and actions.csv. "
        "Repeat the option for several.",
    ),
]
Strict = Annotated[
    bool,
    Option(
        "--strict",
        help="Add three stricter scores of the models: how well a classifier tells them from "
        "people, how well they predict where people stop on mirror trials, and how much their "
        "simulated participants differ.",
    ),
]


def items(values: list[str] | None) -> list[str]:
    """Return the items of an option that may be repeated, or hold several with commas between."""
    return [item.strip() for value in values or [] for item in value.split(",") if item.strip()]


def chosen_logs(logs: list[Path] | None, example: bool) -> list[Path]:
    """Return the user's logs, or the example."""
    from vrbehavior.datasets import example_log

    if bool(logs) == example:
        what = "both a log and --example were given" if example else "no log was given"
        raise refuse(what, "Either name your log files, or use --example for simulated data")
    return logs or [example_log()]
