"""One optimiser step. On a GPU, full batches replay a CUDA graph, since launches cost more than the work."""

from collections.abc import Callable

import torch
from torch import Tensor

from neurokan.config.settings import Training
from neurokan.models.mpf_kansc import MPFKANSC, Patches, hybrid_loss
from neurokan.training.hardware import mixed_precision

_WARM_UP_STEPS = 3


class Step:
    """Set `learning_rate` and `constraint_weight` in place, so that a captured graph sees them."""

    def __init__(self, model: MPFKANSC, settings: Training, device: torch.device, compiled: bool) -> None:
        self.learning_rate = torch.zeros((), device=device)
        self.constraint_weight = torch.zeros((), device=device)
        self._on_gpu = device.type == "cuda"
        self._batch_size = settings.batch_size
        self._patches = model.patches
        self._fast_patches = torch.compile(model.patches, dynamic=False) if compiled else model.patches
        self._optimiser = torch.optim.AdamW(
            model.parameters(),
            self.learning_rate,
            weight_decay=settings.weight_decay,
            fused=True,
            capturable=self._on_gpu,
        )
        self._warm_steps = 0
        self._graph: torch.cuda.CUDAGraph | None = None
        torch.backends.cudnn.benchmark = True

    def __call__(self, volumes: Tensor, targets: Tensor) -> Tensor:
        """Return the loss, which is valid until the next call."""
        if not self._on_gpu or len(volumes) != self._batch_size:
            return self._run(self._patches, volumes, targets)
        if self._warm_steps < _WARM_UP_STEPS:
            return self._warm_up(volumes, targets)
        if self._graph is None:
            self._volumes, self._targets = volumes.clone(), targets.clone()
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph):
                self._loss = self._run(self._fast_patches, self._volumes, self._targets)
        self._volumes.copy_(volumes)
        self._targets.copy_(targets)
        self._graph.replay()
        return self._loss

    def _warm_up(self, volumes: Tensor, targets: Tensor) -> Tensor:
        """A real step that lets cuDNN and the compiler choose their kernels. Capture wants a side stream."""
        self._warm_steps += 1
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            loss = self._run(self._fast_patches, volumes, targets)
        torch.cuda.synchronize()
        torch.cuda.empty_cache()
        return loss

    def _run(self, patches: Callable[[Tensor], Patches], volumes: Tensor, targets: Tensor) -> Tensor:
        self._optimiser.zero_grad()
        with mixed_precision(volumes.device):
            loss = hybrid_loss(patches(volumes), targets, self.constraint_weight)
        loss.backward()
        self._optimiser.step()
        return loss.detach()
