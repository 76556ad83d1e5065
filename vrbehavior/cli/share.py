"""The share command."""

import re
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from vrbehavior.cli import options, terminal
from vrbehavior.cli.pipeline import Pipeline, with_pipeline
from vrbehavior.errors import counted

if TYPE_CHECKING:
    import pandas as pd

_KEEP_NAMES = (
    "Do not anonymise: write the participants' names, and every column of your logs, as they are."
)
_WITHDRAWN = "Leave out a participant who withdrew. The data set says only how many did."
_COLUMN = "Include a column of your logs or of the participants sheet, with codes for its text."
_SAFE = "Include a column that you have checked, such as group, with no codes in place of its text."


def _names(text: str, *flags: str) -> Any:
    return Option(*flags, metavar="NAME", help=f"{text} Give this option once for each.")


def _say_safe_words(trials: "pd.DataFrame", safe: list[str]) -> None:
    """Print the words of the columns that are published as they are, for a person to look over."""
    from vrbehavior.sharing.choosing import named_columns

    terminal.say("These words remain in the data. Check that none of them identifies a person:")
    for name in named_columns(trials, safe):
        words = re.findall(r"[^\W\d_]+", " ".join(map(str, trials[name].dropna().unique())))
        terminal.say(f"  {name}: {', '.join(sorted(set(words))) or '(only numbers)'}")


@with_pipeline
def share(
    pipeline: Pipeline,
    output: options.OutputFolder,
    keep_names: Annotated[bool, Option("--keep-names", help=_KEEP_NAMES)] = False,
    anonymise: Annotated[bool, Option("--anonymise", "--anonymize", hidden=True)] = False,
    withdrawn: Annotated[list[str] | None, _names(_WITHDRAWN, "--withdrawn")] = None,
    column: Annotated[list[str] | None, _names(_COLUMN, "--column", "--columns")] = None,
    safe: Annotated[list[str] | None, _names(_SAFE, "--safe")] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="The name of the data set.")] = None,
) -> None:
    """Write a study as an anonymised data set in the Motion-BIDS format, with its codebook.

    Participants get random codes, and so does all other text of your own. The key to the codes is
    written to DIR.key.csv. You can give a study file (.toml) in place of the logs. Every command
    can read the data set.
    """
    from vrbehavior import sharing
    from vrbehavior.io.formats.bids import key_file_of

    shared = sharing.share(
        pipeline.study(),
        output,
        keep_names=keep_names,
        anonymise=anonymise or None,
        withdrawn=withdrawn or (),
        columns=column or (),
        safe=safe or (),
        title=title,
    )
    trials, exclusions = shared.trials, shared.exclusions
    people = counted(trials["participant"].nunique(), "participant")
    terminal.note(f"Wrote {counted(len(trials), 'trial')} of {people} to {output}")
    if n_withdrawn := shared.settings.get("n_withdrawn"):
        terminal.note(f"{counted(n_withdrawn, 'participant')} withdrew. Only this count is shared.")
    if n_excluded := len(exclusions):
        terminal.note(f"It lists {counted(n_excluded, 'excluded trial')}, without any movement.")
    if keep_names:
        terminal.note("The data set is not anonymised. To publish it, leave out --keep-names.")
        return
    terminal.note(f"Wrote the key to the codes to {key_file_of(output)}. Keep it private.")
    if safe:
        _say_safe_words(trials, safe)
