"""KARNet: a pretrained ResNet-18, principal components of its features, and a KAN."""

from collections.abc import Iterable
from typing import Literal

import torch
from torch import Tensor, nn

from neurokan.models.backbones import WeightsFile, build_backbone, hub_weights
from neurokan.models.kan import KAN
from neurokan.models.winograd import use_winograd


class PCA(nn.Module):
    """Projects features onto their first `components`, or with 0 only centres them, and squashes the result.

    The splines that follow are flat outside [-1, 1], so no value may leave it.
    """

    mean: Tensor
    axes: Tensor
    scale: Tensor

    def __init__(self, features: int, components: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("axes", torch.eye(components, features))
        self.register_buffer("scale", torch.ones(()))

    def fit(self, features: Tensor) -> None:
        """Components that too few or too constant features cannot give are zero."""
        self.mean.copy_(features.mean(0))
        centred = features - self.mean
        if len(self.axes):
            _, lengths, axes = torch.linalg.svd(centred, full_matrices=False)
            axes = axes[lengths > 1e-4 * lengths[0]][: len(self.axes)]
            self.axes.zero_()[: len(axes)] = axes
        self.scale.fill_(self._projected(features).square().mean().sqrt().item() or 1)

    def _projected(self, features: Tensor) -> Tensor:
        return (features - self.mean) @ self.axes.T if len(self.axes) else features - self.mean

    def forward(self, features: Tensor) -> Tensor:
        return (self._projected(features) / self.scale).tanh()


class KARNet(nn.Module):
    """Maps grey or RGB images (slices, 1 or 3, size, size), from 0 to 1, to logits (slices, classes).

    Call `fit_pca` on training images first. With `weights=None` the backbone starts at random.
    """

    pixel_mean: Tensor
    pixel_std: Tensor

    def __init__(
        self,
        classes: int = 4,
        backbone: str = "resnet18.tv_in1k",
        components: int = 256,
        head: Literal["kan", "linear"] = "kan",
        grid_size: int = 1,
        dropout: float = 0.1,
        size: int = 224,
        weights: WeightsFile | None = hub_weights,
    ) -> None:
        super().__init__()
        self.backbone = build_backbone(backbone, size, weights).to(memory_format=torch.channels_last)
        use_winograd(self.backbone)
        for name in ("mean", "std"):
            self.register_buffer(
                f"pixel_{name}", torch.tensor(self.backbone.pretrained_cfg[name]).view(3, 1, 1)
            )
        features = self.backbone.head_hidden_size
        self.pca = PCA(features, components) if components or head == "kan" else nn.Identity()
        self.dropout = nn.Dropout(dropout)
        width = components or features
        self.head = KAN([width, classes], grid_size) if head == "kan" else nn.Linear(width, classes)

    def features(self, images: Tensor) -> Tensor:
        rgb = (images - self.pixel_mean) / self.pixel_std
        return self.backbone(rgb.contiguous(memory_format=torch.channels_last)).float()

    @torch.no_grad()
    def fit_pca(self, batches: Iterable[Tensor]) -> None:
        if isinstance(self.pca, PCA):
            features = torch.cat([self.features(images) for images in batches])
            with torch.autocast(features.device.type, enabled=False):
                self.pca.fit(features)

    def forward(self, images: Tensor) -> Tensor:
        features = self.features(images)
        with torch.autocast(images.device.type, enabled=False):
            return self.head(self.dropout(self.pca(features)))
