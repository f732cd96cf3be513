"""Kolmogorov-Arnold networks, with the state dict and the values of efficient-kan."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_ORDER = 3
_INITIAL_NOISE = 0.1


class KANLayer(nn.Module):
    """Each edge computes `base_weight · SiLU(x) + spline_scaler · Σ spline_weight_i · B_i(x)`."""

    grid: Tensor

    def __init__(self, inputs: int, outputs: int, grid_size: int) -> None:
        super().__init__()
        knots = torch.arange(-_ORDER, grid_size + _ORDER + 1) * (2 / grid_size) - 1
        self.register_buffer("grid", knots.repeat(inputs, 1))
        bound = 1 / math.sqrt(inputs)
        self.base_weight = nn.Parameter(torch.empty(outputs, inputs).uniform_(-bound, bound))
        # Each spline starts as the smallest one that passes through faint noise at its knots.
        noise = (torch.rand(outputs, inputs, grid_size + 1) - 0.5) * _INITIAL_NOISE / grid_size
        at_knots = cubic_basis(knots[_ORDER:-_ORDER, None], knots[None])[:, 0]
        self.spline_weight = nn.Parameter(noise @ torch.linalg.pinv(at_knots).T)
        self.spline_scaler = nn.Parameter(torch.empty(outputs, inputs).uniform_(-bound, bound))
        self.register_load_state_dict_pre_hook(_require_uniform_grid)

    def forward(self, x: Tensor) -> Tensor:
        # Half precision is too coarse to place a value between two knots.
        with torch.autocast(x.device.type, enabled=False):
            x = x.to(self.grid.dtype)
            coefficients = self.spline_weight * self.spline_scaler[..., None]
            splines = F.linear(cubic_basis(x, self.grid).flatten(-2), coefficients.flatten(1))
            return F.linear(F.silu(x), self.base_weight) + splines


class KAN(nn.Module):
    """`KAN([256, 32, 256], grid_size=8)` maps (..., 256) to (..., 256). The grid spans [-1, 1]."""

    def __init__(self, widths: Sequence[int], grid_size: int = 5) -> None:
        super().__init__()
        if len(widths) < 2 or min(*widths, grid_size) < 1:
            raise ValueError("a KAN needs two or more positive widths and a positive grid_size")
        self.layers = nn.Sequential(*(KANLayer(a, b, grid_size) for a, b in pairwise(widths)))

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x)


def cubic_basis(x: Tensor, knots: Tensor) -> Tensor:
    """Cubic B-splines on evenly spaced knots (features, K) at x (..., features): (..., features, K − 4)."""
    spacing = (knots[:, -1:] - knots[:, :1]) / (knots.shape[1] - 1)
    distance = (x[..., None] - knots[:, 2:-2]).abs() / spacing
    return (F.relu(2 - distance) ** 3 - 4 * F.relu(1 - distance) ** 3) / 6


def _require_uniform_grid(_layer: nn.Module, state: dict[str, Tensor], prefix: str, *_: object) -> None:
    if (knots := state.get(f"{prefix}grid")) is not None and knots.diff(n=2).abs().max() > 1e-4:
        raise ValueError(f"{prefix}grid has unevenly spaced knots; only uniform grids are supported")
