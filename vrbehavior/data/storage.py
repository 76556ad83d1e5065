"""The folder that holds a saved Study or Behavior: CSV tables, and one JSON file about them."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from vrbehavior import __version__
from vrbehavior._utils.files import whole_folder
from vrbehavior.data import schema
from vrbehavior.data.csv_tables import read_csv, write_csv
from vrbehavior.data.receipt import Entry, Receipt
from vrbehavior.errors import InputError, Notice, refuse

# An older reader would miss what each added: 2 orientations, grabs and axes, and 3 the receipt, why
# a trial's movement is unknown, and the mark before text that starts like a formula.
FORMAT_VERSION = 3
MANIFEST = "vrbehavior.json"
TABLES = ("trials", "samples", "exclusions", "actions")
FILES = (MANIFEST, *(f"{name}.csv" for name in TABLES))

_REMEDY = "Restore the folder as vrbehavior saved it, or save the results again"


def is_saved(path: Path) -> bool:
    """Whether ``save`` or ``convert`` wrote this folder, even if its manifest is now lost."""
    ours = [MANIFEST], ["trials.csv", "samples.csv", "exclusions.csv"]
    return any(all(os.path.isfile(path / name) for name in names) for names in ours)  # noqa: PTH113


def save_folder(folder: Path, tables: Mapping[str, pd.DataFrame], facts: Mapping[str, Any]) -> None:
    """Write a new folder, or replace one that holds an earlier save and nothing else."""
    manifest = {
        "format_version": FORMAT_VERSION,
        "written_by": f"vrbehavior {__version__}",
        **facts,
        "warning_kinds": [Notice(text).kind for text in facts["warnings"]],
        "tables": {
            name: {
                "rows": len(table),
                "columns": {column: schema.type_of(table[column]) for column in table.columns},
            }
            for name, table in tables.items()
        },
    }
    with whole_folder(folder, FILES if os.path.exists(folder / MANIFEST) else ()) as draft:  # noqa: PTH110
        for name, table in tables.items():
            with (draft / f"{name}.csv").open("wb") as stream:
                write_csv(table, stream)
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def _warnings_of(manifest: Mapping[str, Any]) -> list[Notice]:
    texts = manifest["warnings"]
    # Folders without kinds get the only one that is needed again: analysis replaces that warning.
    noisy = ["noisy" if text.startswith("The traces may be too noisy") else "" for text in texts]
    kinds = manifest.get("warning_kinds", noisy)
    return [Notice(text, kind) for text, kind in zip(texts, kinds, strict=True)]


def _settings_of(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings, having checked those that later steps compute with."""
    settings = {**manifest["settings"]}
    for name, value in settings.get("detector", {}).items():
        if not isinstance(value, str if name == "method" else int | float | None):
            raise TypeError(f"detector.{name}")
    if not all(isinstance(reason, str) for reason in settings.get("reading_exclusions", ())):
        raise TypeError("reading_exclusions")
    return settings


def _receipt_of(manifest: Mapping[str, Any]) -> Receipt:
    entries = tuple(Entry(*map(str, entry)) for entry in manifest.get("receipt", ()))
    if not all(re.fullmatch(r"(\d+(-\d+)?(, (?=.)|$))*", entry.rows) for entry in entries):
        raise ValueError("receipt")
    return Receipt(entries)


def load_folder(folder: Path) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """Read the tables and the facts that ``save_folder`` wrote."""
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format_version"] > FORMAT_VERSION:
            what = "a later release of vrbehavior wrote this folder, in a newer format"
            raise refuse(what, "Upgrade vrbehavior to open it", file=path)
        listed, has_marks = manifest["tables"], manifest["format_version"] >= 3
        tables = {
            name: read_csv(folder / f"{name}.csv", listed[name]["columns"], has_marks=has_marks)
            for name in TABLES
            if name != "actions" or name in listed
        }
        for name, table in tables.items():
            if len(table) != listed[name]["rows"]:
                what = f"the file has {len(table)} rows, but {listed[name]['rows']} were saved"
                raise refuse(what, _REMEDY, file=folder / f"{name}.csv")
        facts = {
            "settings": _settings_of(manifest),
            "sources": {name: str(digest) for name, digest in manifest["sources"].items()},
            "warnings": tuple(_warnings_of(manifest)),
            "receipt": _receipt_of(manifest),
        }
    except InputError:
        raise
    except (FileNotFoundError, NotADirectoryError) as error:
        what = f"this is not a folder of saved results: it has no {MANIFEST}"
        remedy = "Restore that file, or give a folder that .save() wrote. For logs, use vb.read"
        raise refuse(what, remedy, file=folder) from error
    except OSError as error:
        what = f"the file cannot be read ({error.strerror})"
        raise refuse(what, "Correct its name, or get permission to read it", file=path) from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        what = f"this file is damaged, as after an edit or an incomplete copy ({error!r})"
        raise refuse(what, _REMEDY, file=path) from error
    return tables, facts
