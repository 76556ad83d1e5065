"""``share``: choose what of a study may be public, and write it as a Motion-BIDS data set."""

import os
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from pandas.api.types import is_list_like

from vrbehavior._utils.files import PathLike
from vrbehavior.data import schema, unknown
from vrbehavior.data.behavior import Behavior
from vrbehavior.data.record import Contents, contents_of, record_of
from vrbehavior.data.study import Study
from vrbehavior.data.withdrawal import everyone, withdrawn_names
from vrbehavior.errors import DataWarning, refuse
from vrbehavior.io.export.bids.folder import new_data_set
from vrbehavior.io.formats.bids import data_set_around
from vrbehavior.sharing import anonymising, choosing, mentions
from vrbehavior.sharing.key_file import Key
from vrbehavior.sharing.withdrawals import Withdrawals
from vrbehavior.study_file import StudyFile

_TITLE = "Mental rotation"


def _several(given: Any) -> list[str]:
    return list(map(str, given if is_list_like(given) else [given]))


def _is_anonymised(anonymise: bool | None, *, keep_names: bool) -> bool:
    if anonymise and keep_names:
        what = "the data set cannot both be anonymised and keep the names"
        raise refuse(what, "To anonymise it, leave out --keep-names (in Python, keep_names=)")
    return not keep_names if anonymise is None else anonymise


def _study_file(given: PathLike | StudyFile) -> StudyFile:
    if isinstance(given, StudyFile):  # the command's options
        return given
    if (path := Path(given).expanduser()).suffix.lower() != ".toml":
        what = "share was given a path that is not a study file (.toml)"
        raise refuse(what, "Read the logs first: vb.share(vb.read(logs), folder)", file=path)
    return StudyFile.beside(path)


def _check_shareable(contents: Contents, folder: Path) -> None:
    if contents.key != schema.KEY or contents.has_actions_without_samples:
        what = "these data hold actions but no recorded movement, as a model's results do"
        raise refuse(what, "Only recorded movement can be shared. Save these with .save() instead")
    if unknown.lacks_sizes(contents.trials).any():
        what = f"the object's rotation cannot be shared in degrees, because {unknown.NO_GAIN}"
        raise refuse(what, unknown.REASONS[unknown.NO_GAIN])
    if any(Path(name).resolve().is_relative_to(folder.resolve()) for name in contents.sources):
        what = "writing the data set here would overwrite your own input files"
        raise refuse(what, "Name a new folder for the data set", file=folder)
    if outer := data_set_around(folder.resolve().parent):
        what = f"this folder lies in the data set {outer}, where its key would be published"
        raise refuse(what, "Name a new folder outside that data set", file=folder)


def share(
    data: Study | Behavior | PathLike | StudyFile,
    folder: PathLike,
    *,
    keep_names: bool = False,
    withdrawn: str | Iterable[str] = (),
    columns: str | Iterable[str] = (),
    safe: str | Iterable[str] = (),
    title: str | None = None,
    anonymise: bool | None = None,
) -> Study | Behavior:
    """Write a study as an anonymised data set in the Motion-BIDS format, with its codebook.

    ``read`` opens the folder again, with the same trials and samples. Excluded trials are listed
    with their reasons, but without their movement.

    Anonymising follows one rule: all text becomes a code, unless vrbehavior wrote it (as it does
    the spelling of a shape) or you name its column in ``safe``. Numbers that may be dates or
    identifiers count as text. The key to the codes is written beside the folder, under the folder's
    name with ``.key.csv`` added. Keep it private.

    Parameters
    ----------
    data : Study, Behavior or path
        The study, or the path of its study file. The actions of a ``Behavior`` are shared too.
    folder : path
        Where to write. It must be new or empty, or hold an earlier data set and nothing else.
    keep_names : bool, default False
        Do not anonymise: write the participants' names, and every column of the logs, as they are.
    withdrawn : str or list of str, default ()
        Participants who withdrew their consent. The data set says only how many they were. They
        are remembered, and a later call that would publish their data is refused.
    columns : str or list of str, default ()
        Columns to include that would otherwise be left out: those of the participants sheet and,
        without ``keep_names``, all of your own. Anonymising still replaces their text by codes.
    safe : str or list of str, default ()
        Columns that you have checked, and that are included exactly as they are, such as
        ``"group"`` or ``"session"``. A column that holds a participant's name is refused.
    title : str, optional
        The name of the data set. By default it is "Mental rotation" or, with ``keep_names``, the
        title in the study file.
    anonymise : bool, optional
        The opposite of ``keep_names``.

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
    >>> shared = vb.share(study, "public", withdrawn="simulated-02")
    >>> shared["participant"].nunique()
    5
    >>> len(vb.read("public"))
    200
    """
    anonymise = _is_anonymised(anonymise, keep_names=keep_names)
    folder, withdrawn, given = Path(folder).expanduser(), _several(withdrawn), tuple[str, ...]()
    if isinstance(data, str | os.PathLike | StudyFile):
        study = _study_file(data).withdrawing(withdrawn)
        data, withdrawn, given = study.run(), study.withdrawn, study.data.logs
        title = title or (None if anonymise else study.title)
    contents = contents_of(data)
    _check_shareable(contents, folder)
    people, gone = everyone(contents), withdrawn_names(contents, withdrawn)
    key = Key(folder, contents.sources) if anonymise else None
    withdrawals = Withdrawals(contents, given, folder)
    withdrawals.check(people, gone, key.codes if key else ())
    safe = choosing.named_columns(contents.trials, _several(safe))
    named = choosing.named_columns(contents.trials, _several(columns)) + safe
    if anonymise:
        mentions.check_own_text(contents, title or "", named, safe)

    notes: list[str] = []
    contents = choosing.with_columns(contents, named, notes, anonymise=anonymise)
    if n_withdrawn := withdrawals.count(gone):
        contents = choosing.without_withdrawn(contents, withdrawals.names(gone), notes)
        contents = replace(contents, settings={**contents.settings, "n_withdrawn": n_withdrawn})
    if contents.trials.empty:
        what = "every trial was excluded or withdrawn, so no trial is left to share"
        raise refuse(what, "Loosen the exclusion rules, or correct the list of those who withdrew")
    contents = choosing.with_ages_capped(contents, notes)
    if anonymise or n_withdrawn:
        contents = choosing.with_public_reasons(contents)
    if key:
        key.forget(withdrawals.names(gone))
        contents = anonymising.anonymised(contents, key, safe, notes)

    # The data set appears last, so that there is never one without its key.
    with new_data_set(contents, folder, title or _TITLE, anonymised=anonymise):
        withdrawals.remember(gone)
        if key:
            key.write()
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=2)
    return record_of(type(data), contents)
