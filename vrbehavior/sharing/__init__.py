"""``share``: choose what of a study may be public, and write it as a Motion-BIDS data set."""

import os
import warnings
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from pandas.api.types import is_list_like

from vrbehavior._utils.files import PathLike, check_outputs, whole_file
from vrbehavior.data import schema
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import Contents, contents_of, record_of
from vrbehavior.data.study import Study
from vrbehavior.data.withdrawal import everyone, withdrawn_names
from vrbehavior.errors import DataWarning, refuse
from vrbehavior.io.export.bids.folder import write_data_set
from vrbehavior.io.formats.bids import key_file_of
from vrbehavior.sharing import anonymising, choosing, key_file, mentions
from vrbehavior.study_file import StudyFile

_TITLE = "Mental rotation"


def _several(given: Any) -> list[str]:
    return list(map(str, given if is_list_like(given) else [given]))


def _check_shareable(contents: Contents, folder: Path) -> None:
    if contents.key != schema.KEY or contents.has_actions_without_samples:
        what = "these data hold actions but no recorded movement, as a model's results do"
        raise refuse(what, "Only recorded movement can be shared. Save these with .save() instead")
    if any(Path(name).resolve().is_relative_to(folder.resolve()) for name in contents.sources):
        what = "writing the data set here would overwrite your own input files"
        raise refuse(what, "Name a new folder for the data set", file=folder)


def share(
    data: Study | Behavior | PathLike,
    folder: PathLike,
    *,
    anonymise: bool = False,
    withdrawn: str | Iterable[str] = (),
    columns: str | Iterable[str] = (),
    safe: str | Iterable[str] = (),
    title: str | None = None,
) -> Study | Behavior:
    """Write a study as a public data set in the Motion-BIDS format, with its codebook.

    ``read`` opens the folder again, with the same trials and samples. Excluded trials are listed
    with their reasons, but without their movement.

    Anonymising follows one rule: all text becomes a code, unless vrbehavior wrote it (as it does
    the spelling of a shape) or you name its column in ``safe``. Numbers that may be dates or
    identifiers count as text. A key file beside the folder lets you undo every code.

    Parameters
    ----------
    data : Study, Behavior or path
        The study, or the path of its study file. The actions of a ``Behavior`` are shared too.
    folder : path
        Where to write. It must be new or empty, or hold an earlier data set and nothing else.
    anonymise : bool, default False
        Give each participant a random code, replace other text by codes, and leave out your own
        columns. The key file is named as the folder is, with ``.key.csv`` added. Keep it private.
    withdrawn : str or list of str, default ()
        Participants who withdrew their consent. The data set says only how many they were.
    columns : str or list of str, default ()
        Columns to include that would otherwise be left out: those of the participants sheet and,
        with ``anonymise``, all of your own. Anonymising still replaces their text by codes.
    safe : str or list of str, default ()
        Columns that you have checked, and that are included exactly as they are, such as
        ``"group"`` or ``"session"``. A column that holds a participant's name is refused.
    title : str, optional
        The name of the data set. By default it is "Mental rotation" or, without ``anonymise``,
        the title in the study file.

    Returns
    -------
    Study or Behavior
        The data as they were shared, with any codes in place of the original text.

    References
    ----------
    The Brain Imaging Data Structure (BIDS), version 1.11, section "Motion".

    Examples
    --------
    Share a simulated study, from which one of the six participants has withdrawn:

    >>> import vrbehavior as vb
    >>> study = vb.read(vb.datasets.example_log())
    >>> shared = vb.share(study, "public", anonymise=True, withdrawn="simulated-02")
    >>> shared["participant"].nunique()
    5
    >>> len(vb.read("public"))
    200
    """
    folder, withdrawn = Path(folder).expanduser(), _several(withdrawn)
    if isinstance(data, str | os.PathLike):
        if (path := Path(data).expanduser()).suffix.lower() != ".toml":
            what = "share was given a path that is not a study file (.toml)"
            raise refuse(what, "Read the logs first: vb.share(vb.read(logs), folder)", file=path)
        study = StudyFile.beside(path).withdrawing(withdrawn)
        data, withdrawn = study.run(), study.withdrawn
        title = title or (None if anonymise else study.title)
    contents = contents_of(data)
    _check_shareable(contents, folder)
    people, gone = everyone(contents), withdrawn_names(contents, withdrawn)
    safe = choosing.named_columns(contents.trials, _several(safe))
    named = choosing.named_columns(contents.trials, _several(columns)) + safe
    if anonymise:
        mentions.check_own_text(contents, title or "", named, safe)
    notes: list[str] = []
    contents = choosing.with_columns(contents, named, notes, anonymise=anonymise)
    if gone:
        contents = choosing.without_withdrawn(contents, gone, notes)
    if contents.trials.empty:
        what = "every trial was excluded or withdrawn, so no trial is left to share"
        raise refuse(what, "Loosen the exclusion rules, or correct the list of those who withdrew")
    if anonymise or gone:
        contents = choosing.with_public_reasons(contents, people)
    with ExitStack() as drafts:
        if anonymise:
            check_outputs([key_path := key_file_of(folder)], map(Path, contents_of(data).sources))
            key = key_file.Key(key_path, without=gone)
            contents = anonymising.anonymised(contents, key, safe, notes)
            key.write(drafts.enter_context(whole_file(key_path)))
        write_data_set(contents, folder, title or _TITLE, anonymised=anonymise)
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=2)
    return record_of(type(data), contents)
