"""The scans of one role in one fold, served in batches on the device."""

from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch import Tensor

from neurokan.space.volume import Array
from neurokan.training.stack import VolumeStack

_GPU_SHARE = 0.4  # of the free memory; the network needs the rest


class Scans:
    def __init__(self, stack: VolumeStack, target_of: Mapping[str, int], device: torch.device) -> None:
        rows = [row for row, subject in enumerate(stack.subjects) if subject in target_of]
        self.subjects = [stack.subjects[row] for row in rows]
        self.targets = torch.tensor(
            [target_of[subject] for subject in self.subjects], dtype=torch.long, device=device
        )
        self._volumes = [torch.from_numpy(stack.volumes[row]) for row in rows]
        size = sum(volume.nbytes for volume in self._volumes)
        if device.type == "cuda" and size < _GPU_SHARE * torch.cuda.mem_get_info(device)[0]:
            self._volumes = [volume.to(device) for volume in self._volumes]

    def __len__(self) -> int:
        return len(self._volumes)

    def batches(
        self, size: int, rng: np.random.Generator | None = None, flip: bool = False
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Volumes (scans, 1, X, Y, Z) and targets. With `rng` they are shuffled and shifted, for training."""
        device = self.targets.device
        order = np.arange(len(self)) if rng is None else self._mixed_order(rng)
        targets = self.targets[torch.from_numpy(order).to(device)]
        for start in self._starts(size, training=rng is not None):
            chosen = order[start : start + size]
            batch = torch.zeros(len(chosen), 1, *self._volumes[0].shape, device=device)
            for slot, scan in zip(batch[:, 0], chosen, strict=True):
                volume = self._volumes[scan].to(device)
                if rng is not None:
                    volume = volume.flip(0) if flip and rng.random() < 0.5 else volume
                    # By one voxel, in one of six directions.
                    axis, forward = divmod(int(rng.integers(6)), 2)
                    kept = volume.shape[axis] - 1
                    slot, volume = slot.narrow(axis, forward, kept), volume.narrow(axis, 1 - forward, kept)
                slot.copy_(volume)
            yield batch, targets[start : start + size]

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
