"""``share``: choose what of a study may be public, and write it as a Motion-BIDS data set."""

import os
import warnings
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from vrbehavior._utils.files import PathLike, check_outputs, whole_file
from vrbehavior.data import schema
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import contents_of, record_of
from vrbehavior.data.study import Study
from vrbehavior.data.withdrawal import everyone, withdrawn_names
from vrbehavior.errors import DataWarning, quoted, refuse
from vrbehavior.io.export.bids.folder import write_data_set
from vrbehavior.io.formats.bids import key_file_of
from vrbehavior.sharing import anonymising, choosing, key_file
from vrbehavior.sharing.telling_text import Identifiers
from vrbehavior.study_file import StudyFile

_TITLE = "Mental rotation"


def _several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def share(
    data: Study | Behavior | PathLike,
    folder: PathLike,
    *,
    anonymise: bool = False,
    withdrawn: str | Iterable[str] = (),
    columns: str | Iterable[str] = (),
    title: str | None = None,
) -> Study | Behavior:
    """Write a Motion-BIDS data set with its codebook, and return the study as it was shared.

    ``read`` reads the folder back. Trials that were left out are listed, without their traces.

    Parameters
    ----------
    data
        A ``Study``, a ``Behavior``, whose actions then go in too, or the path of a study file.
    folder
        A new or empty folder, or one that holds an earlier data set and nothing else.
    anonymise
        Give participants random codes, and leave out identifiers, file names, dates and free
        text. The key goes beside the folder, with ``.key.csv`` added to its name.
    withdrawn
        Participants of whom only a count remains.
    columns
        Columns to include that would be left out: those of the participants sheet, and with
        ``anonymise`` all that are the study's own.
    title
        The data set's name. Unless it is anonymised, a study file's title serves.
    """
    folder, withdrawn = Path(folder).expanduser(), _several(withdrawn)
    if isinstance(data, str | os.PathLike):
        if (path := Path(data).expanduser()).suffix.lower() != ".toml":
            raise refuse("this is no study file", "Read logs first: share(read(...))", file=path)
        study = StudyFile.beside(path).withdrawing(withdrawn)
        data, withdrawn = study.run(), study.withdrawn
        title = title or (None if anonymise else study.title)
    contents = contents_of(data)
    if contents.key != schema.KEY or contents.has_actions_without_samples:
        what = (
            "these actions came with no samples, as an agent's do, so there is no motion to share"
        )
        raise refuse(what, "Use .save() for them")
    if any(Path(name).resolve().is_relative_to(folder.resolve()) for name in contents.sources):
        raise refuse("this is, or holds, an input", "Name a new folder", file=folder)
    gone = withdrawn_names(contents, withdrawn)
    named = choosing.named_columns(contents.trials, list(map(str, _several(columns))))
    identifiers = Identifiers(everyone(contents), contents.sources)
    if anonymise and title and identifiers.occur_in(title):
        raise refuse(f"the title {quoted(title)} names a participant or a file", "Give another")
    notes: list[str] = []
    contents = choosing.with_columns(contents, named, notes, anonymise=anonymise)
    if gone:
        contents = choosing.without_withdrawn(contents, gone, notes)
    if contents.trials.empty:
        raise refuse("no trial is left to share", "Check the exclusions, and who withdrew")
    contents = choosing.with_public_reasons(contents, identifiers, anonymise, bool(gone))
    with ExitStack() as drafts:
        if anonymise:
            check_outputs([key_path := key_file_of(folder)], map(Path, contents_of(data).sources))
            key = key_file.Key.read(key_path, without=gone)
            contents = anonymising.anonymised(contents, key, identifiers, named, notes)
            key.write(drafts.enter_context(whole_file(key_path)))
        write_data_set(contents, folder, title or _TITLE, anonymised=anonymise)
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=2)
    return record_of(type(data), contents)
