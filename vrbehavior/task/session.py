"""One participant's session: which page may run it, and what becomes of the items that it sends.

Each page that opens the session gets a new *lease*, and only the newest may post. A trial goes in
the log unless a page with a later lease has logged one since, so that two pages can never mix. The
log alone says which trials are done, and all the rest is in the record: a restart loses nothing.
"""

import re
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

from vrbehavior import __version__
from vrbehavior.errors import InputError, numbered, quoted, refuse
from vrbehavior.stimuli.design.folder import LOGS_FOLDER
from vrbehavior.task import posts
from vrbehavior.task.log import Log
from vrbehavior.task.plan import Plan, Row, for_the_page, stamp
from vrbehavior.task.record import RECORDS_FOLDER, Event, Record
from vrbehavior.task.refusals import RefusalError

RECORD_VERSION = 1
SILENCE_S = 6.0  # a page that has not been heard from for this long has lost its claim


def _file_stem(participant: str) -> str:
    """Return a name that any system allows for a file, and that no other participant has."""
    stem = re.sub(r"[^\w-]", lambda match: quote(match[0], safe=""), participant)
    stem = stem.replace(".", "%2E").replace("~", "%7E")
    is_a_device = re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", stem, re.IGNORECASE)  # on Windows
    return f"%{ord(stem[0]):02X}{stem[1:]}" if is_a_device else stem


