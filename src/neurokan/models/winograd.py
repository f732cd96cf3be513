"""3×3 and 3×3×3 convolutions with a quarter of the multiplications: F(4×4, 3×3) of Lavin and Gray (2016).

PyTorch's CPU kernels convolve directly. Here the work is matrix products, and so are its gradients.
"""

from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

_TILE, _WINDOW = 4, 6
_MIN_TERMS = 64  # in each sum of products; with fewer, moving the tiles costs about what it saves
_MIN_PIXELS = 2048  # likewise for transforming the kernels


@cache
@torch.inference_mode(False)  # they outlive the call, and may meet gradients later
def _transforms(dtype: torch.dtype) -> tuple[Tensor, Tensor, Tensor]:
    """Of a window, of a kernel and back to a tile: Toom-Cook at five points and infinity, on both axes."""
    points = torch.tensor([0, 1, -1, 0.5, -2], dtype=torch.float64)

    def powers(count: int) -> Tensor:
        return torch.cat([points[:, None] ** torch.arange(count), torch.eye(count)[-1:]])

    axis = (powers(_WINDOW).inverse().T, powers(3), powers(_TILE).T)
    window, kernel, tile = (torch.kron(one.contiguous(), one.contiguous()).to(dtype) for one in axis)
    return window, kernel, tile


def convolve(x: Tensor, kernel: Tensor, bias: Tensor | None) -> Tensor:
    """As a convolution of stride 1 and padding 1, in 2D or 3D. Only full precision on a CPU gains."""
    plain = x.device.type != "cpu" or x.dtype.itemsize < 4 or torch.is_autocast_enabled("cpu")
    if plain or kernel[0].numel() < 9 * _MIN_TERMS or x[:, 0].numel() < _MIN_PIXELS:
        return (F.conv2d if x.ndim == 4 else F.conv3d)(x, kernel, bias, padding=1)
    to_window, to_kernel, to_tile = _transforms(x.dtype)
    (outputs, channels), (height, width) = kernel.shape[:2], x.shape[-2:]
    rows, columns = -(-height // _TILE), -(-width // _TILE)
    padding = (0, 0, 1, columns * _TILE - width + 1, 1, rows * _TILE - height + 1)
    kernels = to_kernel @ kernel.movedim((0, 1), (-1, -2)).reshape(-1, 9, channels * outputs)
    kernels = kernels.view(-1, _WINDOW**2, channels, outputs)
    tiles = []
    # A volume is a stack of planes, and so is a batch of slices.
    for planes in x.movedim(1, -1) if x.ndim == 5 else [x.movedim(1, -1)]:
        windows = (to_window @ _Windows.apply(F.pad(planes, padding))).view(_WINDOW**2, -1, channels)
        products = _Across.apply(windows, kernels, rows * columns) if x.ndim == 5 else windows @ kernels[0]
        own = (to_tile @ products.flatten(1)).view(_TILE, _TILE, -1, rows, columns, outputs)
        tiles.append(own.permute(2, 3, 0, 4, 1, 5))
    y = torch.cat(tiles).reshape(len(x), *x.shape[2:-2], rows * _TILE, columns * _TILE, outputs)
    y = y[..., :height, :width, :].contiguous() if height % _TILE or width % _TILE else y
    return (y if bias is None else y + bias).movedim(-1, 1)


def _windows(padded: Tensor) -> Tensor:
    """A view (6, 6, planes, rows, columns, channels) of (planes, height, width, channels)."""
    return padded.unfold(1, _WINDOW, _TILE).unfold(2, _WINDOW, _TILE).permute(4, 5, 0, 1, 2, 3)


class _Windows(torch.autograd.Function):
    """Copies out the overlapping windows, and adds their gradients up in four strided passes."""

    @staticmethod
    def forward(ctx: Any, padded: Tensor) -> Tensor:
        ctx.shape = padded.shape
        return _windows(padded).reshape(_WINDOW**2, -1)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        total = gradient.new_zeros(ctx.shape)
        windows = _windows(total)
        parts = slice(_TILE), slice(_TILE, None)  # within each, no two windows overlap
        for part in ((down, across) for down in parts for across in parts):
            windows[part] += gradient.view(windows.shape)[part]
        return total


class _Across(torch.autograd.Function):
    """Each plane's products, plus those of its two neighbours, which lie `step` windows away."""

    @staticmethod
    def forward(ctx: Any, windows: Tensor, kernels: Tensor, step: int) -> Tensor:
        ctx.save_for_backward(windows, kernels)
        ctx.step = step
        return _with_neighbours(windows, *kernels, step=step)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None, None]:
        (windows, kernels), early, late = ctx.saved_tensors, slice(-ctx.step), slice(ctx.step, None)
        pairs = ((early, late), (slice(None), slice(None)), (late, early))
        of_kernels = [
            windows[:, source].mT @ gradient[:, goal] for source, goal in pairs if kernels.requires_grad
        ]
        of_windows = _with_neighbours(gradient, *reversed(kernels.mT.unbind()), step=ctx.step)
        return of_windows, torch.stack(of_kernels) if of_kernels else None, None


def _with_neighbours(windows: Tensor, *kernels: Tensor, step: int) -> Tensor:
    before, own, after = kernels
    products = windows @ own
    products[:, step:].baddbmm_(windows[:, :-step], before)
    products[:, :-step].baddbmm_(windows[:, step:], after)
    return products


class _Conv2d(nn.Conv2d):
    def forward(self, x: Tensor) -> Tensor:
        return convolve(x, self.weight, self.bias)


def use_winograd(model: nn.Module) -> None:
    """Switch a 2D network's 3×3 convolutions to this way. Their weights and results stay the same."""
    for layer in model.modules():
        if type(layer) is nn.Conv2d and layer.padding_mode == "zeros" and layer.groups == 1:
            shape = (layer.kernel_size, layer.stride, layer.padding, layer.dilation)
            if shape == ((3, 3), (1, 1), (1, 1), (1, 1)):
                layer.__class__ = _Conv2d
