"""Time neurokan's training epochs beside those of a plain PyTorch loop."""

import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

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


def compare(plain: Callable[..., list[float]], ours: Epochs, files: list[Path], noun: str) -> None:
    contenders: dict[str, Epochs] = {"plain fp32": partial(plain, mixed=False)}
    if has_native_bf16(DEVICE):
        contenders["stock mixed precision"] = partial(plain, mixed=True)
    print(f"{describe(DEVICE)}; {CORES} cores; torch {torch.__version__}; {len(files)} synthetic {noun}s")
    print(f"{'':24}{'ms a ' + noun:>10}{'× plain':>9}{'first epoch, s':>16}{'GPU GB':>8}")
    slowest = 0.0
    for name, epochs in (contenders | {"neurokan": ours}).items():
        # The allocator is set when a process starts, so each contender gets its own.
        os.environ.update(ALLOCATOR if epochs is ours else {})
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            seconds, gigabytes = process.submit(_measure, epochs, files).result()
        each = statistics.mean(seconds[1:]) / len(files)
        slowest = slowest or each
        print(
            f"{name:24}{each * 1e3:10.1f}{slowest / each:9.2f}{seconds[0]:16.1f}{gigabytes:8.1f}", flush=True
        )
