"""Find the participants who withdrew."""

import difflib
from collections.abc import Iterable

from vrbehavior.data.record import Contents
from vrbehavior.data.spelling import composed
from vrbehavior.errors import quoted, refuse


def everyone(contents: Contents) -> list[str]:
    """Return every participant, also those whose trials were all left out."""
    tables = (contents.trials, contents.exclusions)
    return list(
        dict.fromkeys(n for table in tables for n in table["participant"].dropna().unique())
    )


def withdrawn_names(contents: Contents, given: Iterable[object]) -> list[str]:
    """Return the participants named, singly or with commas between them.

    An unknown name is refused: if it is misspelt, that person's data would stay.
    """
    known, names = {composed(name): name for name in everyone(contents)}, []
    for text in (composed(str(item)) for item in given):
        for name in [text] if text in known else map(str.strip, text.split(",")):
            if name not in known:
                what = f"there is no participant {quoted(name)} to withdraw"
                for near in difflib.get_close_matches(name, known, 1):
                    what += f" (did you mean {quoted(near)}?)"
                remedy = (
                    "Spell the name as the logs do, or take it off the list of those who "
                    "withdrew if their logs are already deleted"
                )
                raise refuse(what, remedy)
            names.append(known[name])
    return list(dict.fromkeys(names))
