"""What else happened in a session, as one line of JSON for each event. It is only added to."""

import json
import os
from datetime import datetime
from pathlib import Path
from typing import Any

from vrbehavior.errors import refuse
from vrbehavior.task.log import sync_folder

Event = dict[str, Any]

RECORDS_FOLDER = "records"


class Record:
    """The ``events`` of one participant's session. Each has a ``kind`` and a ``time``."""

    def __init__(self, path: Path) -> None:
        self.path = path
        text = path.read_bytes() if path.exists() else b""
        self._n_bytes = text.rfind(b"\n") + 1  # a crash or a full disk can cut off the last line
        try:
            self.events: list[Event] = list(map(json.loads, text[: self._n_bytes].splitlines()))
        except ValueError:
            what = "this record of a session was changed, and can no longer be read"
            raise refuse(what, "Put back the file as it was written", file=path) from None

    def of(self, kind: str) -> list[Event]:
        """Return the events of one kind, in order."""
        return [event for event in self.events if event["kind"] == kind]

    def add(self, kind: str, **facts: Any) -> None:
        """Put an event on the disk, or raise ``OSError``."""
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        event = {"kind": kind, "time": now, **facts}
        line = json.dumps(event, ensure_ascii=False).encode() + b"\n"
        self.path.parent.mkdir(exist_ok=True)
        with self.path.open("ab") as file:
            # Whatever lies past the last whole event was never acknowledged.
            file.truncate(self._n_bytes)
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
        self._n_bytes += len(line)
        if not self.events:
            sync_folder(self.path.parent)
        self.events.append(event)
