"""Whole training epochs at 160×192×160 and batch 3, loading and augmentation included, side by side."""

from collections.abc import Iterator
from pathlib import Path

import nibabel as nib
import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from benchmarks.epochs import CORES, DEVICE, EPOCHS, compare, plain_epochs
from benchmarks.plain import PlainMPFKANSC
from benchmarks.timing import Row
from neurokan.config.settings import Training
from neurokan.models.mpf_kansc import MPFKANSC, hybrid_loss
from neurokan.space.template import CROP
from neurokan.space.volume import Volume, save_volume
from neurokan.training.loop import fit
from neurokan.training.scans import Scans
from neurokan.training.stack import read_stack
from neurokan.training.volumes import write_stack

BATCH = 3
SCANS = 120 if DEVICE.type == "cuda" else 6


class NiftiFiles(Dataset[tuple[Tensor, int]]):
    def __init__(self, files: list[Path]) -> None:
        self.files = files

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        data = nib.Nifti1Image.from_filename(self.files[index]).get_fdata(dtype=np.float32)
        axis, forward = divmod(int(torch.randint(6, ())), 2)
        return torch.from_numpy(data / data.max()).roll(2 * forward - 1, axis)[None], index % 2


def nifti_epochs(files: list[Path], mixed: bool) -> list[float]:
    model = PlainMPFKANSC().to(DEVICE)
    if mixed:
        torch.nn.utils.convert_conv3d_weight_memory_format(model, torch.channels_last_3d)

    def loss_of(volumes: Tensor, targets: Tensor) -> Tensor:
        return hybrid_loss(model.patches(volumes), targets, 0.2)

    return plain_epochs(loss_of, torch.optim.AdamW(model.parameters()), NiftiFiles(files), BATCH, mixed)


def neurokan_epochs(files: list[Path]) -> list[float]:
    path = files[0].with_name("stack.npy")
    names = [file.name for file in files]
    write_stack(path, names, names, files, None, CORES)
    targets = {file.name: index % 2 for index, file in enumerate(files)}
    train, validation = (Scans(read_stack(path), of, DEVICE) for of in (targets, {}))
    settings = Training(epochs=EPOCHS, batch_size=BATCH)
    return list(fit(MPFKANSC().to(DEVICE), train, validation, settings)["seconds"])


def write_volumes(folder: Path) -> list[Path]:
    """Noise in a ball of a brain's size, so that the files cost as much to read as real ones."""
    radius = np.linalg.norm(np.moveaxis(np.indices(CROP.shape), 0, -1) / CROP.shape - 0.5, axis=-1)
    rng, files = np.random.default_rng(0), [folder / f"{index}.nii.gz" for index in range(SCANS)]
    for file in files[:6]:
        save_volume(file, Volume(rng.random(CROP.shape, np.float32) * (radius < 0.45), CROP.affine))
    for index, file in enumerate(files[6:]):
        file.write_bytes(files[index % 6].read_bytes())
    return files


def rows(scratch: Path) -> Iterator[Row]:
    return compare(
        nifti_epochs,
        neurokan_epochs,
        write_volumes(scratch),
        "an epoch of MPF-KANSC",
        f"{SCANS} scans of 1 mm",
    )
