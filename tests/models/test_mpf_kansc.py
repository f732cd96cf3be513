import math

import pytest
import torch

from benchmarks.plain import PlainMPFKANSC
from neurokan.models import MPFKANSC
from neurokan.models.mpf_kansc import Patches, hybrid_loss


def test_sizes_are_the_papers():
    model = MPFKANSC().to("meta")
    assert round(sum(parameter.numel() for parameter in model.parameters()), -4) == 2_030_000
    x, shapes = torch.empty(2, 1, 160, 192, 160, device="meta"), []
    for stage in model.backbones["coronal"]:
        shapes.append(tuple((x := stage(x)).shape[1:]))
    assert shapes == [
        (32, 80, 96, 80),
        (64, 40, 48, 40),
        (128, 20, 24, 20),
        (256, 10, 12, 10),
        (256, 5, 6, 5),
    ]


def test_any_shape_is_padded_to_whole_patches():
    model, volumes = MPFKANSC(classes=4), torch.rand(2, 1, 20, 40, 65)
    assert model.patches(volumes).logits.shape == (2, 1 * 2 * 3, 4)
    assert model(volumes).shape == (2, 4)


def test_turned_kernels_give_the_outputs_and_gradients_of_turned_volumes():
    torch.manual_seed(0)
    ours, plain = MPFKANSC().double(), PlainMPFKANSC().double()
    plain.load_state_dict(ours.state_dict())
    volumes, results = torch.rand(2, 1, 32, 64, 96).double(), []
    for model in (ours, plain):
        patches = model.patches(volumes)
        hybrid_loss(patches, torch.tensor([0, 1]), 0.2).backward()
        gradients = (torch.zeros_like(one) if one.grad is None else one.grad for one in model.parameters())
        results.append([*patches, *gradients])
    torch.testing.assert_close(*results, atol=1e-6, rtol=1e-5)


def test_features_stay_channels_last():
    x = torch.rand(2, 1, 64, 64, 64)
    for stage in MPFKANSC().backbones["sagittal"]:
        assert (x := stage(x)).is_contiguous(memory_format=torch.channels_last_3d)


def test_the_hybrid_loss_by_hand():
    logits = torch.tensor([[[0, math.log(3)], [0, -math.log(3)]]], requires_grad=True)
    attention = torch.tensor([[0.45, 0.65]], requires_grad=True)
    # The patches believe 0.75 and 0.25 in class 1: 0.3 and 0.4 away from their attention.
    loss = hybrid_loss(Patches(logits, attention), torch.tensor([1]), 0.2)
    assert loss.item() == pytest.approx(math.log(2) + 0.2 * 0.5)
    loss.backward()
    assert attention.grad[0].tolist() == pytest.approx([-0.12, 0.16])
    assert logits.grad[0, 0, 1].item() == pytest.approx(-0.25 + 0.12 * 0.75 * 0.25)
