"""Whole epochs of KARNet at 224×224 and batch 64, loading and augmentation included, side by side."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torchvision
from PIL import Image
from scipy import ndimage
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision import transforms

from benchmarks.epochs import DEVICE, EPOCHS, compare, plain_epochs
from benchmarks.timing import Row
from neurokan.cohort.pixels import read_pixels, stretched
from neurokan.cohort.source import Place
from neurokan.config.settings import Settings, Training
from neurokan.models import KAN, KARNet
from neurokan.space.volume import Grid
from neurokan.training.loop import fit
from neurokan.training.scans import Scans
from neurokan.training.stack import Stack, scaled

SETTINGS = Training.model_validate(Settings().recipes["slices"] | {"epochs": EPOCHS})
SIZE, CLASSES = Settings().slices.size, 4
SLICES = 6400 if DEVICE.type == "cuda" else 192


def _loss(model: nn.Module, images: Tensor, targets: Tensor) -> Tensor:
    return F.cross_entropy(model(images), targets)


def torchvision_epochs(files: list[Path], mixed: bool) -> list[float]:
    """The weights are random, here and below, which changes no time."""
    augment = [
        transforms.RandomResizedCrop(SIZE, scale=(0.9, 1)),
        transforms.RandomHorizontalFlip(),
        transforms.RandomRotation(5, transforms.InterpolationMode.BILINEAR),
        transforms.ColorJitter(0.1, 0.1),
        transforms.ToTensor(),
        transforms.Normalize(0.45, 0.225),
    ]
    images = torchvision.datasets.ImageFolder(files[0].parents[1], transforms.Compose(augment))
    model, width = torchvision.models.resnet18(), Settings().karnet.components
    projection = nn.Linear(512, width).requires_grad_(False)
    model.fc = nn.Sequential(projection, nn.Tanh(), nn.Dropout(0.1), KAN([width, CLASSES], 1))
    model.to(DEVICE, memory_format=torch.channels_last if mixed else torch.preserve_format)
    optimiser = torch.optim.SGD(model.parameters(), SETTINGS.learning_rate, momentum=0.9)
    return plain_epochs(partial(_loss, model), optimiser, images, SETTINGS.batch_size, mixed)


def neurokan_epochs(files: list[Path]) -> list[float]:
    pixels = (scaled(read_pixels(file.parent, Place(path=file.name)), "percentile") for file in files)
    data, names = np.array([stretched(one, SIZE) for one in pixels], np.float16), list(map(str, files))
    stack = Stack(data, names, Grid((SIZE, SIZE), np.eye(4)))
    train, validation = (
        Scans(stack, of, DEVICE) for of in ({n: at % CLASSES for at, n in enumerate(names)}, {})
    )
    return list(fit(KARNet(CLASSES, weights=None).to(DEVICE), train, validation, SETTINGS)["seconds"])


def write_slices(folder: Path) -> list[Path]:
    """Smooth noise, in JPEGs of the size of Kaggle's."""
    rng, files = np.random.default_rng(0), [folder / f"{n % CLASSES}/{n}.jpg" for n in range(SLICES)]
    for file in files:
        file.parent.mkdir(exist_ok=True)
        Image.fromarray(ndimage.gaussian_filter(rng.integers(256, size=(208, 176), dtype=np.uint8), 1)).save(
            file
        )
    return files


def rows(scratch: Path) -> Iterator[Row]:
    return compare(
        torchvision_epochs,
        neurokan_epochs,
        write_slices(scratch),
        "an epoch of KARNet",
        f"{SLICES} slices of {SIZE} px",
    )
