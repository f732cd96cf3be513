"""deepbet's network, run on its own weights in less time and memory.

Its TorchScript form cannot keep features channels-last, and spends much of its time on a softmax over
256³ voxels of which only the sign matters. A test holds the two to the same mask.
"""

import warnings

import torch
from torch import Tensor
from torch.nn import functional as F

from neurokan.space.template import packaged_file

_LAYOUT = torch.channels_last_3d


class LinkNet:
    def __init__(self, name: str) -> None:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # it is TorchScript
            self._weights = torch.jit.load(packaged_file("deepbet", f"data/models/{name}.pt")).state_dict()

    @torch.inference_mode()
    def __call__(self, image: Tensor) -> Tensor:
        """Where the brain is, in an image whose sides are multiples of 32."""
        stem = _convolved(image[None, None].contiguous(memory_format=_LAYOUT), self._kernel("init.0"), 2)
        # Normalising and rectifying keep the order of values, so they can wait for the smaller grid.
        voxels = stem.permute(0, 2, 3, 4, 1).reshape(-1, stem.shape[1])
        mean, variance = torch.batch_norm_update_stats(voxels, None, None, 0.0)
        levels = [F.batch_norm(F.max_pool3d(stem, 3, 2, 1), mean, variance).relu_()]
        del stem, voxels
        for level in range(4):
            x = self._block(levels[-1], f"down{level}.block1", halve=level > 0)
            levels.append(self._block(x, f"down{level}.block2", halve=False))
        x = levels.pop()
        for level in range(4):
            x = self._conv(x, f"up{level}.conv1.0").relu_()
            x = self._transposed(x, f"up{level}.tp_conv.0", double=level < 3).relu_()
            x = self._conv(x, f"up{level}.conv2.0").relu_().add_(levels.pop())
        x = self._conv(self._transposed(x, "tp_conv1.0", double=True).relu_(), "conv.0").relu_()
        # The last layer gives each voxel's eight children their logits: brain, less background.
        weight, bias = self._weights["tp_conv2.weight"].diff(dim=1), self._weights["tp_conv2.bias"].diff()
        children = x[0].movedim(0, -1) @ weight.flatten(1) > -bias
        return children.unflatten(-1, (2, 2, 2)).permute(0, 3, 1, 4, 2, 5).reshape(image.shape)

    def _kernel(self, layer: str) -> Tensor:
        return self._weights[f"{layer}.weight"].to(memory_format=_LAYOUT)

    def _block(self, x: Tensor, name: str, halve: bool) -> Tensor:
        hidden = self._conv(x, f"{name}.double_conv.0", stride=1 + halve).relu_()
        skip = self._conv(x, f"{name}.downsample.0", stride=2) if halve else x
        return self._conv(hidden, f"{name}.double_conv.3").add_(skip).relu_()

    def _conv(self, x: Tensor, layer: str, stride: int = 1) -> Tensor:
        return _normalised(_convolved(x, self._kernel(layer), stride))

    def _transposed(self, x: Tensor, layer: str, double: bool) -> Tensor:
        if double:
            return _normalised(F.conv_transpose3d(x, self._kernel(layer), None, 2, 1, 1))
        return _normalised(_convolved(x, self._kernel(layer).transpose(0, 1).flip(2, 3, 4), 1))


def _convolved(x: Tensor, kernel: Tensor, stride: int) -> Tensor:
    # On small grids `conv3d` passes oneDNN over, for a much slower kernel.
    convolve = torch.mkldnn_convolution if torch.backends.mkldnn.is_available() else F.conv3d
    steps = {"stride": [stride] * 3, "padding": [kernel.shape[-1] // 2] * 3, "dilation": [1] * 3}
    return convolve(x, kernel, None, groups=1, **steps)


def _normalised(x: Tensor) -> Tensor:
    """Instance normalisation, which also cancels a convolution's bias. This form keeps the layout."""
    return F.batch_norm(x, None, None, training=True)
