"""The training loop. It never sees test scans."""

import copy
import logging
import math
import time
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from neurokan.config.settings import Training
from neurokan.errors import InputError
from neurokan.models import MPFKANSC, KARNet
from neurokan.training.checkpoint import Checkpoint
from neurokan.training.hardware import mixed_precision
from neurokan.training.networks import logits_and_loss
from neurokan.training.scans import Scans
from neurokan.training.schedule import SCHEDULES, constraint_ramp

_SETTLING_BATCHES, _SCANS_TO_FINISH, _SCANS_FOR_PCA = 4, 256, 1024
_COLUMNS = (
    "epoch train_loss validation_loss train_accuracy validation_accuracy constraint_weight seconds scans"
)

log = logging.getLogger(__name__)


def fit(
    model: nn.Module,
    train: Scans,
    validation: Scans,
    settings: Training,
    checkpoint: Checkpoint | None = None,
) -> pd.DataFrame:
    """Train `model`, leave it at the chosen epoch, and return the history.

    That epoch has the least validation loss among those with the constraint at its full weight.
    Without validation scans it is the last.
    """
    device, rng = train.targets.device, np.random.default_rng(settings.seed)
    steps = settings.epochs * train.training_steps(settings.batch_size)
    full_weight = settings.constraint_weight * isinstance(model, MPFKANSC)
    optimiser, schedule = _optimiser(model, settings)
    torch.backends.cudnn.benchmark = True
    history: list[tuple[float, ...]] = []
    done, best_loss, best_epoch, best_state = 0, math.inf, 0, {}
    if saved := checkpoint and checkpoint.load():
        _restore(saved, model, optimiser, rng)
        history, done, best_loss, best_epoch, best_state = saved["progress"]
        log.info("Going on after epoch %d.", len(history))
    for epoch in range(len(history) + 1, settings.epochs + 1):
        ramp = constraint_ramp(epoch, settings.epochs, settings.constraint_ramp)
        constraint_weight = ramp * full_weight
        model.train()
        started, totals, scans = time.perf_counter(), torch.zeros(2, device=device), 0
        for volumes, targets in train.batches(settings.batch_size, rng, settings.flip):
            optimiser.param_groups[0]["lr"] = settings.learning_rate * schedule(done, steps)
            optimiser.zero_grad()
            with mixed_precision(device):
                logits, loss = logits_and_loss(model, volumes, targets, constraint_weight)
            loss.backward()
            optimiser.step()
            totals += torch.stack([loss.detach() * len(targets), (logits.argmax(1) == targets).sum()])
            scans, done = scans + len(targets), done + 1
            if done % math.ceil(steps / 500) == 0:
                log.info("epoch %d, step %d/%d", epoch, done, steps)
        (train_loss, train_accuracy), seconds = (totals / scans).tolist(), time.perf_counter() - started
        validation_loss = validation_accuracy = math.nan
        if len(validation):
            _settle(model, train, settings)
            logits = predict(model, validation, settings.batch_size)
            validation_loss = F.cross_entropy(logits, validation.targets).item()
            validation_accuracy = (logits.argmax(1) == validation.targets).float().mean().item()
            log.info(
                "epoch %d, validation loss %.3f, accuracy %.3f", epoch, validation_loss, validation_accuracy
            )
        if not math.isfinite(train_loss + (validation_loss if len(validation) else 0)):
            raise InputError(
                f"The loss stopped being a number in epoch {epoch}. Lower training.learning_rate."
            )
        if constraint_weight == full_weight and not validation_loss > best_loss:
            best_loss, best_epoch, best_state = validation_loss, epoch, copy.deepcopy(model.state_dict())
        losses, accuracies = (train_loss, validation_loss), (train_accuracy, validation_accuracy)
        history.append((epoch, *losses, *accuracies, constraint_weight, seconds, scans))
        if checkpoint:
            progress = history, done, best_loss, best_epoch, best_state
            checkpoint.save(_state(model, optimiser, rng) | {"progress": progress})
    model.load_state_dict(best_state)
    _settle(model, train, settings, _SCANS_TO_FINISH)
    table = pd.DataFrame(history, columns=_COLUMNS.split())
    return table.assign(chosen=np.where(table["epoch"] == best_epoch, "true", "false"))


def _state(model: nn.Module, optimiser: torch.optim.Optimizer, rng: np.random.Generator) -> dict[str, Any]:
    on_gpu = torch.cuda.get_rng_state() if torch.cuda.is_initialized() else None
    random = {"numpy": rng.bit_generator.state, "cpu": torch.get_rng_state(), "gpu": on_gpu}
    return {"model": model.state_dict(), "optimiser": optimiser.state_dict()} | random


def _restore(
    saved: dict[str, Any], model: nn.Module, optimiser: torch.optim.Optimizer, rng: np.random.Generator
) -> None:
    model.load_state_dict(saved["model"])
    optimiser.load_state_dict(saved["optimiser"])
    rng.bit_generator.state = saved["numpy"]
    torch.set_rng_state(saved["cpu"])
    if saved["gpu"] is not None and torch.cuda.is_initialized():
        torch.cuda.set_rng_state(saved["gpu"])


def fit_pca(model: KARNet, train: Scans, settings: Training) -> None:
    """On the features as training will see them. The backbone then learns through this fixed projection."""
    with mixed_precision(train.targets.device):
        model.train().fit_pca(_sample(train, settings, _SCANS_FOR_PCA))


def _settle(model: nn.Module, train: Scans, settings: Training, scans: int = 0) -> None:
    """Measure batch normalisation's statistics anew.

    The running ones lag behind the weights, by enough to shift every probability to one class.
    """
    if isinstance(model, MPFKANSC | KARNet):  # a user's network may bring statistics of its own
        with mixed_precision(train.targets.device):
            torch.optim.swa_utils.update_bn(_sample(train, settings, scans), model)


def _sample(train: Scans, settings: Training, scans: int) -> Iterator[Tensor]:
    batches = train.batches(settings.batch_size, np.random.default_rng(settings.seed), settings.flip)
    return (images for images, _ in islice(batches, max(_SETTLING_BATCHES, scans // settings.batch_size)))


def _optimiser(
    model: nn.Module, settings: Training
) -> tuple[torch.optim.Optimizer, Callable[[int, int], float]]:
    sgd, decay = settings.optimiser == "sgd", settings.weight_decay
    schedule = SCHEDULES.get(settings.schedule) or SCHEDULES["halving" if sgd else "one-cycle"]
    if sgd:
        return torch.optim.SGD(model.parameters(), momentum=0.9, weight_decay=decay, fused=True), schedule
    return torch.optim.AdamW(model.parameters(), weight_decay=decay, fused=True), schedule


@torch.no_grad()
def predict(model: nn.Module, scans: Scans, batch_size: int) -> Tensor:
    """Logits, in the order of `scans`."""
    model.eval()
    with mixed_precision(scans.targets.device):
        return torch.cat(
            [model(volumes).float() for volumes, _ in scans.batches(batch_size)] or [torch.empty(0)]
        )
