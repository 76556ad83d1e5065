"""The manifest of a shared data set: what we need to read it back, and BIDS has no place for."""

import json
from pathlib import Path
from typing import Literal, Self

from vrbehavior._utils.toml_settings import Settings
from vrbehavior.errors import refuse
from vrbehavior.io.formats.bids import MANIFEST

FORMAT_VERSION = 2  # 2 marks text that starts like a formula
RESTORE = "Restore the data set as vrbehavior shared it, or download it again"


class Column(Settings):
    """A column of ours, and its name in the data set."""

    name: str
    stored_as: str
    type: Literal["string", "number", "integer", "boolean"]


class Manifest(Settings):
    """The data set's columns, how it was made, and the SHA-256 hash of each of its other files."""

    format_version: int = FORMAT_VERSION
    written_by: str
    anonymised: bool
    n_withdrawn: int
    detector: dict[str, str | float]
    exclusion_rules: list[str]
    reading_exclusions: list[str]
    participant_columns: list[str]
    trials: list[Column]
    in_participants_file: list[str]
    exclusions: list[Column]
    files: dict[str, str]

    @classmethod
    def of(cls, folder: Path) -> Self:
        """Read a data set's manifest."""
        path = folder / MANIFEST
        try:
            values = json.loads(path.read_bytes())
            if values["format_version"] <= FORMAT_VERSION:
                return cls.model_validate(values)
        except OSError as error:
            what = f"this file cannot be read ({error.strerror})"
            raise refuse(what, RESTORE, file=path) from error
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise refuse("this file is damaged", RESTORE, file=path) from error
        what = "this data set was written by a newer version of vrbehavior"
        raise refuse(what, "Upgrade vrbehavior to read it", file=path)
