"""What is done to training images, on the device. Each function may overwrite its batch."""

import numpy as np
from torch import Tensor
from torch.nn import functional as F

# The paper names these changes of a slice, but not their sizes.
_ZOOM, _SHIFT, _DEGREES, _BRIGHTNESS, _CONTRAST = 0.05, 0.03, 5, 0.1, 0.1


def augment_volumes(batch: Tensor, rng: np.random.Generator, flip: bool) -> Tensor:
    """Shift each by one voxel, in one of six directions."""
    for volume in batch[:, 0]:
        source = volume.flip(0) if flip and rng.random() < 0.5 else volume
        axis, forward = divmod(int(rng.integers(6)), 2)
        volume.copy_(source.roll(2 * forward - 1, axis))
        volume.select(axis, forward - 1).zero_()
    return batch


def augment_slices(batch: Tensor, rng: np.random.Generator, flip: bool) -> Tensor:
    """Crop, scale, turn and mirror each in one resampling; then change its brightness and contrast."""
    zoom, across, down, turn, side, brightness, contrast = rng.uniform(-1, 1, (7, len(batch)))
    scale, angle = 1 + _ZOOM * zoom, np.radians(_DEGREES * turn)
    cos, sin, mirror = scale * np.cos(angle), scale * np.sin(angle), np.copysign(1, side) if flip else 1
    # The image spans -1 to 1 in these matrices.
    matrices = np.array([[cos * mirror, -sin, 2 * _SHIFT * across], [sin * mirror, cos, 2 * _SHIFT * down]])
    where = F.affine_grid(batch.new_tensor(matrices).permute(2, 0, 1), list(batch.shape), align_corners=False)
    batch = F.grid_sample(batch, where, align_corners=False)
    gain, stretch = batch.new_tensor(np.array([_BRIGHTNESS * brightness, _CONTRAST * contrast])).view(
        2, -1, 1, 1, 1
    )
    return batch.lerp_(batch.mean((2, 3), keepdim=True), stretch).mul_(1 + gain).clamp_(min=0)