class Session:
    """Use it inside ``held``, which admits one thread at a time."""

    log: Log
    record: Record

    def __init__(self, plan: Plan, participant: str, started_s: float) -> None:
        self.plan, self.participant = plan, participant
        self.phase: str | None = None  # as the page last gave it
        self.trouble = ""  # why the last write failed
        # The page that held the lease before a restart gets time to come back.
        self._heard_s = started_s
        self._lock, self._stamps = threading.Lock(), list[object]()

    def _stamps_now(self) -> list[object]:
        return [stamp(self.record.path), *self.log.stamps()]

    def _load(self) -> None:
        stem, folder, self._stamps = _file_stem(self.participant), self.plan.folder, []
        self.log = Log(folder / LOGS_FOLDER, stem, self.participant)
        self.record = Record(folder / RECORDS_FOLDER / f"{stem}.jsonl")
        if gone := sorted({e["trial"] for e in self.record.of("trial")} - set(self.log.trials)):
            raise refuse(
                f"{quoted(self.participant)} has done {numbered(gone, 'trial')} that the folder "
                f"{LOGS_FOLDER} no longer holds",
                "Put the log back. Or, to run this participant again from the start, move both "
                f"the log and {RECORDS_FOLDER}/{self.record.path.name} out of the plan's folder",
            )

    @contextmanager
    def held(self) -> Iterator[None]:
        """Hold the session, as it is on the disk, even if someone has moved its files."""
        with self._lock:
            try:
                if not self._stamps or self._stamps != self._stamps_now():
                    self._load()
                try:
                    yield
                finally:
                    self._stamps = self._stamps_now()
            except InputError as error:
                raise RefusalError("plan", str(error)) from None
            except OSError as error:
                self.trouble = (
                    f"The data of {quoted(self.participant)} cannot be saved "
                    f"({error.strerror or error}). Free some space on the disk, and make sure that "
                    "you may write to the plan's folder. Leave the participant's page open: it "
                    "keeps its trials, and sends them again."
                )
                raise RefusalError("disk", self.trouble) from None

    @property
    def _leases(self) -> list[str]:
        return [event["lease"] for event in self.record.of("opened")]

    def _given_to(self, lease: str | None) -> Event:
        """Return the ``settings`` and ``trials`` that the page with this lease got."""
        given: Event = {}
        for event in self.record.of("opened"):
            given = event.get("plan", given)
            if event["lease"] == lease:
                break
        return given

    @property
    def in_force(self) -> Event:
        """The ``settings`` and ``trials``. They follow the plan until a trial has been logged."""
        if done := self.record.of("trial"):
            return self._given_to(done[0]["lease"])
        return self.planned

    @property
    def planned(self) -> Event:
        """The ``settings`` and ``trials`` as the plan's files give them now."""
        return {"settings": self.plan.settings, "trials": self.plan.lists.get(self.participant, [])}

    @property
    def is_finished(self) -> bool:
        """Whether the log holds every trial."""
        return {row["trial"] for row in self.in_force["trials"]} <= set(self.log.trials)

    @property
    def is_connected(self) -> bool:
        """Whether the page with the newest lease has lately been heard from."""
        is_recent = time.monotonic() - self._heard_s < SILENCE_S
        return bool(self._leases) and is_recent and self.phase != "closed"

    def _progress(self) -> dict[str, Any]:
        return {"stored": list(self.log.trials), "finished": self.is_finished}

    def open(self, earlier_lease: str | None) -> dict[str, Any]:
        """Give a page the session and a new lease, unless another page is running it."""
        if self.plan.fault and not self.record.of("trial"):
            raise RefusalError("plan", self.plan.fault)
        given = self.in_force
        if self.is_connected and earlier_lease != self._leases[-1] and not self.is_finished:
            message = f"The session of {quoted(self.participant)} is open on another page."
            raise RefusalError("in_use", message, settings=given["settings"])
        self.record.add(
            "opened",
            lease=secrets.token_hex(8),
            format_version=RECORD_VERSION,
            vrbehavior=__version__,
            **({} if given == self._given_to(None) else {"plan": given}),
        )
        self._heard_s, self.phase, self.trouble = time.monotonic(), "instructions", ""
        return {
            "participant": self.participant,
            "study": self._leases[0],
            "lease": self._leases[-1],
            "settings": given["settings"],
            "trials": list(map(for_the_page, given["trials"])),
            "voided": [event["trial"] for event in self.record.of("voided")],
            **self._progress(),
        }

    def hear(self, lease: str, phase: str | None = None) -> None:
        """Note that a page is there, or refuse it if its lease is not the newest."""
        if [lease] != self._leases[-1:]:
            message = f"The session of {quoted(self.participant)} has moved to another page."
            raise RefusalError("replaced", message)
        self._heard_s, self.phase = time.monotonic(), phase or self.phase

    def _planned_row(self, item: posts.Trial | posts.Voided) -> Row:
        for row in self._given_to(item.lease)["trials"]:
            if row["trial"] == item.trial:
                return dict(row)
        message = f"The list of {quoted(self.participant)} has no trial {item.trial}."
        raise RefusalError("malformed", message)

    def _add_trial(self, item: posts.Trial) -> str:
        planned, done = self._planned_row(item), self.record.of("trial")
        later_leases = self._leases[self._leases.index(item.lease) + 1 :]
        # A crash or a full disk can come between the log and the record. The page then sends the
        # log's last trial again, and only its event is still to be written.
        is_half_done = self.log.trials[-1:] == [item.trial] and all(
            event["trial"] != item.trial for event in done
        )
        if not is_half_done:
            if item.trial in self.log.trials or any(e["lease"] in later_leases for e in done):
                self.record.add("set_aside", **item.model_dump(exclude={"kind"}))
                return "set_aside"
            n_voided = sum(event["trial"] == item.trial for event in self.record.of("voided"))
            self.log.add(planned, item, attempt=n_voided + 1)
        self.record.add(**item.model_dump(exclude={"frames"}))
        return "stored"

    def store(self, item: posts.Item) -> dict[str, Any]:
        """Put an item on the disk, once, and say what became of it."""
        if item.lease not in self._leases:
            message = f"This item is not from this plan's session of {quoted(self.participant)}."
            raise RefusalError("malformed", message)
        if any(event.get("id") == item.id for event in self.record.events):
            outcome = "repeat"
        elif isinstance(item, posts.Trial):
            outcome = self._add_trial(item)
        else:
            if isinstance(item, posts.Voided):
                self._planned_row(item)
            self.record.add(**item.model_dump())
            outcome = "stored"
        self.trouble = ""
        return {"outcome": outcome, **self._progress()}
