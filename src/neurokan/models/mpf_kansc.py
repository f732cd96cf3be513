"""MPF-KANSC: a 3D backbone and KAN-guided attention for each plane, fused and classified by patch."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from neurokan.models.kan import KAN
from neurokan.models.winograd import convolve

# The order in which each branch takes the axes of a RAS volume; the one across its slices is last.
PLANES = {"axial": (0, 1, 2), "coronal": (0, 2, 1), "sagittal": (1, 2, 0)}
PATCH_VOXELS = 32
_CHANNELS, _HIDDEN = 256, 32

Axes = tuple[int, int, int]


class Patches(NamedTuple):
    logits: Tensor
    """(scans, patches, classes); a scan's logits are their mean."""
    attention: Tensor
    """(scans, patches), from 0 to 1."""


class PlaneConv(nn.Conv3d):
    """Convolve the volume as seen with its axes in another order.

    Kernels and pools are cubes, so turning the kernel equals turning the volume there and back.
    """

    def __init__(self, inputs: int, outputs: int, size: int, axes: Axes, stride: int = 1) -> None:
        super().__init__(inputs, outputs, size, stride, padding=(size - 1) // 2)
        self.turn = (0, 1, *(2 + axes.index(axis) for axis in range(3)))

    def forward(self, x: Tensor) -> Tensor:
        kernel = self.weight.permute(self.turn).contiguous(memory_format=torch.channels_last_3d)
        # The batch normalisation that follows cancels the bias, whose gradient of zero is slow to compute.
        bias = cast(Tensor, self.bias).detach()
        x = convolve(x, kernel, bias) if kernel.shape[-1] == 3 else F.conv3d(x, kernel, bias, self.stride)
        # With one input channel the layout is ambiguous, and the convolution does not keep it.
        return x.contiguous(memory_format=torch.channels_last_3d)


def _normalised_conv(inputs: int, outputs: int, size: int, axes: Axes, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(PlaneConv(inputs, outputs, size, axes, stride), nn.BatchNorm3d(outputs))


class Stage(nn.Module):
    """Halve the grid, then convolve twice. A growing stage adds a skip and doubles its channels."""

    def __init__(self, halve: nn.Module, channels: int, size: int, axes: Axes, grow: bool = True) -> None:
        super().__init__()
        self.halve = halve
        self.first = _normalised_conv(channels, channels, size, axes)
        self.second = _normalised_conv(channels, channels, size, axes)
        self.grow = grow

    def forward(self, *parts: Tensor) -> Tensor:
        return _joined(self.parts(*parts))

    def parts(self, *parts: Tensor) -> list[Tensor]:
        """The output's groups of channels, from the input's."""
        x = _joined([self.halve(part) for part in parts])
        hidden = self.first(x).relu_()
        if not self.grow:
            return [self.second(hidden).relu_()]
        return [x, self.second(hidden).add_(hidden).relu_()]


def _joined(parts: list[Tensor]) -> Tensor:
    return torch.cat(parts, dim=1) if len(parts) > 1 else parts[0]


class Backbone(nn.Sequential):
    def __init__(self, axes: Axes) -> None:
        stem = nn.Sequential(*_normalised_conv(1, 16, 2, axes, stride=2), nn.ReLU(inplace=True))
        super().__init__(
            Stage(stem, 16, 3, axes),
            Stage(nn.MaxPool3d(2), 32, 3, axes),
            Stage(nn.MaxPool3d(2), 64, 3, axes),
            Stage(nn.MaxPool3d(2), 128, 1, axes),
            Stage(nn.MaxPool3d(2), _CHANNELS, 1, axes, grow=False),
        )

    def forward(self, x: Tensor) -> Tensor:
        first, second, *later = self
        # Pooling the first stage's parts before they are joined spares a copy of the largest features.
        x = second(*cast(Stage, first).parts(x))
        for stage in later:
            x = stage(x)
        return x


class KANSC(nn.Module):
    """Spatial attention from a convolution, then channel attention from a KAN or a perceptron."""

    def __init__(self, attention: str, pooling: str) -> None:
        super().__init__()
        self.spatial = nn.Conv3d(2, 1, 3, padding=1)
        self.channel = (
            KAN([_CHANNELS, _HIDDEN, _CHANNELS], grid_size=8)
            if attention == "kan"
            else nn.Sequential(nn.Linear(_CHANNELS, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, _CHANNELS))
        )
        self.with_maximum = pooling == "max+mean"

    def forward(self, x: Tensor) -> Tensor:
        x = x * self.spatial(torch.stack([x.amax(1), x.mean(1)], dim=1)).sigmoid()
        weights = self.channel(x.mean((2, 3, 4)))
        if self.with_maximum:
            weights = weights + self.channel(x.amax((2, 3, 4)))
        return x * weights.sigmoid()[..., None, None, None]


class MPFKANSC(nn.Module):
    """Maps RAS volumes (scans, 1, X, Y, Z) to logits (scans, classes). Sides are padded to 32s."""

    def __init__(
        self,
        classes: int = 2,
        planes: Sequence[str] = tuple(PLANES),
        attention: Literal["kan", "mlp", "none"] = "kan",
        pooling: Literal["mean", "max+mean"] = "mean",
    ) -> None:
        super().__init__()
        # A plane's second branch is `axial-2`.
        branches = {
            f"{plane}-{planes[: at + 1].count(plane)}".removesuffix("-1"): plane
            for at, plane in enumerate(planes)
        }
        self.backbones = nn.ModuleDict({name: Backbone(PLANES[plane]) for name, plane in branches.items()})
        self.kansc = nn.ModuleDict(
            {name: nn.Identity() if attention == "none" else KANSC(attention, pooling) for name in branches}
        )
        self.patch_attention = nn.Sequential(
            nn.Linear(_CHANNELS, 64), nn.ReLU(), nn.Linear(64, 1), nn.Sigmoid()
        )
        self.classifier = nn.Linear(_CHANNELS, classes)

    def patches(self, volumes: Tensor) -> Patches:
        spare = [-side % PATCH_VOXELS for side in reversed(volumes.shape[2:])]
        if any(spare):
            volumes = F.pad(volumes, [amount for far_side in spare for amount in (0, far_side)])
        first, *others = (self.kansc[name](backbone(volumes)) for name, backbone in self.backbones.items())
        features = sum(others, first).flatten(2).transpose(1, 2)
        with torch.autocast(volumes.device.type, enabled=False):
            attention = self.patch_attention(features)
            return Patches(self.classifier(attention * features), attention[..., 0])

    def forward(self, volumes: Tensor) -> Tensor:
        return self.patches(volumes).logits.mean(1)


def hybrid_loss(patches: Patches, targets: Tensor, constraint_weight: float) -> Tensor:
    """Cross-entropy, plus the constraint that a patch's attention equal its belief in the true class."""
    belief = patches.logits.softmax(2).take_along_dim(targets[:, None, None], dim=2)[..., 0]
    constraint = torch.linalg.vector_norm(patches.attention - belief, dim=1).mean()
    return F.cross_entropy(patches.logits.mean(1), targets) + constraint_weight * constraint
