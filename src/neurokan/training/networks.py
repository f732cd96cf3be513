"""Build the network that an experiment names: MPF-KANSC, KARNet, or the user's own."""

import inspect
import pkgutil
import sys
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from torch import Tensor, nn
from torch.nn import functional as F

from neurokan.config.experiments import KARNET, MPF_KANSC
from neurokan.config.settings import Karnet, Model, Training
from neurokan.errors import InputError
from neurokan.models.backbones import WeightsFile
from neurokan.models.karnet import KARNet
from neurokan.models.mpf_kansc import MPFKANSC, hybrid_loss

_CLASS_ARGUMENTS = ("classes", "num_classes", "n_classes")


class Recipe(BaseModel):
    """One experiment's settings, in full."""

    network: str = MPF_KANSC
    model: Model = Model()
    karnet: Karnet = Karnet()
    training: Training = Training()

    def arguments(self, shape: tuple[int, ...]) -> dict[str, Any]:
        """Those that build a network of neurokan's own, for images of this shape."""
        if self.network == KARNET:
            return self.karnet.model_dump(exclude={"weights"}) | {"size": shape[0]}
        return self.model.model_dump() if self.network == MPF_KANSC else {}


def build_network(
    network: str,
    arguments: dict[str, Any],
    classes: int,
    weights: WeightsFile | None = None,
    folder: Path | None = None,
) -> nn.Module:
    if network == KARNET:
        return KARNet(classes, **arguments, weights=weights)
    return MPFKANSC(classes, **arguments) if network == MPF_KANSC else _users(network, classes, folder)


def _users(network: str, classes: int, folder: Path | None) -> nn.Module:
    sys.path += [str(folder)] if folder else []
    sys.dont_write_bytecode = True  # that folder is the user's
    try:
        make = pkgutil.resolve_name(network)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"The network {network} cannot be imported ({error}). Name it as module:Class, and run "
            "neurokan in the module's folder or install it."
        ) from error
    wanted = inspect.signature(make)
    try:
        arguments = wanted.bind(**{name: classes for name in _CLASS_ARGUMENTS if name in wanted.parameters})
    except TypeError as error:
        raise InputError(f"The network {network} is {error}. Name a function that supplies it.") from error
    built = make(**arguments.arguments)
    if not isinstance(built, nn.Module):
        raise InputError(f"The network {network} gives a {type(built).__name__}, not a torch.nn.Module.")
    return built


def require_logits(network: str, output: object, scans: int, classes: int) -> None:
    if not isinstance(output, Tensor) or output.shape != (scans, classes):
        found = tuple(output.shape) if isinstance(output, Tensor) else type(output).__name__
        raise InputError(
            f"The network {network} returns {found}; it must return logits of {(scans, classes)}."
        )


def logits_and_loss(
    model: nn.Module, images: Tensor, targets: Tensor, constraint_weight: float
) -> tuple[Tensor, Tensor]:
    if isinstance(model, MPFKANSC):
        patches = model.patches(images)
        return patches.logits.mean(1), hybrid_loss(patches, targets, constraint_weight)
    return (logits := model(images)), F.cross_entropy(logits, targets)
