"""Spread independent jobs over the cores, or over a cluster, through joblib."""

import pickle
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from typing import TypeVar, cast

from vrbehavior._utils.progress import progress
from vrbehavior.errors import quoted, refuse

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_WORTH_WORKERS_S = 5.0  # starting them takes a few seconds, so less work than this stays here

_in_a_job = ContextVar("in_a_job", default=False)


def check_jobs(n_jobs: int | None) -> None:
    """Refuse a number of workers that joblib would not take."""
    if n_jobs is not None and (not isinstance(n_jobs, int) or n_jobs == 0 or n_jobs < -1):
        what = f"the number of workers (n_jobs, or --jobs) cannot be {quoted(n_jobs)}"
        raise refuse(what, "Give a whole number from 1, or leave it out to use every core")


def _job(function: Callable[[Item], Outcome], item: Item) -> tuple[Outcome, list[Warning]]:
    """Run one job on one thread, so that its sums do not depend on where it runs."""
    from threadpoolctl import threadpool_limits

    token = _in_a_job.set(True)
    try:
        with warnings.catch_warnings(record=True, action="always") as caught, threadpool_limits(1):
            return function(item), [cast("Warning", each.message) for each in caught]
    finally:
        _in_a_job.reset(token)


def _pickled(function: object) -> bytes | None:
    """The function as it is sent with every job, or None if it cannot be sent."""
    import cloudpickle

    try:
        return cast("bytes", cloudpickle.dumps(function))
    except Exception:  # a user's agent may hold a lock, an open file or anything else
        return None


def _sent_job(function: bytes, item: object) -> tuple[object, list[Warning]]:
    return _job(pickle.loads(function), item)


def _finished(
    function: Callable[[Item], Outcome], items: Sequence[Item], n_jobs: int | None
) -> Iterator[tuple[Outcome, list[Warning]]]:
    import joblib

    # The first job runs here. That shows a fault at once, and fills the caches that all share.
    began_s = time.monotonic()
    yield _job(function, items[0])
    left_s = (time.monotonic() - began_s) * (len(items) - 1)
    backend, configured = joblib.parallel.get_active_backend()
    n_workers = (
        n_jobs or configured or (-1 if left_s > _WORTH_WORKERS_S else backend.default_n_jobs)
    )
    stays_here = n_workers == 1 or len(items) == 1 or _in_a_job.get()
    if stays_here or (sent := _pickled(function)) is None:
        yield from (_job(function, item) for item in items[1:])
    else:
        jobs = (joblib.delayed(_sent_job)(sent, item) for item in items[1:])
        yield from joblib.Parallel(n_workers, return_as="generator", max_nbytes=None)(jobs)


def run_each(
    function: Callable[[Item], Outcome],
    items: Sequence[Item],
    description: str,
    n_jobs: int | None = None,
) -> Iterator[Outcome]:
    """Yield ``function(item)`` for each item in order, with a progress bar.

    Without ``n_jobs``, it follows ``joblib.parallel_config``, or else uses every core. Each job
    must seed its own random numbers. The jobs' warnings are given here, once each.
    """
    check_jobs(n_jobs)
    said = set()
    with progress(description, len(items)) as advance:
        for outcome, caught in _finished(function, items, n_jobs) if len(items) else ():
            for warning in caught:
                if str(warning) not in said:
                    said.add(str(warning))
                    warnings.warn(warning, stacklevel=2)
            advance(1)
            yield outcome
