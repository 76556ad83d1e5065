"""A stage's batches in order, drawn ahead by worker processes or else in this one.

A batch depends only on the recipe's seed, the stage's name and its own number, so it does not
matter who draws it.
"""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from multiprocessing import resource_tracker
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, get_worker_info

from vrbehavior.errors import refuse
from vrbehavior.modeling.neural.layers import on_one_thread
from vrbehavior.modeling.neural.training.machine import Machine
from vrbehavior.modeling.neural.training.stage import Batch, Draw


@dataclass
class Drawn:
    """A batch, and the processor time that a worker spent on it."""

    batch: Batch
    worker_s: float

    def pin_memory(self) -> Self:
        """Pin the tensors. The DataLoader asks for it, so that a GPU can copy them as it works."""
        pinned = (x.pin_memory() if isinstance(x, Tensor) else x for x in self.batch)
        return replace(self, batch=tuple(pinned))

    # Sent as bytes: tensors would go through shared memory, of which a container has too little.
    def __getstate__(self) -> bytes:
        return pickle.dumps(vars(self))

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))


@dataclass(frozen=True)
class Batches(Dataset[Drawn]):
    """Every batch of one stage, by its number. Workers get a copy of this, and nothing else."""

    draw: Draw
    seed: int
    stage: str

    def seeds(self, number: int) -> np.random.SeedSequence:
        """Where all the chance of one step comes from."""
        return np.random.SeedSequence([self.seed, 1, *self.stage.encode(), number])

    def __getitem__(self, index: int) -> Drawn:
        began_s = time.process_time()
        with on_one_thread():  # as in a worker
            batch = self.draw(np.random.default_rng(self.seeds(index)))
        return Drawn(batch, time.process_time() - began_s if get_worker_info() else 0)


def _end_with_parent() -> None:
    """torch's own watch misses a parent that is killed while a worker starts or sends a batch."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _start_worker(_: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the parent stops the workers
    torch.set_flush_denormal(True)  # as the parent does
    threading.Thread(target=_end_with_parent, daemon=True).start()


@contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """New workers inherit this, so that Ctrl-C does not break into their imports."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # its first start would lift the block
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def in_order(batches: Batches, numbers: range, machine: Machine) -> Iterator[Iterator[Drawn]]:
    """Yield an iterator over these batches. However the block ends, the workers end with it."""
    n_workers = machine.workers_for(len(numbers))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "This DataLoader will create")  # the user chose so many
        loader = DataLoader(
            batches,
            batch_size=None,
            sampler=numbers,
            num_workers=n_workers,
            pin_memory=machine.device.type == "cuda",
            worker_init_fn=_start_worker,
            # Windows has only this way, and forking a process that has threads can hang.
            multiprocessing_context="spawn" if n_workers else None,
        )
        if n_workers:
            with _ctrl_c_held_back():
                drawn: Any = iter(loader)
        else:
            drawn = iter(loader)
    try:
        yield drawn
    except RuntimeError as error:
        if not str(error).startswith("DataLoader worker"):
            raise
        what = "a worker process that draws batches was stopped, perhaps for lack of memory"
        remedy = "Run the command again to resume. To need less memory, add --workers 0"
        raise refuse(what, remedy) from error
    finally:
        if n_workers:
            drawn._shutdown_workers()  # torch does it only once no traceback holds the iterator
