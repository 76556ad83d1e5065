"""The example log, and the released data of Khazoum et al. 2025."""

import os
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
    """A Quest trial log of simulated participants, which comes with the package."""
    return shipped("data_schema") / "simulated_example_log.csv"


def _from_folder(folder: Path, name: str) -> Path:
    path, remedy = folder / name, f"Copy it from {_BASE_URL}{name}, or unset VRBEHAVIOR_DATA"
    if not path.is_file():
        raise refuse("there is no such file", remedy, file=path)
    if sha256_of(path) != _SHA256[name]:
        raise refuse("this differs from the released file", remedy, file=path)
    return path


def _downloaded(name: str) -> Path:
    import pooch

    try:
        cache = pooch.os_cache("vrbehavior") / _FOLDER
        return Path(pooch.retrieve(_BASE_URL + name, _SHA256[name], name, cache))
    except (OSError, ValueError) as error:  # no connection, or another hash
        raise refuse(
            f"cannot download {_BASE_URL}{name} ({error})",
            f"Try again, or put it in a folder {_FOLDER} and set VRBEHAVIOR_DATA to its parent",
        ) from error


def khazoum_2025() -> list[Path]:
    """The study's two logs, with the thumbstick and without, ready for ``vrbehavior.read``.

    They come from ``$VRBEHAVIOR_DATA/khazoum-2025`` if that variable is set, and are otherwise
    downloaded once (1 MB). Either way their hashes are checked. The data were collected by
    Khazoum et al. and are under GPL-2.0: https://github.com/rkhz/menrot.
    """
    if root := os.environ.get("VRBEHAVIOR_DATA"):
        return [_from_folder(Path(root) / _FOLDER, name) for name in _SHA256]
    return [_downloaded(name) for name in _SHA256]


def study_files(folder: Path) -> list[Path]:
    """Where the study's two files would be in a folder."""
    return [folder / name for name in _SHA256]


def are_released(paths: list[Path]) -> bool:
    """Whether these are the study's two files, to the byte."""
    return list(map(sha256_of, paths)) == list(_SHA256.values())
