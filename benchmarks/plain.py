"""MPF-KANSC as one would first write it: the yardstick for speed, and the reference for correctness.

It turns each volume and turns the result back, and evaluates splines by recursion. Its state dict is
the product's.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from neurokan.models.kan import KANLayer
from neurokan.models.mpf_kansc import MPFKANSC, PLANES, Backbone, Patches, PlaneConv, Stage


class _Conv(PlaneConv):
    def forward(self, x: Tensor) -> Tensor:
        return nn.Conv3d.forward(self, x)


class _Stage(Stage):
    def forward(self, *parts: Tensor) -> Tensor:
        x = self.halve(*parts)
        hidden = F.relu(self.first(x))
        if not self.grow:
            return F.relu(self.second(hidden))
        return torch.cat([x, F.relu(hidden + self.second(hidden))], dim=1)


class _Backbone(Backbone):
    def forward(self, x: Tensor) -> Tensor:
        return nn.Sequential.forward(self, x)


class _Splines(KANLayer):
    def forward(self, x: Tensor) -> Tensor:
        knots, at = self.grid, x[..., None]
        basis = ((at >= knots[:, :-1]) & (at < knots[:, 1:])).to(x.dtype)
        for order in (1, 2, 3):
            rise = (at - knots[:, :-order]) / (knots[:, order:] - knots[:, :-order])
            basis = rise[..., :-1] * basis[..., :-1] + (1 - rise[..., 1:]) * basis[..., 1:]
        splines = torch.einsum("bik,oik->bo", basis, self.spline_weight * self.spline_scaler[..., None])
        return F.silu(x) @ self.base_weight.T + splines


class PlainMPFKANSC(MPFKANSC):
    def __init__(self) -> None:
        super().__init__()
        plain = {PlaneConv: _Conv, Stage: _Stage, Backbone: _Backbone, KANLayer: _Splines}
        for module in self.modules():
            module.__class__ = plain.get(type(module), type(module))

    def patches(self, volumes: Tensor) -> Patches:
        features = []
        for plane, axes in PLANES.items():
            there, back = [2 + axis for axis in axes], [2 + axes.index(axis) for axis in range(3)]
            turned = self.backbones[plane](volumes.permute(0, 1, *there).contiguous())
            features.append(self.kansc[plane](turned.permute(0, 1, *back)))
        fused = torch.stack(features).sum(0).flatten(2).transpose(1, 2)
        attention = self.patch_attention(fused)
        return Patches(self.classifier(attention * fused), attention[..., 0])
