"""Where training runs: the device, the precision, the workers, and the processes of torchrun."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import joblib
import torch
from torch import Tensor, distributed, nn

from vrbehavior.errors import check_range, quoted, refuse

MAX_THREADS, MAX_WORKERS = 1024, 64

_MOST_WORKERS_BY_DEFAULT = {"cpu": 2, "cuda": 8}
_FEWEST_STEPS_FOR_WORKERS = 100  # starting them takes a few seconds
_PATIENCE = timedelta(hours=2)  # the others wait while the first process validates and saves


@dataclass(frozen=True)
class Machine:
    """One process's view. Only the first process, of ``rank`` 0, writes and reports."""

    device: torch.device
    half_type: torch.dtype | None = None
    rank: int = 0
    n_processes: int = 1
    workers: int | None = None

    def workers_for(self, n_steps: int) -> int:
        """How many workers draw the batches: as the user said, or else one for each idle core."""
        if self.workers is not None:
            return self.workers
        if n_steps < _FEWEST_STEPS_FOR_WORKERS:
            return 0
        cores: int = joblib.cpu_count() // int(os.environ.get("LOCAL_WORLD_SIZE", 1))
        idle = max(cores - torch.get_num_threads(), 0)
        return min(idle, _MOST_WORKERS_BY_DEFAULT[self.device.type])

    def precision(self) -> torch.autocast:
        """The context for a forward pass."""
        return torch.autocast(self.device.type, self.half_type, enabled=self.half_type is not None)

    def gradient_scaler(self) -> torch.amp.GradScaler:
        """Return a scaler, which is on only for float16, as older GPUs use."""
        return torch.amp.GradScaler(self.device.type, enabled=self.half_type == torch.float16)

    def shared(self, module: nn.Module) -> nn.Module:
        """Wrap a module so that its gradients are averaged over the processes."""
        return module if self.n_processes == 1 else nn.parallel.DistributedDataParallel(module)

    def mean(self, values: Tensor) -> Tensor:
        """Average values over the processes, so that all of them see a failure."""
        total = values.float().clone()
        if self.n_processes > 1:
            distributed.all_reduce(total)
        return total / self.n_processes

    def agree_on_buffers(self, module: nn.Module) -> None:
        """Give every process the first one's running averages."""
        for buffer in module.buffers() if self.n_processes > 1 else ():
            distributed.broadcast(buffer, 0)


def _device(name: str) -> torch.device:
    kind, _, number = name.lower().partition(":")
    if kind not in ("cpu", "cuda") or (number and not number.isdecimal()):
        remedy = "Choose cpu for the processor, cuda for a GPU, or cuda:1 for the second GPU"
        raise refuse(f"there is no device {quoted(name)}", remedy)
    if kind == "cpu":
        return torch.device("cpu")
    index = int(number or os.environ.get("LOCAL_RANK", "0"))
    if index >= torch.cuda.device_count():
        what = f"PyTorch finds {torch.cuda.device_count()} GPUs, so it cannot use cuda:{index}"
        raise refuse(
            what,
            "To train without a GPU, use --device cpu. To use GPUs, install PyTorch's CUDA build, "
            "and ask for no more GPUs than the computer has",
        )
    torch.cuda.set_device(index)
    return torch.device("cuda", index)


@contextmanager
def machine_for(
    device: str, threads: int, mixed_precision: bool | None, workers: int | None = None
) -> Iterator[Machine]:
    """Set torch up for training. Mixed precision is the default on a GPU."""
    check_range("--threads", threads, 1, MAX_THREADS, "threads")
    check_range("--workers", workers or 0, 0, MAX_WORKERS, "workers")
    place, n_processes = _device(device), int(os.environ.get("WORLD_SIZE", 1))
    on_gpu, half_type = place.type == "cuda", None
    if on_gpu if mixed_precision is None else mixed_precision:
        is_old = on_gpu and not torch.cuda.is_bf16_supported(including_emulation=False)
        half_type = torch.float16 if is_old else torch.bfloat16
    if n_processes > 1:
        distributed.init_process_group("nccl" if on_gpu else "gloo", timeout=_PATIENCE)
    threads_before = torch.get_num_threads()
    torch.set_num_threads(threads)
    # Empty voxels drift towards denormal numbers, on which processors are many times slower.
    torch.set_flush_denormal(True)
    try:
        rank = distributed.get_rank() if n_processes > 1 else 0
        yield Machine(place, half_type, rank, n_processes, workers)
        if n_processes > 1:
            distributed.barrier()
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads_before)
        if n_processes > 1:
            distributed.destroy_process_group()
