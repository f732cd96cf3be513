"""One optimiser step."""

import torch
from torch import Tensor

from neurokan.models.mpf_kansc import MPFKANSC, hybrid_loss
from neurokan.training.hardware import mixed_precision


class Step:
    def __init__(self, model: MPFKANSC, weight_decay: float, device: torch.device) -> None:
        self.learning_rate = torch.zeros((), device=device)
        self.constraint_weight = torch.zeros((), device=device)
        self._model = model
        self._optimiser = torch.optim.AdamW(
            model.parameters(), self.learning_rate, weight_decay=weight_decay, fused=True
        )

    def __call__(self, volumes: Tensor, targets: Tensor) -> Tensor:
        self._optimiser.zero_grad()
        with mixed_precision(volumes.device):
            loss = hybrid_loss(self._model.patches(volumes), targets, self.constraint_weight)
        loss.backward()
        self._optimiser.step()
        return loss.detach()
