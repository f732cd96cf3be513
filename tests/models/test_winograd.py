import pytest
import torch
from torch.nn import functional as F

from neurokan.models.winograd import convolve


@pytest.mark.parametrize(
    "shape", [(3, 64, 28, 28), (48, 70, 7, 9), (2, 32, 5, 16, 20), (1, 32, 1, 47, 50), (2, 24, 9, 13, 10)]
)
def test_values_and_gradients_are_those_of_a_direct_convolution(shape, monkeypatch):
    torch.manual_seed(0)
    kernel = torch.randn(5, shape[1], *[3] * (len(shape) - 2))
    inputs = [one.requires_grad_() for one in (torch.randn(shape), kernel, torch.randn(5))]
    direct = f"conv{len(shape) - 2}d"
    expected = getattr(F, direct)(*inputs, padding=1)
    monkeypatch.delattr(F, direct)
    found, weights = convolve(*inputs), torch.randn_like(expected)
    results = ([output, *torch.autograd.grad(output, inputs, weights)] for output in (found, expected))
    for ours, theirs in zip(*results, strict=True):
        assert (ours - theirs).abs().max() < 1e-4 * theirs.abs().max()
