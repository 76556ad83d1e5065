"""Find the files that ship with the package, and write outputs whole or not at all."""

import hashlib
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from vrbehavior.errors import refuse

PathLike = str | os.PathLike[str]


def shipped(folder: str) -> Path:
    """Locate a top-level folder of the repository, which a wheel holds under ``_shipped``."""
    package = Path(__file__).parents[1]
    in_wheel = package / "_shipped" / folder
    return in_wheel if in_wheel.is_dir() else package.parent / folder


def sha256_of(path: Path) -> str:
    """A file's hash, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, or one that an operating system or Excel leaves."""
    return name.startswith((".", "~$")) or name.lower() in ("thumbs.db", "desktop.ini", "__macosx")


def check_outputs(outputs: Iterable[Path], inputs: Iterable[Path] = ()) -> None:
    """Refuse output files that would replace an input, each other or a folder."""
    existing_inputs = [path for path in inputs if path.exists()]
    seen: set[Path] = set()
    for output in outputs:
        if output.is_dir():
            raise refuse("this is a folder", "Give the name of a file to write", file=output)
        if not output.parent.is_dir():
            raise refuse("its folder does not exist", "Create the folder first", file=output)
        if output.exists() and any(output.samefile(path) for path in existing_inputs):
            raise refuse("this is also an input", "Choose another output name", file=output)
        if output.resolve() in seen:
            raise refuse("two outputs have this name", "Give each its own name", file=output)
        seen.add(output.resolve())


def _draft_beside(path: Path) -> Path:
    return path.with_name(f".{uuid.uuid4().hex[:12]}.partial{path.suffix}")


@contextmanager
def _explaining_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise refuse(
            f"cannot be written ({error.strerror or error})",
            "Close it if it is open in another program, or choose another place",
            file=path,
        ) from error


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a draft to write, which takes the place of ``path`` only if the block succeeds."""
    if path.exists() and not path.is_file():
        raise refuse("this is not an ordinary file", "Give the name of a file to write", file=path)
    draft = _draft_beside(path.resolve())
    with _explaining_failures(path):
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
    target = path.resolve()
    if target.exists() and (
        not target.is_dir() or {entry.name for entry in target.iterdir()} - set(replaceable)
    ):
        raise refuse("this exists and is not an empty folder", "Name a new folder", file=path)
    if target == Path.cwd():
        raise refuse("this is the current folder", "Name a new folder inside it", file=path)
    draft, previous = _draft_beside(target), _draft_beside(target)
    with _explaining_failures(path):
        try:
            draft.mkdir(parents=True)
            yield draft
            if target.exists():
                target.rename(previous)
            draft.rename(target)
            shutil.rmtree(previous, ignore_errors=True)
        finally:
            if previous.exists() and not target.exists():
                previous.rename(target)
            shutil.rmtree(draft, ignore_errors=True)
