"""The share command."""

import re
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from vrbehavior.cli import options, terminal
from vrbehavior.cli.pipeline import Pipeline, with_pipeline
from vrbehavior.errors import counted

if TYPE_CHECKING:
    import pandas as pd

_ANONYMISE = (
    "Give participants random codes, replace all other text by codes, and leave out your own "
    "columns. The key to the codes is written to DIR.key.csv."
)
_WITHDRAWN = "Leave out a participant who withdrew. The data set says only how many did."
_COLUMN = "Include a column of the participants sheet or, with --anonymise, a column of your logs."
_SAFE = "Include a column that you have checked, such as group, with no codes in place of its text."


def _names(text: str, *flags: str) -> Any:
    return Option(*flags, metavar="NAME", help=f"{text} Give this option once for each.")


def _say_remaining_words(table: "pd.DataFrame") -> None:
    """Print every word that the data bring into the folder, for a person to look over."""
    from vrbehavior.data import schema
    from vrbehavior.sharing.anonymising import SPELLING

    terminal.say("These words remain in the data. Check that none of them identifies a person:")
    for name in table.columns.drop(["participant", "reason"]):
        texts = table[name].dropna().unique() if schema.type_of(table[name]) == "string" else []
        own = " ".join(text for text in texts if not re.fullmatch(SPELLING, text))
        if words := sorted(set(re.findall(r"[^\W\d_]+", own))):
            terminal.say(f"  {name}: {', '.join(words)}")


@with_pipeline
def share(
    pipeline: Pipeline,
    output: options.OutputFolder,
    anonymise: Annotated[bool, Option("--anonymise", "--anonymize", help=_ANONYMISE)] = False,
    withdrawn: Annotated[list[str] | None, _names(_WITHDRAWN, "--withdrawn")] = None,
    column: Annotated[list[str] | None, _names(_COLUMN, "--column", "--columns")] = None,
    safe: Annotated[list[str] | None, _names(_SAFE, "--safe")] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="The name of the data set.")] = None,
) -> None:
    """Write a study as a public data set in the Motion-BIDS format, with its codebook.

    You can give a study file (.toml) in place of the logs. Every command can read the data set.
    """
    import pandas as pd

    from vrbehavior import sharing
    from vrbehavior.io.formats.bids import key_file_of

    study = pipeline.study().withdrawing(withdrawn or [])
    shared = sharing.share(
        study.run(),
        output,
        anonymise=anonymise,
        withdrawn=study.withdrawn,
        columns=column or (),
        safe=safe or (),
        title=title or (None if anonymise else study.title),
    )
    trials, exclusions = shared.trials, shared.exclusions
    people = counted(trials["participant"].nunique(), "participant")
    terminal.note(f"Wrote {counted(len(trials), 'trial')} of {people} to {output}")
    if n_withdrawn := shared.settings.get("n_withdrawn"):
        terminal.note(f"{counted(n_withdrawn, 'participant')} withdrew. Only this count is shared.")
    if n_excluded := len(exclusions):
        terminal.note(f"It lists {counted(n_excluded, 'excluded trial')}, without any movement.")
    if anonymise:
        terminal.note(f"Wrote the key to the codes to {key_file_of(output)}. Keep it private.")
        _say_remaining_words(pd.concat([trials, exclusions], ignore_index=True))
    else:
        terminal.note("The data set is not anonymised. Before you publish it, add --anonymise.")
