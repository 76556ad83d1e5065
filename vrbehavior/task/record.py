"""What else happened in a session, as one line of JSON for each event. It is only added to."""

import json
import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from vrbehavior.task.log import sync_folder

Event = dict[str, Any]

RECORDS_FOLDER = "records"


class Record:
    """The ``events`` of one participant's session. Each has a ``kind`` and a ``time``."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.events: list[Event] = []
        for line in path.read_bytes().splitlines() if path.exists() else []:
            with suppress(ValueError):  # a line that was cut off was never acknowledged
                self.events.append(json.loads(line))

    def of(self, kind: str) -> list[Event]:
        """Return the events of one kind, in order."""
        return [event for event in self.events if event["kind"] == kind]

    def add(self, kind: str, **facts: Any) -> None:
        """Put an event on the disk, or raise ``OSError``."""
        now = datetime.now().astimezone().isoformat(timespec="seconds")
        event = {"kind": kind, "time": now, **facts}
        line = json.dumps(event, ensure_ascii=False).encode() + b"\n"
        self.path.parent.mkdir(exist_ok=True)
        with self.path.open("a+b") as file:
            file.seek(max(file.tell() - 1, 0))
            is_cut_off = file.read() not in (b"", b"\n")
            file.write(b"\n" * is_cut_off + line)
            file.flush()
            os.fsync(file.fileno())
        if not self.events:
            sync_folder(self.path.parent)
        self.events.append(event)
