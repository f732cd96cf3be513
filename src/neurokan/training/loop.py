"""The training loop. It never sees test scans."""

import copy
import logging
import math
import time

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional as F

from neurokan.config.settings import Training
from neurokan.errors import InputError
from neurokan.models.mpf_kansc import MPFKANSC, hybrid_loss
from neurokan.training.hardware import mixed_precision
from neurokan.training.scans import Scans
from neurokan.training.schedule import constraint_ramp, one_cycle

log = logging.getLogger(__name__)


def fit(model: MPFKANSC, train: Scans, validation: Scans, settings: Training) -> pd.DataFrame:
    """Train `model`, leave it at the chosen epoch, and return the history.

    That epoch has the least validation loss among those with the constraint at its full weight.
    """
    device, rng = train.targets.device, np.random.default_rng(settings.seed)
    steps = settings.epochs * train.training_steps(settings.batch_size)
    with mixed_precision(device):
        # Running statistics start from real scans; in a short run they would not get there in time.
        torch.optim.swa_utils.update_bn([next(train.batches(settings.batch_size, rng))], model)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=settings.weight_decay, fused=True)
    torch.backends.cudnn.benchmark = True
    history, done = [], 0
    best_loss, best_epoch, best_state = math.inf, 0, {}
    for epoch in range(1, settings.epochs + 1):
        ramp = constraint_ramp(epoch, settings.epochs)
        constraint_weight = ramp * settings.constraint_weight
        model.train()
        started, total, scans = time.perf_counter(), torch.zeros((), device=device), 0
        for volumes, targets in train.batches(settings.batch_size, rng):
            optimiser.param_groups[0]["lr"] = settings.learning_rate * one_cycle(done, steps)
            optimiser.zero_grad()
            with mixed_precision(device):
                loss = hybrid_loss(model.patches(volumes), targets, constraint_weight)
            loss.backward()
            optimiser.step()
            total += loss.detach() * len(targets)
            scans, done = scans + len(targets), done + 1
            if done % math.ceil(steps / 500) == 0:
                log.info("epoch %d, step %d/%d", epoch, done, steps)
        train_loss, seconds = total.item() / scans, time.perf_counter() - started
        validation_loss = F.cross_entropy(
            predict(model, validation, settings.batch_size), validation.targets
        ).item()
        if not math.isfinite(train_loss + validation_loss):
            raise InputError(
                f"The loss stopped being a number in epoch {epoch}. Lower training.learning_rate."
            )
        if ramp == 1 and validation_loss <= best_loss:
            best_loss, best_epoch, best_state = validation_loss, epoch, copy.deepcopy(model.state_dict())
        history.append((epoch, train_loss, validation_loss, constraint_weight, seconds, scans))
    model.load_state_dict(best_state)
    columns = ["epoch", "train_loss", "validation_loss", "constraint_weight", "seconds", "scans"]
    table = pd.DataFrame(history, columns=columns)
    return table.assign(chosen=np.where(table["epoch"] == best_epoch, "true", "false"))


@torch.no_grad()
def predict(model: MPFKANSC, scans: Scans, batch_size: int) -> Tensor:
    """Logits, in the order of `scans`."""
    model.eval()
    with mixed_precision(scans.targets.device):
        return torch.cat([model(volumes) for volumes, _ in scans.batches(batch_size)])
