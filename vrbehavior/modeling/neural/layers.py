"""Building blocks that the networks of both agents share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor, nn

Module = TypeVar("Module", bound=nn.Module)

CONVOLUTION = {2: nn.Conv2d, 3: nn.Conv3d}
_BATCH_NORM = {2: nn.BatchNorm2d, 3: nn.BatchNorm3d}
_thread_pools = cache(ThreadpoolController)  # finding them takes milliseconds


def seeded(seed: int, make: Callable[..., Module], *arguments: Any, **options: Any) -> Module:
    """Build a network from its own seed, so that resizing another does not change it."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return make(*arguments, **options)


def sent(tensor: Tensor, device: torch.device) -> Tensor:
    """A tensor of the processor's on ``device``. A plain ``to`` would wait for all a GPU's work."""
    pinned = tensor.pin_memory() if device.type == "cuda" else tensor
    return pinned.to(device, non_blocking=True)


@contextmanager
def full_precision() -> Iterator[None]:
    """Suspend mixed precision."""
    with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
        yield


@contextmanager
def on_one_thread() -> Iterator[None]:
    """Keep torch and NumPy to one thread each.

    The last bits of a sum then do not depend on the machine's cores. Small jobs that use both are
    also quicker, since the idle threads of each would keep the cores from the other.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with _thread_pools().limit(limits=1, user_api="blas"):
            yield
    finally:
        torch.set_num_threads(threads)


def convolution(
    n_in: int, n_out: int, kernel: int = 3, stride: int = 1, n_axes: int = 2
) -> nn.Sequential:
    """Return a convolution with batch normalisation and a ReLU."""
    layer = CONVOLUTION[n_axes](n_in, n_out, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(layer, _BATCH_NORM[n_axes](n_out), nn.ReLU(inplace=True))
