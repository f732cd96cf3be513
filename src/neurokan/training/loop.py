"""The training loop. It never sees test scans."""

import copy
import logging
import math
import time
from collections.abc import Callable
from itertools import islice

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from neurokan.config.settings import Training
from neurokan.errors import InputError
from neurokan.models.mpf_kansc import MPFKANSC
from neurokan.training.hardware import mixed_precision
from neurokan.training.networks import training_loss
from neurokan.training.scans import Scans
from neurokan.training.schedule import constraint_ramp, halving, one_cycle

_SCANS_TO_VALIDATE, _SCANS_TO_FINISH = 16, 256

log = logging.getLogger(__name__)


def fit(model: nn.Module, train: Scans, validation: Scans, settings: Training) -> pd.DataFrame:
    """Train `model`, leave it at the chosen epoch, and return the history.

    That epoch has the least validation loss among those with the constraint at its full weight.
    Without validation scans it is the last.
    """
    device, rng = train.targets.device, np.random.default_rng(settings.seed)
    steps = settings.epochs * train.training_steps(settings.batch_size)
    full_weight = settings.constraint_weight * isinstance(model, MPFKANSC)
    optimiser, schedule = _optimiser(model, settings)
    torch.backends.cudnn.benchmark = True
    history, done = [], 0
    best_loss, best_epoch, best_state = math.inf, 0, {}
    for epoch in range(1, settings.epochs + 1):
        ramp = constraint_ramp(epoch, settings.epochs, settings.constraint_ramp)
        constraint_weight = ramp * full_weight
        model.train()
        started, total, scans = time.perf_counter(), torch.zeros((), device=device), 0
        for volumes, targets in train.batches(settings.batch_size, rng, settings.flip):
            optimiser.param_groups[0]["lr"] = settings.learning_rate * schedule(done, steps)
            optimiser.zero_grad()
            with mixed_precision(device):
                loss = training_loss(model, volumes, targets, constraint_weight)
            loss.backward()
            optimiser.step()
            total += loss.detach() * len(targets)
            scans, done = scans + len(targets), done + 1
            if done % math.ceil(steps / 500) == 0:
                log.info("epoch %d, step %d/%d", epoch, done, steps)
        train_loss, seconds = total.item() / scans, time.perf_counter() - started
        validation_loss = math.nan
        if len(validation):
            _settle(model, train, settings, _SCANS_TO_VALIDATE)
            logits = predict(model, validation, settings.batch_size)
            validation_loss = F.cross_entropy(logits, validation.targets).item()
        if not math.isfinite(train_loss + (validation_loss if len(validation) else 0)):
            raise InputError(
                f"The loss stopped being a number in epoch {epoch}. Lower training.learning_rate."
            )
        if constraint_weight == full_weight and not validation_loss > best_loss:
            best_loss, best_epoch, best_state = validation_loss, epoch, copy.deepcopy(model.state_dict())
        history.append((epoch, train_loss, validation_loss, constraint_weight, seconds, scans))
    model.load_state_dict(best_state)
    _settle(model, train, settings, _SCANS_TO_FINISH)
    columns = ["epoch", "train_loss", "validation_loss", "constraint_weight", "seconds", "scans"]
    table = pd.DataFrame(history, columns=columns)
    return table.assign(chosen=np.where(table["epoch"] == best_epoch, "true", "false"))


def _settle(model: nn.Module, train: Scans, settings: Training, scans: int) -> None:
    """Measure batch normalisation's statistics anew, on up to this many training scans.

    The running ones lag behind the weights, by enough to shift every probability to one class.
    """
    if isinstance(model, MPFKANSC):  # a user's network may bring statistics of its own
        batches = train.batches(settings.batch_size, np.random.default_rng(settings.seed), settings.flip)
        with mixed_precision(train.targets.device):
            torch.optim.swa_utils.update_bn(islice(batches, math.ceil(scans / settings.batch_size)), model)


def _optimiser(
    model: nn.Module, settings: Training
) -> tuple[torch.optim.Optimizer, Callable[[int, int], float]]:
    if settings.optimiser == "sgd":
        return torch.optim.SGD(
            model.parameters(), momentum=0.9, weight_decay=settings.weight_decay, fused=True
        ), halving
    return torch.optim.AdamW(model.parameters(), weight_decay=settings.weight_decay, fused=True), one_cycle


@torch.no_grad()
def predict(model: nn.Module, scans: Scans, batch_size: int) -> Tensor:
    """Logits, in the order of `scans`."""
    model.eval()
    with mixed_precision(scans.targets.device):
        return torch.cat(
            [model(volumes).float() for volumes, _ in scans.batches(batch_size)] or [torch.empty(0)]
        )
