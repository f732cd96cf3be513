"""Time neurokan's training epochs beside those of a plain PyTorch loop."""

import os
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from benchmarks.timing import Row
from neurokan.training.hardware import choose_device, describe, has_native_bf16
from planning.allocator import ALLOCATOR

EPOCHS = 3  # the first warms up, and is not counted
DEVICE = choose_device("auto")
CORES = len(os.sched_getaffinity(0))

Epochs = Callable[[list[Path]], list[float]]


def plain_epochs(
    loss_of: Callable[[Tensor, Tensor], Tensor],
    optimiser: torch.optim.Optimizer,
    data: Dataset[tuple[Tensor, int]],
    batch_size: int,
    mixed: bool,
) -> list[float]:
    torch.backends.cudnn.benchmark = True
    on_gpu = DEVICE.type == "cuda"
    workers = min(8, CORES) if on_gpu else 0
    loader = DataLoader(
        data, batch_size, True, num_workers=workers, persistent_workers=on_gpu, pin_memory=on_gpu
    )
    seconds = []
    for _ in range(EPOCHS):
        started = time.perf_counter()
        for batch in loader:
            optimiser.zero_grad()
            with torch.autocast(DEVICE.type, torch.bfloat16, enabled=mixed):
                loss = loss_of(*(part.to(DEVICE, non_blocking=True) for part in batch))
            loss.backward()
            optimiser.step()
        loss.item()
        seconds.append(time.perf_counter() - started)
    return seconds


def _measure(epochs: Epochs, files: list[Path]) -> tuple[list[float], float]:
    return epochs(files), torch.cuda.max_memory_reserved() / 1e9


def compare(
    plain: Callable[..., list[float]], ours: Epochs, files: list[Path], feature: str, size: str
) -> Iterator[Row]:
    def measure(epochs: Epochs, environment: dict[str, str]) -> tuple[float, float]:
        # The allocator is set when a process starts, so each contender gets its own.
        with patch.dict(os.environ, environment), ProcessPoolExecutor(1, get_context("spawn")) as process:
            seconds, gigabytes = process.submit(_measure, epochs, files).result()
        return statistics.mean(seconds[1:]), gigabytes

    seconds, gigabytes = measure(ours, ALLOCATOR)
    note = describe(DEVICE) + f", {gigabytes:.1f} GB" * bool(gigabytes)
    for mixed in sorted({False, has_native_bf16(DEVICE)}):
        baseline, _ = measure(partial(plain, mixed=mixed), {})
        yield Row(
            feature,
            size,
            seconds,
            None,
            "stock mixed precision" if mixed else "plain PyTorch",
            baseline,
            note,
        )
