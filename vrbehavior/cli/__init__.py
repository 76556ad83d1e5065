"""The ``vrbehavior`` command. Each subcommand imports what it needs only when it runs."""

import atexit
import functools
import gc
import io
import os
import sys
import warnings
from typing import Annotated

import typer

from vrbehavior import __version__
from vrbehavior.cli import (
    check,
    compare,
    convert,
    count_actions,
    design,
    model,
    power,
    recover,
    report,
    reproduce,
    run,
    share,
    stimuli,
    terminal,
)
from vrbehavior.errors import DataWarning, InputError, MissingExtraError

BAD_INPUT = 2

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    count_actions.count_actions,
    check.check,
    convert.convert,
    report.report,
    reproduce.reproduce,
    compare.compare,
    recover.recover,
    power.power,
    stimuli.stimuli,
    design.design,
    run.run,
    share.share,
):
    app.command()(command)
app.add_typer(model.app, name="model")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"vrbehavior {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Run and analyse studies of mental rotation in VR, and compare people with models.

    To try it on simulated data, run: vrbehavior count-actions --example
    """


def _explain(error: OSError) -> None:
    """Print a message for an error of the operating system, such as a full disk."""
    place = f"{error.filename}: " if error.filename else ""
    terminal.note(
        f"Error: {place}{error.strerror or error}. Make sure that the file's name is right, that "
        "you may read and write there, and that the disk is not full. Then run the command again."
    )
    try:
        sys.stdout.flush()
    except OSError:  # discard the results, or Python would fail on them once more at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input exits with 2 and a message."""
    if arguments is None:
        # The process is ours. Collecting garbage during imports and at exit is a fifth of a run.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # escape the characters that its encoding lacks
            stream.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings(action="always", category=DataWarning):
        say_once = functools.cache(terminal.note)  # two steps of a command may warn alike
        warnings.showwarning = lambda message, *_, **__: say_once(f"Warning: {message}")
        try:
            try:
                app(arguments, prog_name="vrbehavior")
            finally:
                sys.stdout.flush()  # so that a full disk shows here, and not at exit
        except OSError as error:
            _explain(error)
            sys.exit(BAD_INPUT)
        except (InputError, MissingExtraError) as error:
            terminal.note(f"Error: {error}")
            sys.exit(BAD_INPUT)
