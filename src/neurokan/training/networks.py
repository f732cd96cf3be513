"""Build the network that an experiment names: MPF-KANSC, or the user's own."""

import inspect
import pkgutil
import sys
from pathlib import Path

from torch import Tensor, nn
from torch.nn import functional as F

from neurokan.config.experiments import MAIN
from neurokan.config.settings import Model
from neurokan.errors import InputError
from neurokan.models.mpf_kansc import MPFKANSC, hybrid_loss

_CLASS_ARGUMENTS = ("classes", "num_classes", "n_classes")


def build_network(network: str, model: Model, classes: int, folder: Path | None = None) -> nn.Module:
    if network == MAIN:
        return MPFKANSC(classes, **model.model_dump())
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


def training_loss(model: nn.Module, volumes: Tensor, targets: Tensor, constraint_weight: float) -> Tensor:
    if isinstance(model, MPFKANSC):
        return hybrid_loss(model.patches(volumes), targets, constraint_weight)
    return F.cross_entropy(model(volumes), targets)
