"""One new image through every fold of a bundle."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from neurokan.cohort.pixels import read_pixels, stretched
from neurokan.cohort.source import Place
from neurokan.errors import ScanError
from neurokan.explain.examples import explain_slice
from neurokan.explain.maps import scan_maps
from neurokan.explain.methods import DEFAULT
from neurokan.models import MPFKANSC, KARNet
from neurokan.predict.bundle import Bundle
from neurokan.predict.card import Card
from neurokan.predict.usual import require_usual
from neurokan.space.volume import Array, load_volume
from neurokan.training.stack import scaled
from neurokan.training.volumes import network_input


@dataclass(frozen=True)
class Prediction:
    folds: Array
    """Each fold's calibrated probabilities."""
    heat: Array | None
    pixels: Array | None = None

    @property
    def probabilities(self) -> Array:
        return self.folds.mean(0)


def predict_volume(file: Path, bundle: Bundle) -> Prediction:
    card, models, own = bundle.card, bundle.models, bundle.card.preprocessing
    volume = network_input(load_volume(file), own.voxel_mm, own.scaling)
    if list(volume.data.shape) != own.shape or not np.allclose(volume.affine, own.affine, atol=0.01):
        raise ScanError("its grid differs in size or position from that of the model's volumes; resample it")
    image = _as_in_training(volume.data, models)[None, None]
    found = [scan_maps(cast(MPFKANSC, model), image, volume.grid, bundle.controls) for model in models]
    heat = np.mean([maps[DEFAULT].sum(0) for _, maps in found], axis=0)
    return Prediction(_calibrated(torch.stack([logits for logits, _ in found]), card), heat)


def predict_slice(root: Path, place: Place, bundle: Bundle, explained: bool) -> Prediction:
    card, models, own = bundle.card, bundle.models, bundle.card.preprocessing
    pixels = stretched(scaled(read_pixels(root, place), own.scaling), own.shape[0])
    if card.usual_slices:
        require_usual(pixels, card.usual_slices)
    image = _as_in_training(pixels, models)
    with torch.no_grad():
        folds = _calibrated(torch.cat([model(image[None, None]) for model in models]), card)
    if not explained:
        return Prediction(folds, None)
    maps = [explain_slice(cast(KARNet, model), image, int(folds.mean(0).argmax()))[0] for model in models]
    return Prediction(folds, np.mean(maps, axis=0), pixels)


def _as_in_training(data: Array, models: list[nn.Module]) -> Tensor:
    """The training cache holds half precision."""
    return torch.from_numpy(data.astype(np.float16)).float().to(next(models[0].parameters()).device)


def _calibrated(logits: Tensor, card: Card) -> Array:
    return (logits.double() / (card.temperature or 1)).softmax(1).numpy(force=True)
