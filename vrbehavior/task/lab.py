"""All the sessions of a plan, and what the experimenter sees of them."""

import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from vrbehavior.errors import counted, quoted
from vrbehavior.stimuli.design.folder import LOGS_FOLDER, STUDY_FILE, TRIALS_FILE
from vrbehavior.task.analyses import Analyses, Printed
from vrbehavior.task.plan import Plan, stamp
from vrbehavior.task.refusals import RefusalError
from vrbehavior.task.session import Session

_LONG_GAP, _TOO_MANY_GAPS = "long gap between frames", 3  # as the participant's page has them


def _notes(session: Session) -> list[str]:
    notes = []
    if session.in_force != session.planned:
        notes.append(
            "The plan was edited after this session began. The session keeps the trials and "
            "settings that it began with."
        )
    if n_aside := len(session.record.of("set_aside")):
        notes.append(
            f"Another page also sent {counted(n_aside, 'trial')}, which were kept out of the log. "
            "Make sure that only one person took part under this name."
        )
    n_gaps = sum(event["reason"] == _LONG_GAP for event in session.record.of("voided"))
    if n_gaps >= _TOO_MANY_GAPS and not session.is_finished:
        notes.append(
            f"The participant's device has stalled {n_gaps} times, and each time the trial must be "
            "repeated. Close its other programs and tabs. On a screen, also make the window "
            "smaller, or switch on the browser's graphics acceleration. If it goes on, close the "
            "page and open this session on a faster device."
        )
    return notes


class Lab:
    """``invited`` are the participants whom a waiting headset offers to begin with."""

    def __init__(self, plan: Plan, scratch: Path) -> None:
        self.plan, self.analyses = plan, Analyses()
        self.invited: list[str] = []
        self.headset_addresses: list[str] = []
        self.report_file = scratch / "report.html"
        self._sessions: dict[str, Session] = {}
        self._started_s, self._reported = time.monotonic(), ""

    def session(self, participant: str) -> Session:
        """Return a participant's session, or refuse a name that the plan lacks."""
        self.plan.refresh()
        if participant not in self.plan.lists:
            raise RefusalError(
                "unplanned",
                f"The plan has no participant {quoted(participant)}. Choose one on the "
                "experimenter's page.",
            )
        return self._sessions.setdefault(
            participant, Session(self.plan, participant, self._started_s)
        )

    def verdict(self, session: Session) -> dict[str, Any]:
        """Return the verdict of ``check --plan`` on a held session, and start it if need be."""
        folder = self.plan.folder.absolute()
        files = [*map(Path.absolute, session.log.files), folder / TRIALS_FILE]
        inputs = str(list(map(stamp, files)))
        for event in session.record.of("verdict")[-1:]:
            if event["inputs"] == inputs:
                return {"word": event["word"], "text": event["text"]}
        printed = self.analyses.result("check", *files[:-1], "--plan", folder, inputs=inputs)
        if printed is None:
            return {"word": "checking", "text": ""}
        word = {0: "KEEP", 1: "DOUBTFUL"}.get(printed.status)
        if word and printed.text.startswith("Session of"):
            with suppress(OSError):  # it is recorded only to save working it out again
                session.record.add("verdict", inputs=inputs, word=word, text=printed.text)
            return {"word": word, "text": printed.text}
        return {"word": "failed", "text": printed.text}

    def report(self, *, is_waiting: bool) -> Printed | None:
        """Return what ``report`` printed, or None while it is running.

        A page that ``is_waiting`` gets the report that it asked for, though trials have come since.
        """
        folder = self.plan.folder.absolute()
        files = [folder / STUDY_FILE, *sorted((folder / LOGS_FOLDER).glob("[!.]*"))]
        if not is_waiting:
            self._reported = str(list(map(stamp, files)))
        arguments = "report", files[0], "-o", self.report_file
        printed = self.analyses.result(*arguments, inputs=self._reported)
        if printed and printed.status:  # most often, too few have taken part for the planned tests
            return self.analyses.result(*arguments, "--without-tests", inputs=self._reported)
        return printed

    def _progress(self, session: Session) -> dict[str, Any]:
        trials, done = session.in_force["trials"], session.record.of("trial")
        right = {row["trial"]: row["is_match"] for row in trials if not row["practice"]}
        answers = [(e["values"]["response_match"], right.get(e["trial"])) for e in done]
        scores = [given == wanted for given, wanted in answers if None not in (given, wanted)]
        return {
            "setups": list(dict.fromkeys(row["setup"] for row in trials)),
            "group": trials[0].get("group"),
            "n_trials": len(trials),
            "n_stored": len(session.log.trials),
            "accuracy": sum(scores) / len(scores) if scores else None,
            "last": done[-1]["values"] if done else None,
            "phase": session.phase if session.is_connected else None,
            "finished": session.is_finished,
            "invited": session.participant in self.invited,
            "voided": [
                {key: event[key] for key in ("trial", "reason")}
                for event in session.record.of("voided")
            ],
            "notes": _notes(session),
            "verdict": self.verdict(session) if session.is_finished else None,
        }

    def overview(self) -> dict[str, Any]:
        """Return everything that the experimenter's page shows."""
        self.plan.refresh()
        rows = []
        for participant in self.plan.lists:
            try:
                with (session := self.session(participant)).held():
                    trouble, progress = session.trouble, self._progress(session)
            except RefusalError as refusal:
                trouble, progress = str(refusal), None
            rows.append({"participant": participant, "trouble": trouble, "progress": progress})
        return {
            "folder": str(self.plan.folder.absolute()),
            "fault": self.plan.fault,
            "headset_addresses": self.headset_addresses,
            "participants": rows,
        }
