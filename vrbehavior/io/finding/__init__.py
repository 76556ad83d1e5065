"""Find the logs among the files and folders that a user names."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from vrbehavior.io.finding.discovery import Source, find_sources
from vrbehavior.io.finding.text_files import why_no_log
from vrbehavior.io.layout.columns import Layout
from vrbehavior.io.layout.findings import Findings


def find_logs(
    source: Source | Iterable[Source], sheet: Path | None, layout: Layout, findings: Findings
) -> list[Path | pd.DataFrame]:
    """Return the sources that hold logs, and warn of each file that is passed over."""
    found = find_sources(source, sheet)
    texts = [item for item in found.sources if isinstance(item, Path) and item in found.optional]
    others = {path: why for path in texts if (why := why_no_log(path, layout))}
    if len(others) == len(found.sources):  # with no log at all, say what the likeliest ones lack
        notes = {path: why for path, why in others.items() if why.kind == "notes"}
        others = notes if len(notes) < len(others) else {}
    findings.warnings += [*found.notes, *others.values()]
    return [item for item in found.sources if not (isinstance(item, Path) and item in others)]
