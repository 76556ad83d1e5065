"""Read TOML files of settings, in which an unknown key or a wrong value is an error."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from vrbehavior.errors import InputError, Problem, quoted, refuse

MAX_BYTES = 1_000_000


def read_toml(path: Path) -> dict[str, Any]:
    """Read a file's values, without checking them."""
    try:
        if path.stat().st_size > MAX_BYTES:
            what = "this file is over 1 MB, which is too large for a file of settings"
            raise refuse(what, "Give the .toml file of settings here, and not a log", file=path)
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        what = f"this file cannot be opened ({error.strerror})"
        remedy = "Correct its name or folder, or get permission to read it"
        raise refuse(what, remedy, file=path) from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        what = f"this is not valid TOML, the format of settings files ({error})"
        remedy = (
            'In a text editor, write each setting as name = "value", and save the file as UTF-8. A '
            "text with quotation marks, backslashes or several lines goes between ''' and '''"
        )
        raise refuse(what, remedy, file=path) from error


class Settings(BaseModel):
    """A section of a settings file."""

    # Most commands check no file of settings, and should not wait for the checks to be built.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def from_file(cls, path: Path) -> Self:
        """Read and check a TOML file."""
        return cls.from_values(read_toml(path), path)

    @classmethod
    def from_values(cls, values: object, path: Path) -> Self:
        """Check settings that came from ``path``."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError([cls._problem(fault, path) for fault in error.errors()]) from None

    @classmethod
    def _problem(cls, fault: Mapping[str, Any], path: Path) -> Problem:
        key = quoted(".".join(str(p + 1 if isinstance(p, int) else p) for p in fault["loc"]))
        if fault["type"] == "missing":
            return Problem(f"the setting {key} is missing", "Add it to the file", str(path))
        if fault["type"] == "extra_forbidden":
            section: Any = cls
            for name in fault["loc"][:-1]:
                is_item = isinstance(name, int)
                section = get_args(section)[0] if is_item else section.model_fields[name].annotation
            return Problem(
                f"there is no setting {key}",
                f"Remove it, or use one of {', '.join(section.model_fields)}",
                str(path),
            )
        remedy = fault["msg"].removeprefix("Value error, ").replace("Input should", "It should")
        return Problem(f"{key} cannot be {quoted(fault['input'])}", remedy, str(path))
