"""Whole training epochs at 160×192×160 and batch 3, loading and augmentation included, side by side."""

import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import nibabel as nib
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from benchmarks.plain import PlainMPFKANSC
from neurokan.config.settings import Training
from neurokan.models.mpf_kansc import MPFKANSC, hybrid_loss
from neurokan.space.template import CROP
from neurokan.space.volume import Volume, save_volume
from neurokan.training.hardware import choose_device, describe, has_native_bf16
from neurokan.training.loop import fit
from neurokan.training.scans import Scans
from neurokan.training.stack import read_stack
from neurokan.training.volumes import write_stack
from planning.allocator import ALLOCATOR

BATCH, EPOCHS = 3, 3  # the first epoch warms up, and is not counted
DEVICE = choose_device("auto")
SCANS = 120 if DEVICE.type == "cuda" else 6
CORES = len(os.sched_getaffinity(0))

Epochs = Callable[[list[Path]], list[float]]


class NiftiFiles(Dataset[tuple[Tensor, int]]):
    def __init__(self, files: list[Path]) -> None:
        self.files = files

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        data = nib.Nifti1Image.from_filename(self.files[index]).get_fdata(dtype=np.float32)
        axis, forward = divmod(int(torch.randint(6, ())), 2)
        return torch.from_numpy(data / data.max()).roll(2 * forward - 1, axis)[None], index % 2


def plain_epochs(files: list[Path], mixed: bool) -> list[float]:
    model = PlainMPFKANSC().to(DEVICE)
    if mixed:
        torch.nn.utils.convert_conv3d_weight_memory_format(model, torch.channels_last_3d)
    torch.backends.cudnn.benchmark = True
    optimiser = torch.optim.AdamW(model.parameters())
    on_gpu = DEVICE.type == "cuda"
    loader = DataLoader(
        NiftiFiles(files),
        BATCH,
        shuffle=True,
        num_workers=min(8, CORES) if on_gpu else 0,
        persistent_workers=on_gpu,
        pin_memory=on_gpu,
    )
    seconds = []
    for _ in range(EPOCHS):
        started = time.perf_counter()
        for volumes, targets in loader:
            optimiser.zero_grad()
            with torch.autocast(DEVICE.type, torch.bfloat16, enabled=mixed):
                patches = model.patches(volumes.to(DEVICE, non_blocking=True))
                loss = hybrid_loss(patches, targets.to(DEVICE, non_blocking=True), 0.2)
            loss.backward()
            optimiser.step()
        loss.item()
        seconds.append(time.perf_counter() - started)
    return seconds


def neurokan_epochs(files: list[Path]) -> list[float]:
    path = files[0].with_name("stack.npy")
    write_stack(path, [file.name for file in files], files, None, CORES)
    targets = {file.name: index % 2 for index, file in enumerate(files)}
    train, validation = (Scans(read_stack(path), of, DEVICE) for of in (targets, {files[0].name: 0}))
    settings = Training(epochs=EPOCHS, batch_size=BATCH)
    return list(fit(MPFKANSC().to(DEVICE), train, validation, settings)["seconds"])


def measure(epochs: Epochs, files: list[Path]) -> tuple[list[float], float]:
    return epochs(files), torch.cuda.max_memory_reserved() / 1e9


def write_volumes(folder: Path) -> list[Path]:
    """Noise in a ball of a brain's size, so that the files cost as much to read as real ones."""
    radius = np.linalg.norm(np.moveaxis(np.indices(CROP.shape), 0, -1) / CROP.shape - 0.5, axis=-1)
    rng, files = np.random.default_rng(0), [folder / f"{index}.nii.gz" for index in range(SCANS)]
    for file in files[:6]:
        save_volume(file, Volume(rng.random(CROP.shape, np.float32) * (radius < 0.45), CROP.affine))
    for index, file in enumerate(files[6:]):
        file.write_bytes(files[index % 6].read_bytes())
    return files


def main() -> None:
    contenders: dict[str, Epochs] = {"plain fp32": partial(plain_epochs, mixed=False)}
    if has_native_bf16(DEVICE):
        contenders["stock mixed precision"] = partial(plain_epochs, mixed=True)
    contenders["neurokan"] = neurokan_epochs
    print(f"{describe(DEVICE)}; {CORES} cores; torch {torch.__version__}; {SCANS} synthetic scans")
    print(f"{'':24}{'ms a scan':>10}{'× plain':>9}{'first epoch, s':>16}{'GPU GB':>8}")
    with tempfile.TemporaryDirectory() as folder:
        files, plain = write_volumes(Path(folder)), 0.0
        for name, epochs in contenders.items():
            # The allocator is set when a process starts, so each contender gets its own.
            os.environ.update(ALLOCATOR if epochs is neurokan_epochs else {})
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                seconds, gigabytes = process.submit(measure, epochs, files).result()
            each = statistics.mean(seconds[1:]) / SCANS
            plain = plain or each
            print(
                f"{name:24}{each * 1e3:10.1f}{plain / each:9.2f}{seconds[0]:16.1f}{gigabytes:8.1f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
