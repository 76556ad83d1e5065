"""A progress bar on standard error, which appears only once work has taken a while."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

DELAY_S = 0.7


def _started_bar(description: str, total: float) -> Any:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    bar = Progress(
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not (console.is_terminal or console.is_jupyter),
    )
    bar.add_task(escape(description), total=total)
    bar.start()
    return bar


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with each amount of work done."""
    began, done = time.monotonic(), 0.0
    bar: Any = None

    def advance(amount: float) -> None:
        nonlocal bar, done
        done += amount
        if bar is None and done < total and time.monotonic() - began > DELAY_S:
            bar = _started_bar(description, total)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done)

    try:
        yield advance
    finally:
        if bar is not None and not bar.disable:
            bar.stop()
