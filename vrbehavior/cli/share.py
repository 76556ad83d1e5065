"""The share command."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from vrbehavior.cli import options, terminal
from vrbehavior.cli.pipeline import Pipeline, with_pipeline
from vrbehavior.errors import counted

if TYPE_CHECKING:
    import pandas as pd


def _say_remaining_words(tables: list["pd.DataFrame"]) -> None:
    """Print every word that the data bring into the folder, for a person to look over."""
    import pandas as pd

    from vrbehavior.data import schema
    from vrbehavior.sharing.screening import CHAIN
    from vrbehavior.sharing.telling_text import LETTERS

    table = pd.concat(tables, ignore_index=True).drop(columns=["participant", "reason"])
    terminal.say("These words remain in the data. Check that none tells who took part:")
    for name in (name for name in table.columns if schema.type_of(table[name]) == "string"):
        texts = schema.as_text(table[name]).dropna().drop_duplicates()
        texts = texts[~texts.str.fullmatch(CHAIN)] if name.endswith("shape") else texts
        if words := sorted({word for text in texts for word in LETTERS.findall(text)}):
            terminal.say(f"  {name}: {', '.join(words)}")


@with_pipeline
def share(
    pipeline: Pipeline,
    output: options.OutputFolder,
    anonymise: Annotated[
        bool,
        Option(
            "--anonymise",
            "--anonymize",
            help="Give participants random codes, and leave out identifiers, file names, dates "
            "and free text. The key goes to DIR.key.csv.",
        ),
    ] = False,
    withdrawn: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A participant of whom only a count remains. Repeatable."),
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(
            "--column",
            "--columns",
            metavar="NAME",
            help="Include a column of the participants sheet or, with --anonymise, one of your "
            "logs' own. Repeatable.",
        ),
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="The data set's name.")] = None,
) -> None:
    """Write a Motion-BIDS data set with its codebook, which every command reads.

    A study file (.toml) can stand in place of the logs.
    """
    from vrbehavior import sharing
    from vrbehavior.io.formats.bids import key_file_of

    study = pipeline.study().withdrawing(withdrawn or [])
    shared = sharing.share(
        study.run(),
        output,
        anonymise=anonymise,
        withdrawn=study.withdrawn,
        columns=column or (),
        title=title or (None if anonymise else study.title),
    )
    trials, exclusions = shared.trials, shared.exclusions
    people = counted(trials["participant"].nunique(), "participant")
    terminal.note(f"Wrote {counted(len(trials), 'trial')} of {people} to {output}")
    if n_withdrawn := shared.settings.get("n_withdrawn"):
        terminal.note(f"Participants who withdrew, of whom only this count remains: {n_withdrawn}")
    if len(exclusions):
        terminal.note(
            f"Trials left out, which are listed without their traces: {len(exclusions):,}"
        )
    if anonymise:
        terminal.note(f"Wrote the key to {key_file_of(output)}. Keep it private.")
        _say_remaining_words([trials, exclusions])
    else:
        terminal.note("It is not anonymised: for a public data set, add --anonymise.")
