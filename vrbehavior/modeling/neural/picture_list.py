"""The pictures that a user asks an agent to judge: a table of file names, a folder or one file."""

from pathlib import Path

import pandas as pd

from vrbehavior._utils.files import PathLike
from vrbehavior._utils.natural_order import natural_key
from vrbehavior.data.schema import TEXT
from vrbehavior.errors import InputError, Problem, refuse
from vrbehavior.io.layout.columns import named
from vrbehavior.io.sheets.opening import Opener
from vrbehavior.stimuli.images import SUFFIXES
from vrbehavior.stimuli.pairs import ROLES

_BOTH = ("image",)


class PictureList:
    """``paths`` has each row's files, one for each of ``roles``. ``table`` has the rows as text."""

    def __init__(self, source: PathLike, images: PathLike | None = None) -> None:
        self.source = source = Path(source)
        self.roles: tuple[str, ...] = _BOTH
        if (source / "pairs.csv").is_file():  # as the stimuli command writes it
            self.source = source = source / "pairs.csv"
        if source.is_dir() or source.suffix.lower() in SUFFIXES:
            self._list_files(source)
        else:
            self._read_table(source, source.parent if images is None else Path(images))
        self.default_agent = "neural" if len(self.roles) == 2 else "neural-general"

    def _list_files(self, source: Path) -> None:
        folder = source if source.is_dir() else source.parent
        found = source.rglob("*") if source.is_dir() else [source]
        names = [
            path.relative_to(folder).as_posix()
            for path in found
            if path.suffix.lower() in SUFFIXES and path.is_file() and not path.name.startswith(".")
        ]
        if not names:
            remedy = f"Give a file that ends in {', '.join(SUFFIXES)}, or a folder of them"
            raise refuse("no picture file was found here", remedy, file=source)
        names.sort(key=natural_key)
        self.table = pd.DataFrame({"image": pd.array(names, TEXT)})
        self.paths: list[tuple[Path, ...]] = [(folder / name,) for name in names]
        self.rows = list(range(2, len(names) + 2))

    def _read_table(self, path: Path, folder: Path) -> None:
        sheet = Opener(frozenset([*ROLES, *_BOTH]), is_typed=True).sheet(path)
        if sheet.damaged:
            raise InputError(sheet.damaged)
        if not named(sheet, "image") or all(named(sheet, role) for role in ROLES):
            self.roles = ROLES
        columns = []
        for role in self.roles:
            if (column := named(sheet, role)) is None:
                remedy = (
                    "List each pair's two picture files in columns named target and movable, "
                    "or its one file in a column named image"
                )
                raise sheet.error("this column is missing", remedy, role)
            cells = (cell.strip().replace("\\", "/") for cell in sheet.columns[column].to_pylist())
            columns.append([folder / cell for cell in cells])
        if not len(sheet.rows):
            raise sheet.error("this table has a header but no rows", "Add a row for each pair")
        self.paths, self.rows = list(zip(*columns, strict=True)), sheet.rows.tolist()
        self.table = pd.DataFrame({n: pd.array(text, TEXT) for n, text in sheet.columns.items()})
        remedy = (
            "Correct the file name, or give the pictures' folder with --images (images= in Python)"
        )
        absent = [
            Problem(f"there is no file {image}", remedy, sheet.file, row, role)
            for row, paths in zip(self.rows, self.paths, strict=True)
            for role, image in zip(self.roles, paths, strict=True)
            if not image.is_file()
        ]
        if absent:
            raise InputError(absent)

    def beside(self, answers: pd.DataFrame) -> pd.DataFrame:
        """The rows with the answers. A column whose name is taken gets the ending ``_in_file``."""
        table = self.table
        for name in answers:
            kept = str(name)
            while kept in table:
                kept += "_in_file"
            table = table.rename(columns={name: kept})
        return table.join(answers)
