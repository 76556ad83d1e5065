"""A progress bar on standard error, which appears only once work has taken a while."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

DELAY_S = 0.7

_REFRESH_S = 0.1
_showing = threading.Lock()


def _in_notebook() -> bool:
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    return hasattr(shell, "kernel")  # Dask imports ipykernel outside a notebook too


def _show_in_terminal(description: str, share: Callable[[], float], over: threading.Event) -> None:
    """Draw the bar from its own thread, so that it also moves during one long call."""
    if over.wait(DELAY_S):
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn

    with Progress(
        SpinnerColumn(),
        *Progress.get_default_columns(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(description, total=1)
        while not over.wait(_REFRESH_S):
            bar.update(task, completed=share())


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with each amount of work done. Only the outermost work shows."""
    if not _showing.acquire(blocking=False):
        yield lambda amount: None
        return
    done, next_line_s, line = 0.0, time.monotonic() + DELAY_S, ""

    def advance(amount: float) -> None:
        nonlocal done, next_line_s, line
        done += amount
        # rich needs widgets in a notebook, where one rewritten line does as well.
        if _in_notebook() and done < total and time.monotonic() > next_line_s:
            next_line_s, line = time.monotonic() + DELAY_S, f"{description}: {done / total:.0%}"
            print(f"\r{line}", end="", flush=True)

    over = threading.Event()
    bar = threading.Thread(
        target=_show_in_terminal, args=(description, lambda: done / max(total, 1), over)
    )
    if sys.stderr is not None and sys.stderr.isatty() and not _in_notebook():
        bar.start()
    try:
        yield advance
    finally:
        over.set()
        _showing.release()
        if bar.is_alive():
            bar.join()
        if line:
            print("\r" + " " * len(line), end="\r", flush=True)
