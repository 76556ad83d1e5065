"""Find the files that ship with the package, and write outputs whole or not at all."""

import errno
import hashlib
import os
import shutil
import signal
import sys
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from vrbehavior.errors import first_few, refuse

PathLike = str | os.PathLike[str]

_CLUTTER = (".ds_store", ".localized", "__macosx", "thumbs.db", "desktop.ini")
_REMEDIES = {
    errno.ENOSPC: "The disk is full: free some space, or choose another disk",
    errno.EDQUOT: "Your share of the disk is full: free some space, or choose another disk",
    errno.EFBIG: "The file is too large for this disk: choose another disk",
    errno.ENOTDIR: "One of the folders in this path is really a file: choose another path",
    errno.ENAMETOOLONG: "Choose a shorter name",
}


def shipped(folder: str) -> Path:
    """Locate a top-level folder of the repository, which a wheel holds under ``_shipped``."""
    package = Path(__file__).parents[1]
    in_wheel = package / "_shipped" / folder
    return in_wheel if in_wheel.is_dir() else package.parent / folder


def sha256_of(path: Path) -> str:
    """Return a file's SHA-256 hash, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_clutter(name: str) -> bool:
    """Whether an operating system or Excel left this in a folder, so that nobody would miss it."""
    return name.startswith(("._", "~$")) or name.lower() in _CLUTTER


@contextmanager
def _explained_os_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        remedy = _REMEDIES.get(error.errno or 0) or (
            "Close it if it is open in another program, or choose a folder that you may write to"
        )
        why = os.strerror(error.errno) if error.errno else error  # pyarrow's own text is long
        raise refuse(f"this file cannot be written ({why})", remedy, file=path) from error


@contextmanager
def _signals_as_exceptions() -> Iterator[None]:
    """Turn the signals that end the process with no clean-up, such as a hang-up, into exits."""
    is_main = threading.current_thread() is threading.main_thread()
    known = [getattr(signal, name, None) for name in ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")]
    ending = [one for one in known if is_main and one and signal.getsignal(one) == signal.SIG_DFL]
    for one in ending:
        signal.signal(one, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for one in ending:
            signal.signal(one, signal.SIG_DFL)


def _check_writable(folder: Path) -> None:
    if not os.access(folder, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Refuse output files that would replace an input, each other or a folder."""
    existing_inputs = list(filter(os.path.exists, inputs))
    seen: set[Path] = set()
    for output in outputs:
        with _explained_os_errors(output):
            if output.is_dir():
                what = "this is a folder, but the output is a single file"
                raise refuse(what, "Give the name of a file to write", file=output)
            if not output.parent.is_dir():
                what = "this file cannot be written, because its folder does not exist"
                raise refuse(what, "Create the folder first", file=output)
            _check_writable(output.resolve().parent)
            if output.exists() and any(output.samefile(path) for path in existing_inputs):
                what = "this is also an input, and writing the output would destroy it"
                raise refuse(what, "Choose another output name", file=output)
        if output.resolve() in seen:
            what = "two outputs have this name, so one would replace the other"
            raise refuse(what, "Give each output its own name", file=output)
        seen.add(output.resolve())


def _draft_beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex[:12]}.partial{path.suffix}")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of ``path`` only if the block succeeds."""
    with _explained_os_errors(path), _signals_as_exceptions():
        if path.exists() and not path.is_file():
            what = "this is not an ordinary file, so the output cannot be written to it"
            raise refuse(what, "Give the name of a file to write", file=path)
        draft = _draft_beside(path.resolve())
        try:
            yield draft
            draft.replace(path.resolve())
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def whole_folder(path: Path, replaceable: Iterable[str] = ()) -> Iterator[Path]:
    """Yield a draft folder, which takes the place of ``path`` only if the block succeeds.

    An existing folder may hold only files named in ``replaceable``, so nothing else is lost.
    """
    with _explained_os_errors(path), _signals_as_exceptions():
        target = path.resolve()
        held = {entry.name for entry in target.iterdir()} if target.is_dir() else set()
        others = sorted(name for name in held - set(replaceable) if not is_clutter(name))
        if others or (target.exists() and not target.is_dir()):
            what = "this exists and is not an empty folder"
            what += f" (it holds {first_few(others)})" if others else ""
            raise refuse(what, "Name a new folder, so that nothing is overwritten", file=path)
        if target == Path.cwd():
            what = "this is the current folder, and the output needs a folder of its own"
            raise refuse(what, "Name a new folder inside it", file=path)
        if target.exists():
            _check_writable(target)  # it could be moved aside, but never removed
        draft, previous = _draft_beside(target), _draft_beside(target)
        new_parents = [parent for parent in target.parents if not parent.exists()]
        try:
            draft.mkdir(parents=True)
            yield draft
            if target.exists():
                target.rename(previous)
            draft.rename(target)
        finally:
            if previous.exists() and not target.exists():
                previous.rename(target)
            for spare in (draft, previous):
                shutil.rmtree(spare, ignore_errors=True)
            for parent in new_parents:
                with suppress(OSError):  # it holds the result, unless the block failed
                    parent.rmdir()
