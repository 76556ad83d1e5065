"""The run command."""

import signal
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from vrbehavior.cli import terminal
from vrbehavior.cli.options import option
from vrbehavior.errors import check_range, refuse

_PLAN = "The folder that vrbehavior design wrote."
_PORT = "The port of the experimenter's page. With --headset, the next one is used too."
_HEADSET = "Also serve the task to headsets on the local network, over HTTPS and with a code."
_EXAMPLE = "Try a short demonstration of all three setups. Its data are not kept."


def _example_plan(folder: Path) -> Path:
    from vrbehavior.stimuli.design.folder import SETUPS, TASK_FILE, design

    design(folder, participants=6, setups=SETUPS, order="fixed", trials=8, disparities=[60, 120])
    (folder / TASK_FILE).write_text('[feedback]\nwhen = "always"\n', "utf-8")
    return folder


def run(
    plan: Annotated[Path | None, Argument(metavar="PLAN", help=_PLAN, show_default=False)] = None,
    port: Annotated[int, option("N", _PORT)] = 8000,
    headset: Annotated[bool, Option("--headset", help=_HEADSET)] = False,
    example: Annotated[bool, Option("--example", help=_EXAMPLE)] = False,
) -> None:
    """Run a planned study in the browser of a headset, or on a screen.

    The logs are written to the plan's folder as each trial ends. Stop it with Ctrl+C.
    """
    import tempfile
    import webbrowser
    from urllib.parse import urlencode

    from vrbehavior.stimuli.design.folder import TASK_FILE
    from vrbehavior.task.serving import LOOPBACK, serving

    if bool(plan) == example:
        what = "both a plan and --example were given" if example else "no plan was given"
        remedy = "Either name the folder that vrbehavior design wrote, or use --example"
        raise refuse(what, remedy)
    check_range("--port", port, 0, 65534, "")
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
        stack.callback(signal.signal, signal.SIGTERM, earlier)
        folder = plan or _example_plan(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        server = stack.enter_context(serving(folder, port, headset=headset))
        task = f"{server.address}task?{urlencode({'participant': server.first_participant})}"
        terminal.say(f"Experimenter's page:  {server.address}")
        if example:
            terminal.say(f"The demonstration:    {task}")
        for address in server.headset_addresses:
            terminal.say(f"In the headset:       {address}")
        if headset:
            terminal.say(f"The code:             {address.rpartition('/')[2]}")
        sys.stdout.flush()
        if not (folder / TASK_FILE).exists():
            terminal.note(
                f"This plan has no {TASK_FILE}, so the task has its default settings. To change "
                "them, copy that file from a new plan."
            )
        if any(LOOPBACK in address for address in server.headset_addresses):
            terminal.note("This computer is on no network. Join the headset's, and start again.")
        kept = (
            "The demonstration's data are not kept" if example else f"Logs go to {folder / 'logs'}"
        )
        terminal.note(f"{kept}. Leave this window open, and press Ctrl+C to stop.")
        if sys.stdout.isatty():
            webbrowser.open(task if example else server.address)
        while True:
            time.sleep(3600)
