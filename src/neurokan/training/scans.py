"""The scans or slices of one role in one fold, served in batches on the device."""

from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch import Tensor

from neurokan.space.volume import Array
from neurokan.training.augment import augment_slices, augment_volumes
from neurokan.training.stack import Stack

_GPU_SHARE = 0.4  # of the free memory; the network needs the rest


class Scans:
    def __init__(
        self, stack: Stack, target_of: Mapping[str, int], device: torch.device, by: str = "subject"
    ) -> None:
        rows = stack.rows(target_of, by)
        self.subjects, self.images = stack.names(list(rows))
        self.targets = torch.tensor(list(rows.values()), dtype=torch.long, device=device)
        self._augment = augment_slices if len(stack.grid.shape) == 2 else augment_volumes
        self._data, self._rows = stack.data, np.array(list(rows), int)
        self._on_gpu: list[Tensor] = []
        size = len(rows) * stack.data[:1].nbytes
        if device.type == "cuda" and size < _GPU_SHARE * torch.cuda.mem_get_info(device)[0]:
            self._on_gpu = [torch.tensor(stack.data[row], device=device) for row in rows]

    def __len__(self) -> int:
        return len(self._rows)

    def batches(
        self, size: int, rng: np.random.Generator | None = None, flip: bool = False
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Images (scans, 1, ...) and targets. With `rng` they are shuffled and augmented, for training."""
        device = self.targets.device
        order = np.arange(len(self)) if rng is None else self._mixed_order(rng)
        targets = self.targets[torch.from_numpy(order).to(device)]
        for start in self._starts(size, training=rng is not None):
            with torch.autocast(device.type, enabled=False):  # too coarse to place a pixel
                batch = self._copied(order[start : start + size]).to(device).float()[:, None]
                batch = batch if rng is None else self._augment(batch, rng, flip)
            yield batch, targets[start : start + size]

    def _copied(self, scans: Array) -> Tensor:
        if self._on_gpu:
            return torch.stack([self._on_gpu[scan] for scan in scans])
        return torch.from_numpy(self._data[self._rows[scans]])

    def _mixed_order(self, rng: np.random.Generator) -> Array:
        """A shuffle that spreads each class evenly over the epoch.

        In batches this small, a chance surplus of one class would outweigh what tells the classes apart.
        """
        targets, place = self.targets.cpu().numpy(), np.empty(len(self))
        for target in np.unique(targets):
            count = np.count_nonzero(targets == target)
            place[targets == target] = (rng.permutation(count) + rng.random(count)) / count
        return place.argsort()

    def training_steps(self, size: int) -> int:
        return len(self._starts(size, training=True))

    def _starts(self, size: int, training: bool) -> range:
        # Batch normalisation cannot train on one scan, so a last batch of one sits this epoch out.
        return range(0, len(self) - training, size)
