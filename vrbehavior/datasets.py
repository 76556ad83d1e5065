"""The example log, and the released data of Khazoum et al. 2025."""

import os
from functools import cache
from pathlib import Path

from vrbehavior._utils.files import sha256_of, shipped
from vrbehavior.errors import refuse

__all__ = ["example_log", "khazoum_2025"]

_FOLDER = "khazoum-2025"
_BASE_URL = (
    "https://raw.githubusercontent.com/rkhz/menrot/"
    "f9bc15ba0dbd4de3240b44a08292257db7b7ec25/human_data/"
)
_SHA256 = {
    "mr_vr_action.csv": "df5009a6469c9a63ed28e6bd75b6aa25069fa50765f844b447f2e36f3d577e85",
    "mr_vr_no_action.csv": "c02ae50c34b3c3a3f5a1da691f848cada45f5f82e274e4bef388a77f710f73ab",
}


def example_log() -> Path:
    """Return the path of a small Quest trial log, which comes with the package.

    Returns
    -------
    pathlib.Path
        A CSV file of 6 simulated participants with 40 trials each, for ``vb.read``.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> vb.read(vb.datasets.example_log())  # doctest: +ELLIPSIS
    Study(simulated, 240 trials, 6 participants, 0 excluded)
    ...
    """
    return shipped("data_schema") / "simulated_example_log.csv"


def _from_folder(folder: Path, name: str) -> Path:
    path = folder / name
    remedy = (
        f"Copy it from {_BASE_URL}{name}, or unset the environment variable VRBEHAVIOR_DATA, so "
        "that vrbehavior downloads it"
    )
    if not path.is_file():
        what = "there is no such file in the folder that the variable VRBEHAVIOR_DATA names"
        raise refuse(what, remedy, file=path)
    if sha256_of(path) != _SHA256[name]:
        raise refuse("this differs from the file that the authors released", remedy, file=path)
    return path


def _downloaded(name: str) -> Path:
    import pooch

    try:
        folder = pooch.os_cache("vrbehavior") / _FOLDER
        return Path(pooch.retrieve(_BASE_URL + name, _SHA256[name], name, folder))
    except (OSError, ValueError) as error:  # no connection, or another hash
        raise refuse(
            f"the package cannot download {_BASE_URL}{name} ({error})",
            f"Check your connection and try again. To work offline, save the file in a folder "
            f"named {_FOLDER}, and set the environment variable VRBEHAVIOR_DATA to the folder "
            "that holds that one",
        ) from error


def khazoum_2025() -> list[Path]:
    """Return the paths of the two real logs of Khazoum et al. 2025.

    The files are downloaded once (1 MB). If the environment variable ``VRBEHAVIOR_DATA`` is set,
    they are taken from its subfolder ``khazoum-2025`` instead. Either way, they are checked to be
    exactly the released files.

    Returns
    -------
    list of pathlib.Path
        The log of the Action setup, with a thumbstick, and that of the No-Action setup.

    References
    ----------
    Khazoum, Fernandes, Krylov, Li and Deny (2025) collected the data, and released them under
    GPL-2.0 at https://github.com/rkhz/menrot.

    Examples
    --------
    >>> import vrbehavior as vb
    >>> len(vb.read(vb.datasets.khazoum_2025()))
    2950
    """
    if root := os.environ.get("VRBEHAVIOR_DATA"):
        return [_from_folder(Path(root) / _FOLDER, name) for name in _SHA256]
    return [_downloaded(name) for name in _SHA256]


def study_files(folder: Path) -> list[Path]:
    """Where the study's two files would be in a folder."""
    return [folder / name for name in _SHA256]


def is_published(sha256: str) -> bool:
    """Whether a file with this hash is the example or a released log, and so no user's own."""
    return sha256 in _SHA256.values() or sha256 == _example_sha256()


@cache
def _example_sha256() -> str:
    return sha256_of(example_log())


def are_released(paths: list[Path]) -> bool:
    """Whether these are the study's two files, to the byte."""
    return list(map(sha256_of, paths)) == list(_SHA256.values())
