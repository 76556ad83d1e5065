"""A plan's folder, as the task needs it: each participant's trials, and the settings."""

import re
import threading
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from vrbehavior.data import schema, targets
from vrbehavior.errors import InputError, quoted, refuse
from vrbehavior.io.layout.findings import ROW
from vrbehavior.io.opening import open_plan
from vrbehavior.stimuli import chains, pairs
from vrbehavior.stimuli.design.folder import SETUPS, TASK_FILE, TRIALS_FILE, setup_named
from vrbehavior.task.settings import read_settings

Row = dict[str, Any]

_PATH = re.compile(r"\.\.|^[/\\]|^\w:")
_NOT_PLANNED = ("response_match", "correct", "rt_s", "has_trace")  # which reading adds


def _setup(name: str) -> str:
    # The lists of a plan of version 1 name no setup.
    if not (setup := "Action" if name == schema.KEY_DEFAULTS["setup"] else setup_named(name)):
        raise ValueError(f"Choose among {', '.join(SETUPS)}")
    return setup


def _shape(spelling: str) -> str:
    try:
        return chains.checked(spelling)
    except InputError as error:
        raise ValueError(error.problems[0].remedy) from None


Part = Annotated[float, Field(ge=-1, le=1)]


class _Shown(BaseModel):
    """The columns of ``trials.csv`` from which the page shows a trial."""

    trial: int
    block: int = 1
    practice: bool = False
    setup: Annotated[str, AfterValidator(_setup)]
    same_side: Annotated[Literal["left", "right"], BeforeValidator(lambda v: str(v).lower())] = (
        "left"
    )
    is_match: bool
    disparity_deg: float
    axis: Literal[pairs.AXES]  # type: ignore[valid-type]
    shape: Annotated[str, AfterValidator(_shape)]
    movable_shape: Annotated[str, AfterValidator(_shape)]
    elevation_deg: float = Field(ge=-90, le=90)
    target_qx: Part
    target_qy: Part
    target_qz: Part
    target_qw: Part
    movable_qx: Part
    movable_qy: Part
    movable_qz: Part
    movable_qw: Part

    @classmethod
    def of(cls, row: Row, path: Path) -> Self:
        try:
            return cls.model_validate({name: v for name, v in row.items() if v is not None})
        except ValidationError as error:
            fault = error.errors()[0]
        place: dict[str, Any] = {"file": path, "row": row[ROW], "column": fault["loc"][0]}
        if fault["type"] == "missing":
            what = "the task needs a value here to show the trial"
            raise refuse(what, "Fill it in, or plan the study with vrbehavior design", **place)
        remedy = fault["msg"].removeprefix("Value error, ").replace("Input should", "It should")
        raise refuse(f"the task cannot show {quoted(fault['input'])}", remedy, **place)


def _read_lists(path: Path) -> dict[str, list[Row]]:
    table = open_plan(path)
    unused = [name for name in ("session", "cohort") if table[name].nunique() <= 1]
    columns = [
        name for name in table.columns if name[0] != " " and name not in (*_NOT_PLANNED, *unused)
    ]
    lists: dict[str, list[Row]] = {}
    spelled: dict[str, str] = {}
    rows: list[Any] = table.astype(object).where(table.notna(), None).to_dict("records")
    for row in rows:
        name, place = row["participant"], {"file": path, "row": row[ROW]}
        if _PATH.search(name) or len(name) > 24:
            what = f"the participant's name {quoted(name)} cannot be the name of their log"
            raise refuse(what, "Use a short code that is not a path, such as P01", **place)
        if spelled.setdefault(name.casefold(), name) != name:
            what = f"the participants {quoted(spelled[name.casefold()])} and {quoted(name)} differ "
            raise refuse(what + "only in letter case", "Give each a name of their own", **place)
        checked = _Shown.of(row, path).model_dump()
        lists.setdefault(name, []).append({column: row[column] for column in columns} | checked)
    return lists


def for_the_page(row: Row) -> Row:
    """Return what the page needs of a planned trial, with each quaternion as a list."""
    poses = {"target": targets.TARGET, "movable": targets.MOVABLE}
    shown = {name: row[name] for name in _Shown.model_fields if not name[:-1].endswith("_q")}
    return shown | {role: [row[part] for part in parts] for role, parts in poses.items()}


def stamp(path: Path) -> tuple[int, int] | None:
    """Return something that changes when a file does, or None if there is no such file."""
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_mtime_ns, status.st_size


class Plan:
    """Follows ``trials.csv`` and ``task.toml`` while they are edited.

    While an edit has broken either, ``fault`` says how, and the rest is as it was before.
    """

    def __init__(self, folder: Path) -> None:
        if not (folder / TRIALS_FILE).is_file():
            what = f"this is not the folder of a plan, since it holds no {TRIALS_FILE}"
            remedy = "Give the folder that vrbehavior design wrote"
            raise refuse(what, remedy, file=folder)
        self.folder, self.fault, self._lock = folder, "", threading.Lock()
        self._stamps = self._stamps_now()
        self._read()

    def _stamps_now(self) -> list[tuple[int, int] | None]:
        return [stamp(self.folder / name) for name in (TRIALS_FILE, TASK_FILE)]

    def _read(self) -> None:
        self.settings = read_settings(self.folder / TASK_FILE).model_dump()
        self.lists = _read_lists(self.folder / TRIALS_FILE)

    def refresh(self) -> None:
        """Read the files again if they have changed."""
        with self._lock:
            if (stamps := self._stamps_now()) != self._stamps:
                self._stamps, self.fault = stamps, ""
                try:
                    self._read()
                except InputError as error:
                    self.fault = str(error)
